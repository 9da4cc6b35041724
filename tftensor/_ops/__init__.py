"""The operations, one module for each family: the public function, its primitive and its rules.

A module's `__all__` is what it adds to the namespace. The class takes its methods from here too.
"""
