"""Checking gradients against finite differences."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import Tensor
from ..dtypes import complex128, float64
from ._backward import as_sequence, grad
from ._modes import call_in_mode
from .functional import jacobian_blocks


class GradcheckError(RuntimeError):
    """A gradient differs from finite differences."""


def _arguments(inputs: Any) -> tuple[list[Any], list[int]]:
    """With a new leaf for each that requires a gradient, and the positions of those."""
    given = [inputs] if isinstance(inputs, Tensor) else list(inputs)
    positions = [i for i, x in enumerate(given) if isinstance(x, Tensor) and x.requires_grad]
    if not positions:
        raise ValueError("gradcheck: needs an input that requires a gradient")
    for i in positions:
        given[i] = given[i].detach().clone().requires_grad_()
    return given, positions


def _float_results(func: Callable[..., Any], arguments: list[Any]) -> list[Tensor]:
    """A complex one counts as its two parts."""
    outs = as_sequence("gradcheck: the function's result", func(*arguments))
    parts = [[out.real, out.imag] if out.dtype.kind == "c" else [out] for out in outs]
    return [part for each in parts for part in each if part.dtype.kind == "f"]


def _as_array(x: Tensor) -> np.ndarray[Any, Any]:
    return x.detach().cpu().astype(complex128 if x.dtype.kind == "c" else float64).numpy()


def _differences(
    func: Callable[..., Any], arguments: list[Any], x: Tensor, outs: list[Tensor], eps: float
) -> list[np.ndarray[Any, Any]]:
    """For each result, the matrix of its central differences by the elements of x."""
    steps = (eps, -eps, eps * 1j, eps * -1j) if x.dtype.kind == "c" else (eps, -eps)
    matrices = [np.zeros((out.numel(), x.numel()), type(steps[-1])) for out in outs]
    for column, index in enumerate(np.ndindex(*x.shape)):
        element = x.detach()[index]
        middle = element.clone()
        for step in steps:
            element.copy_(middle + step)
            for matrix, out in zip(matrices, _float_results(func, arguments), strict=True):
                matrix[:, column] += _as_array(out).ravel() / (2 * step.conjugate())
        element.copy_(middle)
    return matrices


def _first_fault(
    func: Callable[..., Any], inputs: Any, eps: float, atol: float, rtol: float
) -> str | None:
    arguments, positions = _arguments(inputs)
    sources, outs = [arguments[i] for i in positions], _float_results(func, arguments)
    if any(x.dtype not in (float64, complex128) for x in sources):
        warnings.warn("gradcheck: finite differences need float64 to be accurate", stacklevel=4)
    exact = [jacobian_blocks(out.flatten(), sources) for out in outs]
    for i, (position, x) in enumerate(zip(positions, sources, strict=True)):
        for j, estimate in enumerate(_differences(func, arguments, x, outs, eps)):
            found = _as_array(exact[j][i].flatten()).reshape(estimate.shape)
            if not np.allclose(found, estimate, rtol, atol):
                return (
                    f"gradcheck: for result {j} and input {position}, backward gives\n{found}\n"
                    f"but finite differences give\n{estimate}"
                )
    return None


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """Whether the gradients by each double input that requires one match finite differences.

    A mismatch raises `GradcheckError`, unless `raise_exception` is False.

    >>> tft.autograd.gradcheck(tft.tanh, tft.ones(3, dtype="float64", requires_grad=True))
    True
    """
    fault = call_in_mode(True, _first_fault, func, inputs, eps, atol, rtol)
    if fault and raise_exception:
        raise GradcheckError(fault)
    return fault is None


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Any,
    grad_outputs: Any = None,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """`gradcheck` of the gradient, by the inputs and by `grad_outputs`, which default to random."""
    arguments, positions = _arguments(inputs)
    if grad_outputs is None:
        draw = np.random.default_rng(0).uniform
        outs = call_in_mode(True, _float_results, func, arguments)
        grad_outputs = [o.new_tensor(draw(-1, 1, tuple(o.shape)), requires_grad=True) for o in outs]
    else:
        given = as_sequence("gradgradcheck", grad_outputs)
        grad_outputs = call_in_mode(True, _float_results, lambda *seeds: seeds, given)

    def gradients(*given: Any) -> tuple[Tensor, ...]:
        own, seeds = list(given[: len(arguments)]), given[len(arguments) :]
        sources = [own[i] for i in positions]
        pairs = [
            p for p in zip(_float_results(func, own), seeds, strict=True) if p[0].requires_grad
        ]
        if not pairs:
            return tuple(x.new_zeros(x.shape) for x in sources)
        outs, weights = zip(*pairs, strict=True)
        return grad(outs, sources, weights, create_graph=True, materialize_grads=True)

    everything = [*arguments, *as_sequence("gradgradcheck", grad_outputs)]
    return gradcheck(
        gradients, everything, eps=eps, atol=atol, rtol=rtol, raise_exception=raise_exception
    )
