"""The one path that every operation takes: `apply` runs a primitive, and records it if need be."""

from __future__ import annotations

import enum
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

from .._base import ALONE, Tensor, aliases_of, is_half, new, result
from .._native import storage
from .._native.calls import Layout, describe, layout_from
from .._native.handle import Handle, last_error
from ..dtypes import float32
from ._graph import Node, PartialGradient, already_freed, next_order, recall
from ._modes import modes
from ._views import check_write, node_of, record_view, record_write

T = TypeVar("T", bound=Tensor)

# What a rule can ask for: the values of an operand, or of the result; and the layout or the
# position of the operand that it is the rule of.
X, Y, Z, W = range(4)
OUT, LAYOUT, POSITION = -1, -2, -3


class Vjp:
    """The rule for one operand, which is its vector-Jacobian product.

    It is called with the result's gradient, then with what it `needs`, and then with the
    primitive's parameters. Nothing else is kept alive for it. An operand comes as a tensor, or as
    it was if it was none. Half precision comes as float32, and the answer is rounded once.

    It must be made of ordinary operations, so that recording it gives the next derivative. It must
    not write to its arguments, or return a view of any but the gradient.

    The gradient of a complex tensor is that of its real part plus i times that of its imaginary
    part. So where the result is complex, complex values and parameters come conjugated, which makes
    the real rule of any holomorphic function its complex one too.
    """

    __slots__ = ("function", "needs", "needs_out", "saved_operands")

    def __init__(self, function: Callable[..., Any], *needs: int) -> None:
        self.function, self.needs = function, needs
        self.saved_operands = [need for need in needs if need >= 0]
        self.needs_out = OUT in needs


SAME = Vjp(lambda g, *params: g)
ZERO = Vjp(lambda g, *params: g.new_zeros(g.shape))


class Gives(enum.Enum):
    """How a result's memory relates to the first operand's."""

    COPY = enum.auto()
    VIEW = enum.auto()  # of any strides, and with each element once at most
    BROADCAST = enum.auto()
    VIEW_OR_COPY = enum.auto()


_COPY, _VIEW, _VIEW_OR_COPY = Gives.COPY, Gives.VIEW, Gives.VIEW_OR_COPY


class Primitive:
    """An operation that is recorded as one step: its call into C, and a `Vjp` for each operand.

    `compute` takes the operands, with handles in the place of tensors, and then the parameters. It
    gives a handle. `compute_into` takes the target's handle before those, and gives a status.

    None for a rule says that the result does not depend on that operand's values. The last rule
    serves any further operands. With no rules, a result that would need a gradient is an error.

    `keeps_half` is for rules that only move values or are one product, and so round once anyway.
    Those hold for complex numbers. Others refuse them, unless `takes_complex` vouches for them.
    With `overwrites_gradient`, the first operand's rule runs last, and may write to the gradient.
    """

    __slots__ = (
        "compute", "compute_into", "gives", "keeps_half", "name", "overwrites_gradient",
        "takes_complex", "vjps",
    )  # fmt: skip

    def __init__(
        self,
        name: str,
        compute: Any,
        *vjps: Vjp | None,
        compute_into: Any = None,
        gives: Gives = Gives.COPY,
        keeps_half: bool = False,
        overwrites_gradient: bool = False,
        takes_complex: bool = False,
    ) -> None:
        self.name, self.vjps, self.gives = name, vjps, gives
        self.compute: Callable[..., Handle] = compute
        self.compute_into: Callable[..., int | None] = compute_into
        self.keeps_half = keeps_half or gives is not Gives.COPY
        self.overwrites_gradient = overwrites_gradient
        self.takes_complex = takes_complex or self.keeps_half


def on_tensors(function: Callable[..., Tensor]) -> Callable[..., Handle]:
    """The `compute` of a primitive that is composed of others, but has a shorter rule than they."""

    def compute(*arguments: Any) -> Handle:
        return function(*[result(a) if type(a) is Handle else a for a in arguments])._handle

    return compute


def is_recorded(x: Tensor) -> bool:
    """Whether an operation on it would be recorded now."""
    return node_of(x) is not None and modes.stack[-1]


def apply(primitive: Primitive, operands: Sequence[Any], *params: Any) -> Tensor:
    """Operands are tensors, Python numbers or None. Parameters must never change afterwards."""
    like: Any = operands[0] if len(operands) == 1 else None
    if isinstance(like, Tensor):
        is_plain = like._node is None and like._aliases.node is None
        handle = primitive.compute(like._handle, *params)
    else:
        arguments, like, is_plain = [], Tensor, True
        for x in operands:
            if isinstance(x, Tensor):
                arguments.append(x._handle)
                if x._node is not None or x._aliases.node is not None:
                    is_plain = False
                if like is Tensor:
                    like = x
            else:
                arguments.append(x)
        handle = primitive.compute(*arguments, *params)
    if not handle:
        raise last_error()
    out: Tensor = new(like._dialect)
    out._handle = handle
    out._known = out._node = None
    out._aliases = ALONE
    gives = primitive.gives
    if gives is _COPY or (gives is _VIEW_OR_COPY and not storage.is_same(handle, like._handle)):
        if not is_plain and modes.stack[-1]:
            out._node = record(primitive, operands, params, out)
    elif is_plain:
        out._aliases = aliases_of(like) if like._aliases is ALONE else like._aliases
    else:
        record_view(
            out, like, record(primitive, operands, params, out) if modes.stack[-1] else None
        )
    return out


def apply_into(target: T, primitive: Primitive, operands: Sequence[Any], *params: Any) -> T:
    """The same in place. The target is among the operands, so that its old values have a rule."""
    arguments = []
    is_plain = True
    for x in operands:
        if isinstance(x, Tensor):
            arguments.append(x._handle)
            if x._node is not None or x._aliases.node is not None:
                is_plain = False
        else:
            arguments.append(x)
    step = None
    if not is_plain and modes.stack[-1] and target.dtype.kind in "fc":
        step = _prepare_write(primitive, operands, params, target)
    try:
        if primitive.compute_into(target._handle, *arguments, *params):
            raise last_error()
        if step is not None:
            step.save_result(target)
            record_write(target, step)
    except KeyboardInterrupt:
        if step is not None:
            record_write(target, _Interrupted(step.layout))
        raise
    return target


def record(
    primitive: Primitive, operands: Sequence[Any], params: tuple[Any, ...], out: Tensor,
    shared: Layout | None = None,
) -> Step | None:  # fmt: skip
    """`shared` is the layout of all the tensors, for an element-wise result of their dtype."""
    if shared is not None and shared.is_like_a_result:
        out._known = layout = shared
    else:
        out._known = layout = layout_from(describe(out._handle))
    if layout.dtype.kind not in "fc":
        return None
    step = Step(primitive, operands, params, layout)
    if not step.parents:
        return None
    if step.needs_out:
        step.save_result(out)
    return step


def _prepare_write(
    primitive: Primitive, operands: Sequence[Any], params: tuple[Any, ...], target: Tensor
) -> Step | None:
    """The operands are saved now, since the write may change them."""
    step = Step(primitive, operands, params, target._layout)
    if not step.parents and target._node is target._aliases.node is None:
        return None
    check_write(primitive.name, target)
    return step


class _Interrupted(Node):
    """Nobody can tell whether an interrupted write has happened."""

    __slots__ = ()
    operation = "interrupted"

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        raise RuntimeError("backward: an interrupt came during a write to a tensor of this graph")


def _refuse_complex(name: str, made: Layout, operands: Sequence[Any]) -> None:
    layouts = [made, *[x._layout for x in operands if isinstance(x, Tensor)]]
    if any(layout.dtype.kind == "c" for layout in layouts):
        raise RuntimeError(f"{name} has no gradient for complex numbers; use detach()")


def _conjugated(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.conj() if value.dtype.kind == "c" else value
    return value.conjugate() if isinstance(value, complex) else value


_FREED: dict[int, Any] = {}


class Step(Node):
    """One application of a primitive."""

    __slots__ = ("needs_out", "params", "primitive", "rules", "saved")

    def __init__(
        self, primitive: Primitive, operands: Sequence[Any], params: tuple[Any, ...], layout: Layout
    ) -> None:
        self.primitive, self.params, self.layout = primitive, params, layout
        self.owner = self.hooks = None
        self.needs_out = False
        parents: list[Node] = []
        rules: list[tuple[Vjp, int]] = []
        saved: dict[int, Any] = {}
        self.parents, self.rules, self.saved = parents, rules, saved
        vjps, position = primitive.vjps, -1
        for x in operands:
            position += 1
            if not isinstance(x, Tensor):
                continue
            node = x._node if x._aliases.node is None else node_of(x)
            if node is None:
                continue
            if not vjps:
                raise RuntimeError(
                    f"{primitive.name} has no gradient, but was given a tensor that requires one; "
                    "detach() that first"
                )
            vjp = vjps[position] if position < len(vjps) else vjps[-1]
            if vjp is None:
                continue
            parents.append(node)
            rules.append((vjp, position))
            for need in vjp.saved_operands:
                if need not in saved:
                    saved[need] = save(operands[need])
            if vjp.needs_out:
                self.needs_out = True
        if parents and not primitive.takes_complex:
            _refuse_complex(primitive.name, layout, operands)
        if self.needs_out and self._widens():  # the result has been rounded, so it is made again
            self.needs_out = False
            saved.update(enumerate(map(save, operands)))
            saved[OUT] = None
        self.order = next_order()

    @property
    def operation(self) -> str:  # type: ignore[override]
        return self.primitive.name

    @property
    def overwrites_gradient(self) -> bool:  # type: ignore[override]
        return self.primitive.overwrites_gradient

    def _widens(self) -> bool:
        return is_half(self.layout.dtype) and not self.primitive.keeps_half

    def save_result(self, out: Tensor) -> None:
        if self.needs_out:
            self.saved[OUT] = save(out)[0], None  # its node is this one, which would make a cycle

    def _recalled(self, like: Tensor, widens: bool) -> dict[int, Any]:
        known = {}
        for need, value in self.saved.items():
            if type(value) is tuple:
                value = recall((value[0], self) if need == OUT else value, like)
                if widens and is_half(value.dtype):
                    value = value.astype(float32)
            known[need] = value
        if widens and OUT in known:
            operands = [known[position] for position in range(len(known) - 1)]
            known[OUT] = apply(self.primitive, operands, *self.params)
        return known

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        saved, params = self.saved, self.params
        if saved is _FREED:
            raise already_freed(self)
        dtype = self.layout.dtype
        widens = dtype.itemsize == 2 and self._widens()
        if widens:
            gradient = gradient.astype(float32, copy=False)
        known = saved
        if tuple in map(type, saved.values()):
            known = self._recalled(gradient, widens)
            if not retain:
                self.saved = _FREED
        if dtype.kind == "c":
            known = {need: _conjugated(value) for need, value in known.items()}
            params = tuple(map(_conjugated, params))
        shares: list[Any] = []
        for (vjp, position), parent in zip(self.rules[::-1], self.parents[::-1], strict=True):
            if wanted is not None and parent not in wanted:
                shares.append(None)
            elif vjp is SAME:
                shares.append(gradient)
            else:
                needed = []
                for need in vjp.needs:
                    needed.append(
                        known[need]
                        if need >= OUT
                        else parent.layout
                        if need == LAYOUT
                        else position
                    )
                shares.append(vjp.function(gradient, *needed, *params))
        shares.reverse()
        return shares

    def pass_on(self, share: PartialGradient) -> PartialGradient | None:
        primitive, params = self.primitive, self.params
        is_reshape = primitive.gives is _VIEW_OR_COPY and self.parents[0].layout.is_row_major
        if primitive.gives is not _VIEW and not is_reshape:
            return None
        return PartialGradient(
            lambda buffer: share.add_to(apply(primitive, (buffer,), *params)),
            share.needs_strides or is_reshape,
        )


def save(x: Any) -> Any:
    """An operand's present values and history."""
    if not isinstance(x, Tensor):
        return x
    values = storage.snapshot(x._handle)
    if not values:
        raise last_error()
    return values, x._node if x._aliases.node is None else node_of(x)
