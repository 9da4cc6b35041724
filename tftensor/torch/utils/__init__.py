"""Tools around training."""

from .._missing import missing_names

__getattr__ = missing_names(__name__, "checkpoint", "data")
