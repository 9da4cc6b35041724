"""Differentiable functions that users define."""

from __future__ import annotations

from typing import Any

from .._native import storage
from .._tensor.base import result
from .._tensor.tape import Node, Snapshot, mode
from .._tensor.tensor import Tensor


def _read_only(tensor: Tensor) -> Tensor:
    """A write by the user's code would change values behind the tape's back."""
    return result(storage.read_only(tensor._raw))


class Context:
    """Carries whatever attributes `forward` sets on it to `backward`."""

    def __init__(self, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self._snapshots: list[Snapshot | None] = []

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep the values that these have now."""
        for tensor in tensors:
            if tensor is not None and not isinstance(tensor, Tensor):
                raise TypeError(f"save_for_backward: needs tensors, not {type(tensor).__name__}")
        if any(self.needs_input_grad):
            self._snapshots = [None if t is None else Snapshot(t) for t in tensors]

    @property
    def saved_tensors(self) -> tuple[Tensor | None, ...]:
        """What `save_for_backward` was given, read-only."""
        return tuple(None if kept is None else kept.recall() for kept in self._snapshots)


class _Shares(dict[int, Tensor]):
    """The gradients of a call's results, by position. Each result contributes its own."""

    def __add__(self, other: _Shares) -> _Shares:
        return _Shares({**self, **other})


def _pull_result(gradient: Tensor, position: int) -> tuple[_Shares]:
    return (_Shares({position: gradient}),)


def _broadcasts(shape: tuple[int, ...], wider: tuple[int, ...]) -> bool:
    pairs = zip(reversed(shape), reversed(wider), strict=False)
    return len(shape) <= len(wider) and all(n in (1, m) for n, m in pairs)


class _Call:
    """What the tape keeps of one call."""

    def __init__(
        self, function: type[Function], context: Context, args: tuple[Any, ...], outs: list[Any]
    ) -> None:
        self.function, self.context = function, context
        self.shapes = {i: arg.shape for i, arg in enumerate(args) if context.needs_input_grad[i]}
        self.results = [(t.shape, t.new_empty(0)) if isinstance(t, Tensor) else None for t in outs]

    def _gradients(self, shares: _Shares) -> list[Tensor | None]:
        """A result that was not used has zeros."""
        return [
            _read_only(shares[i]) if i in shares else made and made[1].new_zeros(made[0])
            for i, made in enumerate(self.results)
        ]

    def pull(self, shares: _Shares) -> list[Tensor | None]:
        name, count = f"{self.function.__name__}.backward", len(self.context.needs_input_grad)
        answer = self.function.backward(self.context, *self._gradients(shares))
        answers = answer if isinstance(answer, tuple | list) else (answer,)
        if len(answers) < count or any(extra is not None for extra in answers[count:]):
            raise RuntimeError(f"{name} gave {len(answers)} gradients for {count} arguments")
        for i, shape in self.shapes.items():
            given = answers[i]
            if given is not None and not isinstance(given, Tensor):
                raise TypeError(f"{name} must give tensors or None, not {type(given).__name__}")
            if given is not None and not _broadcasts(shape, given.shape):
                raise RuntimeError(
                    f"{name} gave shape {given.shape} for argument {i}, which has shape {shape}"
                )
        # Copies, since the user may keep what they gave and a leaf's grad is written to.
        return [None if answers[i] is None else answers[i].clone() for i in self.shapes]


def _pull_call(shares: _Shares, call: _Call) -> list[Tensor | None]:
    return call.pull(shares)


class Function:
    """The base of a function with a gradient of your own. Call it through `apply`.

    >>> class Cube(tft.Function):
    ...     @staticmethod
    ...     def forward(ctx, x):
    ...         ctx.save_for_backward(x)
    ...         return x * x * x
    ...     @staticmethod
    ...     def backward(ctx, gradient):
    ...         (x,) = ctx.saved_tensors
    ...         return gradient * 3 * x * x
    >>> x = tft.tensor(2.0).requires_grad_()
    >>> Cube.apply(x).backward()
    >>> x.grad.item()
    12.0
    """

    @staticmethod
    def forward(ctx: Any, *args: Any) -> Any:
        """Give a tensor, or a tuple. Arguments that need gradients come detached and read-only."""
        raise NotImplementedError("a Function must define forward")

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        """From the gradient of each result, give that of each argument, or None for no gradient."""
        raise NotImplementedError("a Function must define backward")

    @classmethod
    def apply(cls, *args: Any) -> Any:
        """Call `forward`, and record the call if an argument needs a gradient."""
        needs = tuple(mode.recording and isinstance(a, Tensor) and a.requires_grad for a in args)
        context = Context(needs)
        parents = [a._current_node() for a, needed in zip(args, needs, strict=True) if needed]
        plain = [_read_only(a) if isinstance(a, Tensor) and a.requires_grad else a for a in args]
        made = cls.forward(context, *plain)
        outs = list(made) if isinstance(made, tuple) else [made]
        if any(isinstance(out, Tensor) and out.requires_grad for out in outs) and mode.recording:
            raise RuntimeError(
                f"{cls.__name__}.forward used a tensor that requires a gradient but is not one of "
                "its arguments; pass it to apply(), or detach() it"
            )
        if not parents:
            return made
        if not any(isinstance(out, Tensor) for out in outs):
            raise TypeError(f"{cls.__name__}.forward must give a tensor, not {type(made).__name__}")

        call = _Call(cls, context, args, outs)
        joint = Node(None, cls.__name__, parents, _pull_call, call, bool(context._snapshots))
        for position, out in enumerate(outs):
            if isinstance(out, Tensor) and out.dtype.kind == "c":
                raise RuntimeError(f"{cls.__name__}: a complex result cannot have a gradient")
            if isinstance(out, Tensor) and out.dtype.kind == "f":
                own = out.clone()  # it may be a view, or something that the context refers to
                node = Node(own._layout, cls.__name__, (joint,), _pull_result, position)
                outs[position] = own._track(node)
        return tuple(outs) if isinstance(made, tuple) else outs[0]
