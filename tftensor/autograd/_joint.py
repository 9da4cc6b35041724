"""Primitives whose operands' gradients share most of their work, and so have one rule."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from .._base import Tensor, is_half, result
from .._native.handle import Handle
from ..dtypes import float32
from ._graph import Node, already_freed, recall
from ._modes import modes
from ._primitive import save
from ._views import node_of


class JointCall(NamedTuple):
    """What a joint rule is told of the call. Half precision comes as float32, and unrounded.

    The two results have no history. So while the backward pass `is_recorded`, the rule must work
    from the operands alone, and with ordinary operations.
    """

    operands: list[Any]
    out: Any
    auxiliary: Any
    wanted: list[bool]  # for each operand, whether it needs a share
    is_recorded: bool


class JointPrimitive(NamedTuple):
    """An operation on tensors or None, of which the first is a tensor and the result is of floats.

    `compute` takes their handles and then the parameters. It gives the handles of the result and of
    an auxiliary one, which only the rule sees. `rule` takes the result's gradient, a `JointCall`
    and the parameters, and gives a share or None for each operand. If the auxiliary handle is None,
    the rule sees neither result, and they are not kept.
    """

    name: str
    compute: Callable[..., tuple[Handle, Handle | None]]
    rule: Callable[..., Sequence[Tensor | None]]


def _run(primitive: JointPrimitive, operands: Sequence[Any], params: Any) -> tuple[Tensor, Any]:
    handles = [None if x is None else x._handle for x in operands]
    out, auxiliary = primitive.compute(*handles, *params)
    return result(out, operands[0]), auxiliary and result(auxiliary, operands[0])


def apply_joint(primitive: JointPrimitive, operands: Sequence[Any], *params: Any) -> Tensor:
    """As `apply`. Parameters must never change afterwards."""
    out, auxiliary = _run(primitive, operands, params)
    if modes.stack[-1]:
        nodes = [None if x is None else node_of(x) for x in operands]
        if any(nodes):
            out._node = JointStep(primitive, nodes, (*operands, out, auxiliary), params)
    return out


class JointStep(Node):
    """One application of a joint primitive. It keeps all the operands, and the results it needs."""

    __slots__ = ("nodes", "params", "primitive", "saved")

    def __init__(
        self, primitive: JointPrimitive, nodes: list[Node | None], tensors: Sequence[Any],
        params: tuple[Any, ...],
    ) -> None:  # fmt: skip
        super().__init__(tensors[-2]._layout, [node for node in nodes if node is not None])
        self.primitive, self.nodes, self.params = primitive, nodes, params
        if tensors[-1] is None:
            tensors = (*tensors[:-2], None, None)
        elif is_half(self.layout.dtype):  # the result has been rounded, so it is made again
            tensors = tensors[:-2]
        self.saved: list[Any] | None = [save(x) for x in tensors]

    @property
    def operation(self) -> str:  # type: ignore[override]
        return self.primitive.name

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        saved = self.saved
        if saved is None:
            raise already_freed(self)
        known: list[Any] = [x and recall(x, gradient) for x in saved]
        if not retain:
            self.saved = None
        if is_half(self.layout.dtype):
            gradient = gradient.astype(float32, copy=False)
            known = [x.astype(float32) if x is not None and is_half(x.dtype) else x for x in known]
        if len(known) == len(self.nodes):
            known += _run(self.primitive, known, self.params)
        flags = [node is not None and (wanted is None or node in wanted) for node in self.nodes]
        call = JointCall(known[:-2], known[-2], known[-1], flags, modes.stack[-1])
        shares = self.primitive.rule(gradient, call, *self.params)
        return [share for share, node in zip(shares, self.nodes, strict=True) if node is not None]
