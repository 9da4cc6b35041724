"""Private in PyTorch, but much code takes `default_collate` from here."""

from ...._missing import missing_names

__getattr__ = missing_names(__name__, "collate")
