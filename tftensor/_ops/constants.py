"""The constants of the namespace."""

from math import e, inf, nan, pi

from .arguments import MemoryFormat

__all__ = [
    "channels_last", "contiguous_format", "e", "inf", "nan", "newaxis", "pi", "preserve_format",
]  # fmt: skip

newaxis = None

preserve_format = MemoryFormat.preserve_format
contiguous_format = MemoryFormat.contiguous_format
channels_last = MemoryFormat.channels_last
