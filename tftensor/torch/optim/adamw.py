"""PyTorch's module of AdamW."""

from .._missing import missing_names
from ._optimizers import AdamW as AdamW

__getattr__ = missing_names(__name__)
