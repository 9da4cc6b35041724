"""Saving and loading files."""

__all__: list[str] = []
