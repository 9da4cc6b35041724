"""The methods that read and set a tensor's part in gradients."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .._base import ALONE, Tensor, aliases_of, new
from .._capturing import note_grad, recordings
from . import _backward
from ._engine import check_alike
from ._graph import Leaf, Node
from ._modes import call_in_mode, modes
from ._views import check_write, in_dialect, leave_as_leaf, node_of

T = TypeVar("T", bound=Tensor)


def is_leaf(x: Tensor) -> bool:
    node = node_of(x)
    return node is None or type(node) is Leaf


def _become_leaf(x: Tensor) -> None:
    """It keeps its node while it can, so that what was recorded before a freeze still counts."""
    old: Node | None = getattr(x, "_leaf", None)
    layout = x._layout
    kept = old and (old.layout.dtype, old.layout.shape, old.layout.device)
    if old is None or kept != (layout.dtype, layout.shape, layout.device):
        x._leaf = Leaf(layout)
        x._leaf.owner, x._leaf.hooks = weakref.ref(x), old.hooks if old else None
    x._leaf.layout = layout
    leave_as_leaf(x)
    x._node, x._grad = x._leaf, getattr(x, "_grad", None)


def requires_grad_(self: T, requires_grad: bool = True) -> T:
    """Make it a leaf whose `grad` is wanted, or stop wanting that. Returns this tensor.

    >>> x = tft.tensor([1.0, 2.0]).requires_grad_()
    >>> (x * x).sum().backward()
    >>> x.grad.tolist()
    [2.0, 4.0]
    """
    if bool(requires_grad) == (node_of(self) is not None):
        return self
    if self.dtype.kind not in "fc":
        raise RuntimeError(f"requires_grad: needs a float or complex dtype, not {self.dtype}")
    if requires_grad:
        _become_leaf(self)
    elif is_leaf(self):
        self._node = None
        if self._aliases is not ALONE:  # it keeps its views, which a later write must reach
            self._aliases.node = None
    else:
        raise RuntimeError("requires_grad: only a leaf can give it up; use detach()")
    return self


def replace_values(leaf: Tensor, values: Tensor) -> None:
    """Points a leaf at other memory, which may have another dtype, shape or device."""
    wanted = leaf._node is not None
    requires_grad_(leaf._adopt(values._handle), wanted)


def become_view(x: Tensor, name: str, view: Callable[[Tensor], Tensor]) -> None:
    """Makes x what `view` gives for it. Its other views stay as they are."""
    node = node_of(x)
    if type(node) is Leaf:
        if modes.stack[-1]:
            check_write(name, x)
        replace_values(x, view(detach(x)))
        return
    made = call_in_mode(True, view, x)
    x._adopt(made._handle)
    x._aliases, x._node, x._basis = made._aliases, made._node, made._aliases.node
    if node is not None and made._node is not None:
        made._node.owner = node.owner


def detach(self: Tensor) -> Tensor:
    """A view that needs no gradient, and through which none flows."""
    view: Tensor = new(self._dialect)
    view._handle, view._known = self._handle, self._known
    view._node, view._aliases = None, ALONE
    return view


def detach_(self: T) -> T:
    """Forget how it was computed, and stop requiring a gradient. Returns this tensor."""
    self._aliases, self._node = ALONE, None
    return self


def set_grad(x: Tensor, gradient: Tensor | None) -> None:
    if gradient is not None:
        if not isinstance(gradient, Tensor):
            raise TypeError(f"grad: needs a tensor or None, not {type(gradient).__name__}")
        check_alike("grad", gradient, x)
    if recordings:
        note_grad(x, False)
    x._grad = gradient if gradient is None or node_of(gradient) is None else detach(gradient)


def clear_gradients(tensors: Iterable[Tensor], set_to_none: bool) -> None:
    for tensor in tensors:
        if set_to_none:
            if recordings:
                note_grad(tensor, False)
            tensor._grad = None
        elif tensor.grad is not None:
            tensor.grad.detach_().fill_(0)


def _required_node(name: str, x: Tensor) -> Node:
    node = node_of(x)
    if node is None:
        raise RuntimeError(f"{name}: the tensor does not require a gradient")
    return node


def retain_grad(self: Tensor) -> None:
    """Have `backward` fill this tensor's `grad` although it is not a leaf."""
    _required_node("retain_grad", self).owner = weakref.ref(self)


class HookHandle:
    """Removes a hook, by `remove()` or at the end of a `with` block."""

    def __init__(self, hooks: dict[object, Any], key: object) -> None:
        self._hooks, self._key = hooks, key

    def remove(self) -> None:
        """The hook is not called again."""
        self._hooks.pop(self._key, None)

    def __enter__(self) -> HookHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> HookHandle:
    """Call `hook` with each gradient that is found for it. A tensor that it returns replaces that.

    >>> x = tft.ones(2, requires_grad=True)
    >>> handle = x.register_hook(lambda gradient: gradient * 10)
    >>> x.sum().backward()
    >>> x.grad.tolist()
    [10.0, 10.0]
    """
    node, key = _required_node("register_hook", self), object()
    if not callable(hook):
        raise TypeError(f"register_hook: needs a function, not {type(hook).__name__}")
    if node.hooks is None:
        node.hooks = {}
    dialect = self._dialect
    node.hooks[key] = lambda gradient: hook(in_dialect(gradient, dialect))
    return HookHandle(node.hooks, key)


def get_data(x: Tensor) -> Tensor:
    """It remembers what it gave, for as long as that or a view of it lives."""
    view = detach(x)
    earlier = [held for held in getattr(x, "_data_views", ()) if held() is not None][-7:]
    x._data_views = [*earlier, weakref.ref(aliases_of(view))]
    return view


def set_data(x: Tensor, values: Tensor) -> None:
    check_alike("data", values, x)
    if any(held() not in (None, values._aliases) for held in getattr(x, "_data_views", ())):
        warnings.warn(
            "assigning to .data writes in place, so it also overwrites an earlier .data of this "
            "tensor that is still held; to keep the old values, hold .data.clone()",
            stacklevel=3,
        )
    detach(x).copy_(detach(values))


def backward(
    self: Tensor,
    gradient: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: _backward.Tensors | None = None,
) -> None:
    """Add the gradient of this tensor to the `grad` of each leaf that it was computed from.

    Unless it has one element, give `gradient`: that of some scalar with respect to it. Saved
    tensors are freed on the way, unless `retain_graph` keeps them for another call. With
    `create_graph`, each `grad` can be differentiated in turn. `inputs` names the only ones wanted.
    """
    _backward.backward(self, [gradient], retain_graph, create_graph, inputs=inputs)
