"""Saving and loading files."""

from .files import load, load_metadata, save

__all__ = ["load", "load_metadata", "save"]
