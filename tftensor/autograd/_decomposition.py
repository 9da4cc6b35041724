"""Primitives that split one operand into several results, and whose one rule works from those."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from .._base import Tensor, is_half, result
from .._native.handle import Handle
from ..dtypes import float32
from ._graph import Node, OneResult, already_freed, recall
from ._modes import modes
from ._primitive import save
from ._views import node_of


class Decomposition(NamedTuple):
    """`compute` takes the operand's handle and the parameters, and gives the results' handles.

    `rule` takes a gradient or None for each result, the operand, the results and the parameters. It
    is made of ordinary operations, and the results come with their history, so recording it gives
    the next derivative.
    """

    name: str
    compute: Callable[..., Sequence[Handle]]
    rule: Callable[..., Tensor]


def decompose(primitive: Decomposition, x: Tensor, *params: Any) -> list[Tensor]:
    """As `apply`. Parameters must never change afterwards."""
    node = node_of(x) if modes.stack[-1] else None
    if node is not None and is_half(x.dtype):  # the rule needs the results unrounded
        parts = decompose(primitive, x.astype(float32), *params)
        return [part.astype(x.dtype) if part.dtype == float32 else part for part in parts]
    outs = [result(handle, x) for handle in primitive.compute(x._handle, *params)]
    if node is not None:
        DecompositionStep(primitive, node, (x, *outs), params).adopt(outs)
    return outs


class DecompositionStep(Node):
    """One application. It has no layout, as its gradient is the `Shares` of all its results."""

    __slots__ = ("operation", "params", "rule", "saved")

    def __init__(
        self, primitive: Decomposition, parent: Node, tensors: Sequence[Tensor],
        params: tuple[Any, ...],
    ) -> None:  # fmt: skip
        super().__init__(None, [parent])  # type: ignore[arg-type]
        self.operation, self.rule, self.params = primitive.name, primitive.rule, params
        self.saved: list[Any] | None = [save(x) for x in tensors]

    def adopt(self, outs: list[Tensor]) -> None:
        for position, out in enumerate(outs):
            if out.dtype.kind in "fc":
                out._node = OneResult(out, self, position)

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        if self.saved is None:
            raise already_freed(self)
        x, *outs = [recall(saved, next(iter(gradient.values()))) for saved in self.saved]
        if not retain:
            self.saved = None
        if modes.stack[-1]:
            self.adopt(outs)
        return [self.rule([gradient.get(i) for i in range(len(outs))], x, *outs, *self.params)]
