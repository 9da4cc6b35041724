"""tftensor's own, whose results keep the dialect of what they are given."""

from ....nn.utils.parametrizations import *  # noqa: F403
from ..._missing import missing_names

__getattr__ = missing_names(__name__)
