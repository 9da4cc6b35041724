"""NumPy's functions that give its own arrays for tensors, but which libtensor computes sooner.

Only large operands of double precision are taken. NumPy has the last word on any error, and on any
result that is not finite.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base import Tensor
from ..._native.marshal import DOUBLES
from ..._ops import histograms, numpy_products, solvers
from ...autograd._primitive import apply
from .functions import GIVING_ARRAYS, implements
from .operands import LeaveToNumpyError, as_tensor

_LEAST_ELEMENTS = 1024


def _gives_arrays(function: Any) -> Callable[[Callable[..., Any]], None]:
    def register(compute: Callable[..., Any]) -> None:
        @implements(function)
        @functools.wraps(compute)
        def as_arrays(*args: Any, **options: Any) -> Any:
            try:
                made = compute(*args, **options)
            except ValueError:
                raise LeaveToNumpyError from None
            return tuple(map(_finite, made)) if isinstance(made, tuple) else _finite(made)

        GIVING_ARRAYS.add(function)

    return register


def _finite(x: Tensor) -> Any:
    if not x.sum().isfinite():
        raise LeaveToNumpyError
    return x.contiguous().numpy()


def _double(value: Any, least_elements: int = _LEAST_ELEMENTS) -> Tensor:
    if not isinstance(value, Tensor | np.ndarray) or value.dtype not in DOUBLES:
        raise LeaveToNumpyError
    x = as_tensor(value)
    if x.numel() < least_elements or x.requires_grad or x.device != "cpu":
        raise LeaveToNumpyError
    return x


def _real(value: Any) -> Tensor:
    x = _double(value)
    if x.dtype.kind == "c":
        raise LeaveToNumpyError
    return x


@_gives_arrays(np.linalg.cholesky)
def _cholesky(a: Any, /, *, upper: bool = False) -> Tensor:
    return apply(solvers.CHOLESKY, (_double(a),), bool(upper))


@_gives_arrays(np.linalg.inv)
def _inv(a: Any) -> Tensor:
    return apply(solvers.INV, (_double(a),))


@_gives_arrays(np.linalg.solve)
def _solve(a: Any, b: Any) -> Tensor:
    return solvers.solved(_double(a), _double(b, 1))


@_gives_arrays(np.cov)
def _cov(m: Any, *, rowvar: bool = True, bias: bool = False) -> Tensor:
    x = _double(m)
    if x.ndim != 2 or 1 in x.shape:
        raise LeaveToNumpyError
    return numpy_products.cov(x, None, rowvar, bias)


@_gives_arrays(np.histogram)
def _histogram(a: Any, bins: Any = 10, *, weights: Any = None) -> tuple[Tensor, Tensor]:
    x, masses = _real(a), None if weights is None else _real(weights)
    if type(bins) is not int or (masses is not None and masses.shape != x.shape):
        raise LeaveToNumpyError
    counts, edges = histograms.histogram(x, bins, weights=masses)
    if not (edges[:-1] < edges[1:]).all():  # NumPy refuses bins too narrow to tell apart
        raise LeaveToNumpyError
    return counts, edges
