"""Collation, at the path where PyTorch defines it."""

from ...._missing import missing_names
from ..dataloader import default_collate, default_convert

__all__ = ["default_collate", "default_convert"]

__getattr__ = missing_names(__name__)
