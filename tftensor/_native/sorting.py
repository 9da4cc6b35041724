"""The prototypes of libtensor's sorts, searches, sets and running totals."""

from collections.abc import Callable
from ctypes import byref, c_bool, c_int, c_void_p

from ..dtypes import Dtype, c_dim_t
from .handle import Handle
from .prototypes import action, maker

sort = maker("sort", c_void_p, c_int, c_bool, c_bool)
argsort = maker("argsort", c_void_p, c_int, c_bool, c_bool)
searchsorted = maker("searchsorted", c_void_p, c_void_p, c_bool, c_void_p)
isin = maker("isin", c_void_p, c_void_p, c_bool)
bincount = maker("bincount", c_void_p, c_void_p, c_dim_t)
topk = action("topk", c_void_p, c_void_p, c_void_p, c_dim_t, c_int, c_bool)
kthvalue = action("kthvalue", c_void_p, c_void_p, c_void_p, c_dim_t, c_int, c_bool)


def _unique(name: str, count: int) -> Callable[[Handle], list[Handle]]:
    function = action(name, *[c_void_p] * (count + 1))

    def make(source: Handle) -> list[Handle]:
        outs = [Handle() for _ in range(count)]
        function(*map(byref, outs), source)
        return outs

    return make


unique_values = maker("unique_values", c_void_p)
unique_counts = _unique("unique_counts", 2)
unique_inverse = _unique("unique_inverse", 2)
unique_all = _unique("unique_all", 4)


def _cumulative(name: str) -> Callable[[Handle, int, Dtype | None, bool], Handle]:
    plain = maker(name, c_void_p, c_int, c_bool)
    typed = maker(f"{name}_as", c_void_p, c_int, c_bool, c_int)

    def make(source: Handle, axis: int, dtype: Dtype | None, include_initial: bool) -> Handle:
        if dtype is None:
            return plain(source, axis, include_initial)
        return typed(source, axis, include_initial, dtype.c_api_value)

    return make


cumulative_sum = _cumulative("cumulative_sum")
cumulative_prod = _cumulative("cumulative_prod")
