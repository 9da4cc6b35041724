"""PyTorch's methods that read or write as an index does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

from .. import dtypes
from .._base import Tensor
from ..errors import ShapeError
from .arguments import along, resolve_axis
from .indexing import add_at, get_item, set_item
from .operands import Operand, T, as_indices
from .views import broadcast_arrays


def _mask_for(name: str, x: Tensor, mask: Operand) -> Tensor:
    chosen = as_indices(mask, x)
    if chosen.dtype != dtypes.bool:
        raise TypeError(f"{name}: the mask must be bool, not {chosen.dtype}")
    return chosen


def select(x: Tensor, /, dim: SupportsIndex, index: SupportsIndex) -> Tensor:
    """A view of one position of an axis, without that axis."""
    return get_item(x, along(resolve_axis("select", dim, x.ndim), index.__index__()))


def masked_select(x: Tensor, /, mask: Operand) -> Tensor:
    """A vector of the elements where the mask holds, after broadcasting."""
    values, chosen = broadcast_arrays(x, _mask_for("masked_select", x, mask))
    return get_item(values, chosen)


def masked_scatter_(x: T, /, mask: Operand, source: Tensor) -> T:
    """Write the source's first elements, in turn, where the mask holds. Returns this tensor."""
    chosen = _mask_for("masked_scatter", x, mask).expand(x.shape)
    count = int(chosen.sum())
    if count > source.numel():
        raise ShapeError(f"masked_scatter: {source.numel()} values do not fill {count} places")
    set_item(x, chosen, source.flatten()[:count])
    return x


def masked_scatter(x: Tensor, /, mask: Operand, source: Tensor) -> Tensor:
    """`masked_scatter_` into a copy."""
    values, chosen = broadcast_arrays(x, _mask_for("masked_scatter", x, mask))
    return masked_scatter_(values.clone(), chosen, source)


def index_fill_(x: T, /, dim: SupportsIndex, index: Operand, value: Any) -> T:
    """Set those positions of one axis to the value, and return this tensor."""
    set_item(x, along(resolve_axis("index_fill", dim, x.ndim), as_indices(index, x)), value)
    return x


def index_fill(x: Tensor, /, dim: SupportsIndex, index: Operand, value: Any) -> Tensor:
    """`index_fill_` into a copy."""
    return index_fill_(x.clone(), dim, index, value)


def index_put_(x: T, /, indices: Sequence[Any], values: Operand, accumulate: bool = False) -> T:
    """`x[indices] = values`, or with `accumulate` add each in turn. Returns this tensor."""
    key = tuple(slice(None) if index is None else index for index in indices)
    (add_at if accumulate else set_item)(x, key, values)
    return x


def index_put(
    x: Tensor, /, indices: Sequence[Any], values: Operand, accumulate: bool = False
) -> Tensor:
    """`index_put_` into a copy."""
    return index_put_(x.clone(), indices, values, accumulate)
