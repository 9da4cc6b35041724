"""The prototypes of libtensor's random integers and draws, and of the state of its stream."""

from ctypes import POINTER, Structure, c_bool, c_char_p, c_int, c_int32, c_int64, c_uint64, c_void_p

from ..dtypes import c_dim_t
from .prototypes import declare, maker, query


class RngState(Structure):
    """A tft_rng_state."""

    _fields_ = (("seed", c_uint64), ("draws", c_uint64))


randint = maker("randint", c_int64, c_int64, c_int, POINTER(c_dim_t), c_char_p, c_int, c_int32)
randperm = maker("randperm", c_dim_t, c_char_p, c_int, c_int32)
bernoulli = maker("bernoulli", c_void_p, c_char_p)
multinomial = maker("multinomial", c_void_p, c_dim_t, c_bool, c_char_p)
get_rng_state = query("get_rng_state", RngState)
set_rng_state = declare("set_rng_state", None, RngState)
