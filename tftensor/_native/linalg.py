"""The prototypes of libtensor's factorisations and solvers."""

from ctypes import byref, c_void_p

from ..dtypes import c_dim_t
from .calls import fast
from .handle import Handle
from .prototypes import action, maker

solve = fast("solve")
solve_triangular = maker("solve_triangular")
inv = fast("inv")
det = fast("det")
cholesky = fast("cholesky")
lu_order = maker("lu_order", c_void_p, c_dim_t)

_PAIRS = {name: action(name) for name in ("slogdet", "lu_factor", "qr")}


def pair(name: str, source: Handle, *flags: bool) -> list[Handle]:
    """The two results of that function."""
    outs = [Handle(), Handle()]
    _PAIRS[name](*map(byref, outs), source, *flags)
    return outs


def qr_triangle(source: Handle) -> Handle:
    out = Handle()
    _PAIRS["qr"](None, byref(out), source, False)
    return out
