"""The registry of gradient rules, and what rules share.

A rule gives one function for each operand, under the name of that operand's parameter. The first is
always x, and the operands of an element-wise operation are x, y, z and w. None in the place of a
function says that the result does not depend on that operand's values.

A function's first parameter is the result's gradient. The names of the others say what the tape
must save for it, and nothing else is kept alive:

- an argument of the operation. An operand comes as a tensor, or as a Python number if it was one;
- `out`, the result;
- `x_shape` or `x_strides`, and the same for another operand, without its elements.

What it returns may still be broadcast, promoted or on the result's device; the tape undoes that. It
must not be, or be a view of, a saved tensor, and the function must not write to its arguments.
"""

from typing import Any

from .._native.marshal import spread
from .._tensor.recording import RULES, Partial, Rule
from .._tensor.tensor import Tensor

Shape = tuple[int, ...]


def rule(*names: str, **partials: Partial | None) -> None:
    for name in names:
        RULES[name] = Rule(partials, takes_sequence=False)


def sequence_rule(name: str, x: Partial) -> None:
    """For an operation on a sequence of tensors. `x_shape` is a list, and so is the answer."""
    RULES[name] = Rule({"x": x}, takes_sequence=True)


def same(g: Tensor) -> Tensor:
    return g


def zero(g: Tensor) -> Tensor:
    return g.new_zeros(g.shape)


def like(g: Tensor, operand: Any) -> Tensor:
    """An operand in the gradient's dtype, where a function of it alone would use another."""
    if isinstance(operand, Tensor):
        return operand.to(dtype=g.dtype, device=g.device)
    return g.new_full((), operand)


def axes_of(given: Any, rank: int) -> list[int]:
    """Counted from 0; None means all."""
    if given is None or rank == 0:
        return list(range(rank))
    return [int(axis) % rank for axis in spread(given)]


def along(axis: Any, rank: int, part: Any) -> tuple[Any, ...]:
    """The index that applies `part` to one axis."""
    return (*[slice(None)] * (int(axis) % rank), part)
