"""tftensor's constraints."""

from ...distributions.constraints import *  # noqa: F403
from .._missing import missing_names

__getattr__ = missing_names(__name__)
