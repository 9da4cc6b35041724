"""Flattening and unflattening."""

from ....nn import _layers as core
from ..._missing import missing_names
from .._twins import twins_in

globals().update(twins_in(core))
__getattr__ = missing_names(__name__)
