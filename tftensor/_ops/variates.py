"""Draws from the gamma, Poisson and binomial distributions: one for each element."""

from __future__ import annotations

from ctypes import c_char_p, c_int, c_void_p

from .._base import Tensor, result
from .._native.marshal import c_seed
from .._native.prototypes import maker
from ..dtypes import Dtype
from .operands import constant

_gamma = maker("rand_gamma", c_void_p, c_char_p, c_int)
_poisson = maker("rand_poisson", c_void_p, c_char_p, c_int)
_binomial = maker("rand_binomial", c_void_p, c_void_p, c_char_p, c_int)


def gamma(shapes: Tensor, seed: int | None, dtype: Dtype) -> Tensor:
    return result(_gamma(constant("gamma", shapes), c_seed(seed), dtype.c_api_value), shapes)


def poisson(means: Tensor, seed: int | None, dtype: Dtype) -> Tensor:
    return result(_poisson(means._handle, c_seed(seed), dtype.c_api_value), means)


def binomial(trials: Tensor, probabilities: Tensor, seed: int | None, dtype: Dtype) -> Tensor:
    handle = _binomial(trials._handle, probabilities._handle, c_seed(seed), dtype.c_api_value)
    return result(handle, trials)
