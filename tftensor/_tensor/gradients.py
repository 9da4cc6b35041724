"""The methods that ask for gradients."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast

from .._native import storage
from .base import NeedsGradient, TensorBase, result
from .importing import Operand, share
from .tape import Node, run_backward

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor
    from .tracked import TrackedTensor

_load: Callable[[], type[TrackedTensor]]


def set_loader(load: Callable[[], type[TrackedTensor]]) -> None:
    """Called once. It registers the rules and gives TrackedTensor, which are both above this."""
    global _load
    _load = load


@functools.cache
def _tracked_twin(cls: type) -> Any:
    """A subclass of Tensor keeps its own methods, and gains those of TrackedTensor."""
    tracked = _load()
    if issubclass(cls, tracked):
        return cls
    if issubclass(tracked, cls):
        return tracked
    members = {"__slots__": (), "__module__": cls.__module__, "__doc__": cls.__doc__}
    return type(cls)(cls.__name__, (cls, tracked), members)  # type: ignore[misc]


class WriteHasAliases(NeedsGradient):
    """`t[key] = x` catches it, and records the write on t instead of on its temporary view."""


def _check_alike(name: str, given: TensorBase, model: TensorBase) -> None:
    found, wanted = ((t.dtype, t.shape, t.device) for t in (given, model))
    if found != wanted:
        describe = "{} of shape {} on {}".format
        raise RuntimeError(f"{name}: needs {describe(*wanted)}, not {describe(*found)}")


def clear_gradients(tensors: Iterable[Tensor], set_to_none: bool) -> None:
    for tensor in tensors:
        if set_to_none:
            tensor.grad = None
        elif tensor.grad is not None:
            tensor.grad.fill_(0)


class GradientMethods(TensorBase):
    __slots__ = ()

    def _track(self, node: Node | None) -> TrackedTensor:
        """Become a TrackedTensor, with that node and nothing else."""
        self.__class__ = _tracked_twin(type(self))  # type: ignore[arg-type]
        tracked = cast("TrackedTensor", self)
        tracked._node = node
        tracked._grad = tracked._family = tracked._guarded = None
        return tracked

    def _tracked(self) -> TrackedTensor:
        return self._track(None)

    def _check_write(self, name: str) -> None:
        """A plain tensor knows nothing of its views, so they could not follow its gradient."""
        if self.dtype.kind == "c":
            raise RuntimeError(f"{name}: a complex tensor cannot have a gradient; use detach()")
        if not storage.is_alone(self._raw):
            raise WriteHasAliases(
                f"{name}: in place, this would give a gradient to a tensor that shares its memory "
                "with others that have none. Write `t[i] = t[i] + x` for `t[i] += x`, delete the "
                "other views, or work on a clone()"
            )

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Make it a leaf whose `grad` is wanted, or stop wanting that. Returns this tensor.

        >>> x = tft.tensor([1.0, 2.0]).requires_grad_()
        >>> (x * x).sum().backward()
        >>> x.grad.tolist()
        [2.0, 4.0]
        """
        if bool(requires_grad) != (self._node is not None):
            if self.dtype.kind != "f":
                raise RuntimeError(f"requires_grad: needs a real float dtype, not {self.dtype}")
            if not self.is_leaf:
                raise RuntimeError("requires_grad: only a leaf can give it up; use detach()")
            self._tracked()._become_leaf(bool(requires_grad))
        return self

    @property
    def is_leaf(self) -> bool:
        """Whether no recorded operation made it. Only leaves keep a `grad` unasked."""
        return self._node is None or self._node.pull is None

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has found for it. Set it to None to restart."""
        return self._grad

    @grad.setter
    def grad(self, gradient: Tensor | None) -> None:
        if gradient is None:
            if self._grad is not None:
                self._tracked()._grad = None
            return
        if not isinstance(gradient, TensorBase):
            raise TypeError(f"grad: needs a tensor or None, not {type(gradient).__name__}")
        _check_alike("grad", gradient, self)
        self._tracked()._grad = gradient.detach() if gradient.requires_grad else gradient

    def retain_grad(self) -> None:
        """Have `backward` fill this tensor's `grad` although it is not a leaf."""
        if self._node is None:
            raise RuntimeError("retain_grad: the tensor does not require a gradient")
        self._tracked()._keep_gradient()

    def detach(self) -> Tensor:
        """A view that needs no gradient, and through which none flows."""
        return result(storage.guarded(self._raw, False))

    @property
    def data(self) -> Tensor:
        """`detach()`, under PyTorch's older name. Assigning to it writes the values, unrecorded."""
        return self.detach()

    @data.setter
    def data(self, values: Tensor) -> None:
        if not isinstance(values, TensorBase):
            raise TypeError(f"data: needs a tensor, not {type(values).__name__}")
        _check_alike("data", values, self)
        self.detach().copy_(values.detach())

    def backward(self, gradient: Operand | None = None, retain_graph: bool | None = None) -> None:
        """Add the gradient of this tensor to the `grad` of each leaf that it was computed from.

        Unless it has one element, give `gradient`: that of some scalar with respect to it. Saved
        tensors are freed on the way, unless `retain_graph` keeps them for another call.
        """
        if self._node is None:
            raise RuntimeError(
                "backward: the tensor was not computed from any that requires a gradient"
            )
        if gradient is None and self.size != 1:
            raise RuntimeError(f"backward: a tensor of shape {self.shape} needs a gradient")
        seed = cast("Tensor", self).new_empty(self.shape)
        if gradient is None:
            seed.fill_(1)
        else:
            is_tensor = isinstance(gradient, TensorBase)
            given = result(gradient._raw if is_tensor else share(gradient, self.dtype))  # type: ignore[union-attr]
            if given.shape != self.shape:
                raise RuntimeError(
                    f"backward: the gradient has shape {given.shape}, but the tensor {self.shape}"
                )
            seed.copy_(given)
        run_backward(self._tracked()._current_node(), seed, bool(retain_graph))
