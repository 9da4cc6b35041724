"""What operations take in the place of a tensor, and how that becomes one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .. import dtypes
from .._base import Tensor, is_half, result
from .._native import standard
from .._native.handle import Handle
from .._native.marshal import DOUBLES, Number, default_dtype
from ..autograd._primitive import is_recorded
from .importing import share
from .parsing import NESTS, NUMBERS, is_python_data, unrounded

Operand: TypeAlias = Tensor | Number | np.ndarray[Any, Any] | np.generic | Sequence[Any]
T = TypeVar("T", bound=Tensor)

_ARRAYS = (Tensor, np.ndarray, np.generic)
ARRAY_LIKES = (*_ARRAYS, *NESTS)


def as_tensor(value: Any, *others: Any) -> Tensor:
    """For an operand beside those others. It takes their dialect, and shares its memory."""
    if isinstance(value, Tensor):
        return value
    return result(share(beside(value, others)), first_tensor(*others))


def first_tensor(*operands: Any) -> Tensor | type[Tensor]:
    """Whose dialect a result takes."""
    return next((operand for operand in operands if isinstance(operand, Tensor)), Tensor)


def as_tensors(*operands: Any) -> list[Tensor]:
    """For an operation whose operands promote to one dtype."""
    deciding = {x.dtype: x for x in reversed(operands) if isinstance(x, _ARRAYS)}.values()
    return [as_tensor(operand, *deciding) for operand in operands]


def beside(data: Any, operands: Iterable[Any]) -> Any:
    """The data, `unrounded` if one of the operands makes the result double precision anyway."""
    if is_python_data(data) and any(
        isinstance(x, _ARRAYS) and x.dtype in DOUBLES for x in operands
    ):
        return unrounded(data)
    return data


def unrounded_beside(values: Operand, source: Tensor) -> Tensor:
    """For parameters such as weights or edges: with all their digits, on the source's device."""
    if isinstance(values, Tensor):
        return values
    made = result(share(unrounded(values) if is_python_data(values) else values), source)
    return made.to(source.device) if source._layout.device else made


def as_indices(values: Operand, source: Tensor) -> Tensor:
    """Positions or counts, on the source's device. An empty list counts as one of ints."""
    if isinstance(values, Tensor):
        return values
    indices = result(share(values), source)
    if indices.numel() and source._layout.device == indices._layout.device:
        return indices
    dtype = dtypes.int64 if indices.numel() == 0 and is_python_data(values) else None
    return indices.to(dtype=dtype, device=source.device)


def require_tensor(name: str, value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(f"{name}: needs a tensor, not {type(value).__name__}")
    return value


def shape_of(name: str, value: Any) -> tuple[int, ...]:
    if not hasattr(value, "shape"):
        raise TypeError(f"{name}: needs a tensor, not {type(value).__name__}")
    return tuple(value.shape)


def constant(name: str, x: Tensor) -> Handle:
    """The handle, for an operation that is no primitive and so would drop a gradient."""
    if is_recorded(x):
        raise RuntimeError(
            f"{name} cannot pass a gradient on, but was given a tensor that requires one; "
            "detach() that first, or work under tftensor.no_grad()"
        )
    return x._handle


def as_number(value: Any, meaning: str) -> Number:
    """A Python number, also from a NumPy scalar or anything of rank 0."""
    if type(value) is float or type(value) is int:
        return value
    if isinstance(value, Tensor) and value.ndim == 0:
        constant(meaning.partition(":")[0], value)
    is_scalar = isinstance(value, _ARRAYS) and value.ndim == 0
    number = value.item() if is_scalar else value
    if not isinstance(number, NUMBERS):
        raise TypeError(f"{meaning} must be a number, not {type(value).__name__}")
    return number


def as_real(value: Any, name: str, option: str) -> float:
    """For an option such as eps, through which no gradient flows."""
    if isinstance(value, Tensor) and is_recorded(value):
        raise RuntimeError(f"{name} has no gradient by {option}, which requires one; detach() that")
    return float(value)


def widened(x: Tensor) -> Tensor:
    """In the dtype that it is computed in: the default for integers, and float32 for halves."""
    return x.astype(default_dtype(0.0)) if x.dtype.kind in "biu" else half_as_float32(x)


def half_as_float32(x: Tensor) -> Tensor:
    return x.astype(dtypes.float32) if is_half(x.dtype) else x


def narrowed(values: Tensor, source: Tensor, *others: Tensor) -> Tensor:
    """A result that was computed from widened operands, in the precision that those promote to."""
    dtype = source.dtype
    for other in others:
        dtype = standard.promote_types(dtype, other.dtype)
    return values.astype(dtype, copy=False) if is_half(dtype) else values


def like_gradient(g: Tensor, operand: Any) -> Tensor:
    """For a rule: an operand in the gradient's dtype, where a function of it alone would differ."""
    if isinstance(operand, Tensor):
        return operand.to(dtype=g.dtype, device=g.device)
    return g.new_full((), operand)
