"""The prototypes of the recipes in ops/numerical.c."""

from ctypes import c_double, c_int, c_void_p

from .prototypes import maker

_ARRAY = c_void_p

cov = maker("cov", _ARRAY, c_double)
gradient = maker("gradient", _ARRAY, c_int, c_double, c_int)
interp = maker("interp")
kron = maker("kron")
