"""Primitives with several results, whose one rule is a call into C."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from .._base import Tensor, result
from .._native.handle import Handle
from ._backward import grad
from ._graph import Node, OneResult, Shares, already_freed, recall
from ._modes import modes
from ._primitive import save
from ._views import node_of


class SeveralPrimitive(NamedTuple):
    """An operation on tensors or None, of which the first is a tensor. Its results are of floats.

    `compute` takes a list of their handles, whether the call is recorded, and the parameters. It
    gives the results' handles, and if the call is recorded, one more that only the rule sees.
    `rule` takes that one, the handles of the operands, those of the results' gradients by position,
    whether each operand needs a share, and the parameters. It gives a handle or None for each.
    `composed` takes the operands and the parameters, and gives the results by ordinary operations.
    It is differentiated in place of the rule while the backward pass is itself recorded.
    """

    name: str
    compute: Callable[..., list[Handle]]
    rule: Callable[..., Sequence[Handle | None]]
    composed: Callable[..., Sequence[Tensor]]


def handles_of(operands: Sequence[Tensor | None]) -> list[Handle | None]:
    return [None if x is None else x._handle for x in operands]


def apply_several(
    primitive: SeveralPrimitive, operands: Sequence[Any], *params: Any
) -> list[Tensor]:
    """As `apply`. Parameters must never change afterwards."""
    nodes = [None if x is None else node_of(x) for x in operands] if modes.stack[-1] else []
    is_recorded, like = any(nodes), operands[0]
    handles = primitive.compute(handles_of(operands), is_recorded, *params)
    if not is_recorded:
        return [result(handle, like) for handle in handles]
    step = SeveralStep(primitive, nodes, operands, handles.pop(), params)
    outs = [result(handle, like) for handle in handles]
    for position, out in enumerate(outs):
        out._node = OneResult(out, step, position)
    return outs


class SeveralStep(Node):
    """One application. It has no layout, as its gradient is the `Shares` of all its results."""

    __slots__ = ("nodes", "operation", "params", "primitive", "saved")

    def __init__(
        self, primitive: SeveralPrimitive, nodes: list[Node | None], operands: Sequence[Any],
        auxiliary: Handle, params: tuple[Any, ...],
    ) -> None:  # fmt: skip
        super().__init__(None, [node for node in nodes if node is not None])  # type: ignore[arg-type]
        self.operation, self.primitive = primitive.name, primitive
        self.nodes, self.params = nodes, params
        self.saved: tuple[list[Any], Handle] | None = [save(x) for x in operands], auxiliary

    def _replayed(self, operands: list[Any], gradients: Shares, flags: list[bool]) -> list[Any]:
        # A copy has a node of its own, even if one operand was computed from another.
        copies = [x.clone() if flag else x for x, flag in zip(operands, flags, strict=True)]
        outs = self.primitive.composed(copies, *self.params)
        reached = [position for position in gradients if node_of(outs[position])]
        if not reached:
            return [None] * len(flags)
        found = iter(grad(
            [outs[position] for position in reached],
            [x for x, flag in zip(copies, flags, strict=True) if flag],
            [gradients[position] for position in reached],
            create_graph=True, materialize_grads=True,
        ))  # fmt: skip
        return [next(found) if flag else None for flag in flags]

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        if self.saved is None:
            raise already_freed(self)
        (saved, auxiliary), like = self.saved, next(iter(gradient.values()))
        operands = [x and recall(x, like) for x in saved]
        if not retain:
            self.saved = None
        flags = [node is not None and (wanted is None or node in wanted) for node in self.nodes]
        if modes.stack[-1]:
            shares = self._replayed(operands, gradient, flags)
        else:
            given = {position: g._handle for position, g in gradient.items()}
            made = self.primitive.rule(auxiliary, handles_of(operands), given, flags, *self.params)
            shares = [None if handle is None else result(handle, like) for handle in made]
        return [share for share, node in zip(shares, self.nodes, strict=True) if node is not None]
