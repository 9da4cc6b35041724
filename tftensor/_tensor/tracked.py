"""The class that a tensor takes on when it needs a gradient, so that plain ones pay nothing."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .._native import storage
from .._native.handle import Handle, made
from .aliases import Family
from .base import NeedsGradient, TensorBase
from .recording import as_one_step
from .tape import Node, mode
from .tensor import Tensor

if TYPE_CHECKING:
    from typing_extensions import Self

F = TypeVar("F", bound=Callable[..., Any])

_SLOTS: dict[str, Any] = dict(vars(TensorBase))


def _reading(method: F) -> F:
    """For a method that gives numbers or text, which nobody expects to carry a gradient."""

    @functools.wraps(method)
    def read(self: TrackedTensor, *args: Any, **kwargs: Any) -> Any:
        return method(self._alias(), *args, **kwargs)

    return cast("F", read)


def _recorded_property(name: str) -> Any:
    plain = getattr(Tensor, name)
    return plain.getter(as_one_step(name)(plain.fget))


class TrackedTensor(Tensor):
    """A tensor that needs a gradient, or once did."""

    __slots__ = ()

    _node = _SLOTS["_node_slot"]
    _grad = _SLOTS["_grad_slot"]
    # Its Family if it has views or is one, and the node of that from which its own derives.
    _family: tuple[Family, Node] | None
    # Views made from this handle join no Family, so they refuse writes while recording is on.
    _guarded: Handle | None

    @property
    def _handle(self) -> Handle:  # type: ignore[override]
        if self._node is None:
            return self._raw
        if mode.recording:
            raise NeedsGradient
        if self._node.pull is None:  # a leaf's gradient does not depend on how it got its values
            return self._raw
        if self._guarded is None:
            self._guarded = made(storage.guarded(self._raw, True))
        return self._guarded

    def _adopt(self, handle: Handle) -> Self:
        if not hasattr(self, "_node"):  # a constructor was called on this class
            self._track(None)
        self._guarded = None
        return super()._adopt(handle)

    def _tracked(self) -> Self:
        return self

    def _become_leaf(self, requires_grad: bool) -> None:
        self._node = Node(self._layout) if requires_grad else None
        self._family = None
        if requires_grad:
            self._keep_gradient()

    def _replace_values(self, values: Tensor) -> None:
        """For a leaf."""
        self._adopt(values._raw)
        self._become_leaf(self._node is not None)

    def _keep_gradient(self) -> None:
        self._current_node().keeper = weakref.ref(self)

    def _succeed(self, node: Node) -> None:
        if self._node is not None:
            node.keeper = self._node.keeper
        self._node = node

    def _current_node(self) -> Node:
        if self._family is not None:
            family, seen = self._family
            if family.node is not seen:
                self._succeed(family.derive(self))
                self._family = family, family.node
        return self._node  # type: ignore[no-any-return]

    def _note_view(self, view: Tensor, node: Node) -> Tensor:
        if view._raw is self._raw:  # the operation had nothing to do
            return self
        tracked = view._track(node)
        if 0 not in view.shape:
            if self._family is None:
                self._family = Family(self, self._node), self._node
            tracked._family = self._family
        return tracked

    def _check_write(self, name: str) -> None:
        if self._node is None:
            super()._check_write(name)
        elif (self._family[0].node if self._family else self._node).pull is None:
            raise RuntimeError(
                f"{name}: a leaf that requires a gradient, or a view of one, can be changed in "
                "place only under tftensor.no_grad()"
            )

    def _note_write(self, node: Node) -> Self:
        self._succeed(node)
        if self._family is not None:
            family = self._family[0]
            family.note_write(self, node)
            self._family = family, family.node
        return self

    item = _reading(Tensor.item)
    tolist = _reading(Tensor.tolist)
    reprstr = _reading(Tensor.reprstr)
    is_contiguous = _reading(Tensor.is_contiguous)

    reshape = as_one_step("reshape")(Tensor.reshape)
    flatten = as_one_step("reshape")(Tensor.flatten)
    squeeze = as_one_step("reshape")(Tensor.squeeze)
    unsqueeze = as_one_step("reshape")(Tensor.unsqueeze)
    expand = as_one_step("expand")(Tensor.expand)
    _permuted = as_one_step("permute")(Tensor._permuted)
    _swapped = as_one_step("swap_axes")(Tensor._swapped)
    T = _recorded_property("T")
    real = _recorded_property("real")
    __getitem__ = as_one_step("index")(Tensor.__getitem__)
    clone = as_one_step("clone")(Tensor.clone)
    pin_memory = as_one_step("clone")(Tensor.pin_memory)
    astype = as_one_step("clone")(Tensor.astype)
    to = as_one_step("to")(Tensor.to)
    _spread = as_one_step("spread")(Tensor._spread)
    softmax = as_one_step("softmax")(Tensor.softmax)
    log_softmax = as_one_step("log_softmax")(Tensor.log_softmax)

    def reshape_(self, shape: Any, *more: Any) -> Self:
        """Become what `reshape` gives, and return this tensor. Other views keep their shapes."""
        if self.is_leaf:
            if self._node is not None and mode.recording:
                self._check_write("reshape_")
            self._replace_values(self._alias().reshape(shape, *more))
        else:
            was_recording = mode.switch(True)
            try:
                reshaped = self.reshape(shape, *more)._tracked()
            finally:
                mode.switch(was_recording)
            self._adopt(reshaped._raw)._succeed(reshaped._node)
            self._family = reshaped._family
        if self._grad is not None:
            self._grad = self._grad.reshape(self.shape)
        return self

    def __repr__(self) -> str:
        text = repr(self._alias())
        return text if self._node is None else f"{text[:-1]}, requires_grad=True)"

    def _as_leaf(self, action: str) -> Tensor:
        if not self.is_leaf:
            raise RuntimeError(
                f"{action}: would lose the tensor's gradient, as it is not a leaf; use detach()"
            )
        return self._alias()

    def __copy__(self) -> Self:
        twin = self._around(self._as_leaf("copy").clone()._raw)
        twin.grad = None if self._grad is None else self._grad.clone()
        return twin.requires_grad_(self.requires_grad)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self._as_leaf("pickle")._reduced(protocol, self.requires_grad)
