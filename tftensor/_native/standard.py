"""The prototypes of the functions that join, rearrange and select, and of dtype promotion."""

import ctypes
import functools
import operator
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_void_p
from typing import SupportsIndex

from ..dtypes import Dtype, c_dim_t
from .marshal import DTYPE_OF_VALUE, CScalar
from .prototypes import declare, maker, query

_ARRAY = c_void_p
_DTYPE_AND_DEVICE = (c_int, ctypes.c_int32)

eye = maker("eye", c_dim_t, c_dim_t, c_dim_t, *_DTYPE_AND_DEVICE)
linspace = maker("linspace", CScalar, CScalar, c_dim_t, c_bool, *_DTYPE_AND_DEVICE)

diagonal = maker("diagonal", _ARRAY, c_dim_t, c_int, c_int)
sliding_windows = maker("sliding_windows", _ARRAY, c_int, c_dim_t, c_dim_t)
tile = maker("tile")
repeat = maker("repeat")
roll = maker("roll", _ARRAY, c_int, POINTER(c_dim_t), c_char_p)
tril = maker("tril", _ARRAY, c_dim_t)
triu = maker("triu", _ARRAY, c_dim_t)

take = maker("take")
take_along_axis = maker("take_along_axis")
scatter_along_axis = declare("scatter_along_axis", c_int)
scatter_reduce_along_axis = declare("scatter_reduce_along_axis", c_int)
index_copy = declare("index_copy", c_int)
index_add = declare("index_add", c_int, _ARRAY, _ARRAY, _ARRAY, c_int, CScalar)
one_hot = maker("one_hot", _ARRAY, c_dim_t)
nonzero = maker("nonzero")
count_nonzero = maker("count_nonzero")

isclose = maker("isclose", _ARRAY, _ARRAY, c_double, c_double, c_bool)
diff = maker("diff", _ARRAY, c_int, c_dim_t)
tensordot = maker("tensordot")
vecdot = maker("vecdot")
einsum = maker("einsum")

_promote_types = query("promote_types", c_int, c_int, c_int)


@functools.cache
def promote_types(first: Dtype, second: Dtype) -> Dtype:
    return DTYPE_OF_VALUE[_promote_types(first.c_api_value, second.c_api_value).value]


def c_diagonal(offset: SupportsIndex) -> int:
    """A diagonal too far out for 64 bits misses every matrix, as does the one it becomes."""
    return min(max(operator.index(offset), -(2**62)), 2**62)


erfinv = maker("erfinv", c_void_p)
ndtr = maker("ndtr", c_void_p)
logit = maker("logit", c_void_p)
xlogy = maker("xlogy", c_void_p, c_void_p)
