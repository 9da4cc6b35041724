"""Many parameters, or their gradients, taken as one vector."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from ..._base import result
from ..._ops.creation import zeros
from ..._ops.joining import concat, stack
from ..._ops.operands import narrowed, widened
from ..._tensor import Tensor
from ...autograd._modes import no_grad
from ...errors import ShapeError

Tensors: TypeAlias = Tensor | Iterable[Tensor]


def _listed(tensors: Tensors) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _gradients(parameters: Tensors) -> list[Tensor]:
    return [gradient for each in _listed(parameters) if (gradient := each.grad) is not None]


def _plain(x: Tensor) -> Tensor:
    """Its memory, without history and in tftensor's own class, whose calls are the cheapest."""
    return result(x._handle)


def _beside(other: Tensor, x: Tensor) -> Tensor:
    return x if x._layout.device == other._layout.device else x.to(other.device)


def get_total_norm(
    tensors: Tensors, norm_type: float = 2.0, error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:  # fmt: skip
    """The norm of all their elements together."""
    given, order = _listed(tensors), float(norm_type)
    if not given:
        return zeros(())
    wide = [widened(_plain(each)) for each in given]
    # Unlike `norm`, a sum of squares never waits for a value.
    parts = [each.square().sum() if order == 2 else each.norm(order) for each in wide]
    joined = stack([_beside(parts[0], part) for part in parts])
    total = joined.sum().sqrt() if order == 2 else joined.norm(order)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(f"the total norm of order {order} is non-finite: {float(total)}")
    return result(narrowed(total, *given)._handle, given[0])


def clip_grads_with_norm_(
    parameters: Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Scale the gradients, whose norm is known, down to `max_norm`."""
    factor = (float(max_norm) / (widened(_plain(total_norm)) + 1e-6)).clip(None, 1.0)
    for gradient in _gradients(parameters):
        _plain(gradient).mul_(_beside(gradient, factor))


def clip_grad_norm_(
    parameters: Tensors, max_norm: float, norm_type: float = 2.0, error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:  # fmt: skip
    """Scale the gradients together down to `max_norm`, and return the norm that they had."""
    parameters = _listed(parameters)
    total = get_total_norm(_gradients(parameters), norm_type, error_if_nonfinite)
    clip_grads_with_norm_(parameters, max_norm, total)
    return total


@no_grad()
def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    """Limit each element of the gradients to ±clip_value."""
    for gradient in _gradients(parameters):
        gradient.clip_(-float(clip_value), float(clip_value))


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """All their elements in turn."""
    return concat([each.flatten() for each in parameters])


@no_grad()
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Copy back what `parameters_to_vector` gave."""
    given = list(parameters)
    counts = [each.numel() for each in given]
    if vec.shape != (sum(counts),):
        raise ShapeError(f"vector_to_parameters: needs {sum(counts)} elements, not {vec.shape}")
    for parameter, part in zip(given, vec.split(counts), strict=True):
        parameter.copy_(part.reshape(parameter.shape))
