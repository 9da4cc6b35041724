"""Registers tensors with the libraries that keep a list of the array types they know."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from .._base import Tensor
from .._ops import joining, reductions
from .._ops.creation import arange, from_numpy
from .after_import import after_import


def _add_chunk_type(dask_array: ModuleType) -> None:
    """Without it, Dask refuses `dask_array + tensor`."""
    dask_array.register_chunk_type(Tensor)


def _add_size(dask_sizeof: ModuleType) -> None:
    """Workers spill to disk by this measure. A broadcast element counts once."""

    def size(tensor: Tensor) -> int:
        return tensor[tuple(slice(None if step else 1) for step in tensor.strides)].nbytes

    dask_sizeof.sizeof.register(Tensor, size)


class _EinopsMethods:
    """Those that einops leaves to a back end, or whose defaults would not serve both dialects."""

    framework_name = "tftensor"

    def is_appropriate_type(self, tensor: object) -> bool:
        return isinstance(tensor, Tensor)

    def is_float_type(self, x: Tensor) -> bool:
        return x.dtype.kind == "f"

    def from_numpy(self, x: Any) -> Tensor:
        return from_numpy(x)

    def to_numpy(self, x: Tensor) -> Any:
        return x.numpy()

    def arange(self, start: int, stop: int) -> Tensor:
        return arange(start, stop)

    def add_axis(self, x: Tensor, new_position: int) -> Tensor:
        return x.unsqueeze(new_position)

    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return x.permute(axes)

    def reduce(self, x: Tensor, operation: str, axes: Sequence[int]) -> Any:
        return getattr(reductions, operation)(x, axes)

    def tile(self, x: Tensor, repeats: Sequence[int]) -> Tensor:
        return x.tile(repeats)

    def stack_on_zeroth_dimension(self, tensors: Sequence[Tensor]) -> Tensor:
        return joining.stack(tensors)

    def concat(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        return joining.concat(tensors, axis)

    def einsum(self, pattern: str, *operands: Any) -> Any:
        from .._ops.einstein import einsum  # which loads on first use

        return einsum(pattern, *operands)


def _add_einops_backend(backends: ModuleType) -> None:
    """einops searches the subclasses of its base class, and those are held only weakly."""
    name = "TftensorBackend"
    setattr(backends, name, type(name, (_EinopsMethods, backends.AbstractBackend), {}))


after_import({
    "dask.array": _add_chunk_type,
    "dask.sizeof": _add_size,
    "einops._backends": _add_einops_backend,
})  # fmt: skip
