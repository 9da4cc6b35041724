"""The prototypes of libtensor's quantised weights, and its block formats."""

from ctypes import byref, c_int, c_int64, c_void_p
from typing import NamedTuple

from .calls import fast
from .prototypes import action, maker

quantize = maker("quantize", c_void_p, c_int)
dequantize = maker("dequantize", c_void_p, c_int)
linear = fast("quantized_linear")
matmul = maker("quantized_matmul", c_void_p, c_void_p, c_int)
_block_size = action("block_size", c_void_p, c_void_p, c_int)


class BlockFormat(NamedTuple):
    """A `tft_block_format`, and the size of one of its blocks."""

    code: int
    values: int
    nbytes: int


def _described(code: int) -> BlockFormat:
    values, nbytes = c_int64(), c_int64()
    _block_size(byref(values), byref(nbytes), code)
    return BlockFormat(code, values.value, nbytes.value)


FORMATS = {
    name: _described(code)
    for code, name in enumerate(("q8_0", "q4_0", "q5_0", "q4_k", "q5_k", "q6_k"), start=1)
}
