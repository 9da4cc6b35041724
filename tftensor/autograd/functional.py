"""Whole matrices of derivatives, of a function that is called on the given inputs.

>>> tft.autograd.functional.hessian(lambda x: (x**3).sum(), tft.tensor([1.0, 2.0])).tolist()
[[6.0, 0.0], [0.0, 12.0]]
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._base import Tensor
from ._backward import Tensors, as_sequence, grad
from ._modes import call_in_mode

__all__ = ["hessian", "jacobian"]


def _separate(name: str, inputs: Tensors, create_graph: bool) -> list[Tensor]:
    """One tensor given twice counts as two inputs."""
    return [
        x.clone() if create_graph and x.requires_grad else x.detach().requires_grad_()
        for x in as_sequence(name, inputs)
    ]


def jacobian_blocks(
    out: Tensor, inputs: list[Tensor], create_graph: bool = False, strict: bool = False
) -> list[Tensor]:
    """For each input, the derivatives of the result's elements, one backward pass for each."""
    blocks = [x.new_zeros(out.numel(), x.numel()) for x in inputs]
    if strict and not out.requires_grad:
        raise RuntimeError("a result does not depend on the inputs, which strict=True forbids")
    for row, element in enumerate(out.flatten() if out.requires_grad else ()):
        found = grad(element, inputs, None, True, create_graph, allow_unused=not strict)
        for block, gradient in zip(blocks, found, strict=True):
            if gradient is not None:
                block[row] = gradient.flatten()
    return [b.reshape((*out.shape, *x.shape)) for b, x in zip(blocks, inputs, strict=True)]


def jacobian(
    func: Callable[..., Any], inputs: Tensors, create_graph: bool = False, strict: bool = False
) -> Any:
    """The derivative of each element of the result by each of the input, with both their shapes.

    Several results, or several inputs, give a tuple with an item for each. Where a result does not
    depend on an input it has zeros, or with `strict` it is an error.
    """

    def find() -> Any:
        sources = _separate("jacobian", inputs, create_graph)
        made = func(*sources)
        outs = as_sequence("jacobian: the function's result", made)
        rows = [jacobian_blocks(out, sources, create_graph, strict) for out in outs]
        each = [row[0] if isinstance(inputs, Tensor) else tuple(row) for row in rows]
        return each[0] if isinstance(made, Tensor) else tuple(each)

    return call_in_mode(True, find)


def hessian(
    func: Callable[..., Tensor], inputs: Tensors, create_graph: bool = False, strict: bool = False
) -> Any:
    """The `jacobian` of the gradient of a function whose result has one element."""

    def gradient(*sources: Tensor) -> Any:
        out = func(*sources)
        if not isinstance(out, Tensor) or out.numel() != 1:
            raise RuntimeError("hessian: the function must give a tensor with one element")
        found = jacobian_blocks(out.reshape(()), list(sources), True, strict)
        return found[0] if isinstance(inputs, Tensor) else tuple(found)

    return jacobian(gradient, inputs, create_graph, strict)
