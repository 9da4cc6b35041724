"""A kind of device that tftensor does not have."""

from ._missing import missing_names
from .distributed import is_available as is_available

__getattr__ = missing_names(__name__)
