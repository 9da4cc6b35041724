"""Functions that make tensors, with PyTorch's arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import dtypes
from .._base import Tensor as TensorBase
from .._base import result
from .._capturing import holds
from .._native import memory
from .._native.marshal import as_dtype, as_tuple, default_dtype
from .._ops import creation, data_types, dlpack, random, sampling, variates, views
from .._ops.arguments import MemoryFormat
from .._ops.generators import Generator, next_seed
from .._tensor import Tensor as CoreTensor
from ..autograd._engine import has_no_gaps
from ._missing import missing
from ._promotion import RANKS
from ._tensor import Tensor, as_dialect, as_numbers, own
from ._types import device_name, strided

__all__ = [
    "arange", "as_tensor", "asarray", "complex", "empty", "empty_like", "empty_strided", "eye",
    "from_dlpack", "from_numpy", "frombuffer", "full", "full_like", "hamming_window", "hann_window",
    "linspace", "logspace", "normal", "ones", "ones_like", "polar", "rand", "rand_like", "randint",
    "randint_like", "randn", "randn_like", "randperm", "scalar_tensor", "tensor", "tril_indices",
    "triu_indices", "UntypedStorage", "zeros", "zeros_like", "binomial", "poisson",
]  # fmt: skip


def written_to(out: Any, made: Any) -> Any:
    """What a function with `out=` returns. One of another shape is resized."""
    if isinstance(out, tuple | list):
        pairs = [written_to(*pair) for pair in zip(out, made, strict=True)]
        return type(made)(*pairs) if hasattr(made, "_fields") else tuple(pairs)
    if RANKS[made.dtype.kind] > RANKS[out.dtype.kind]:
        raise RuntimeError(f"out: a result of {made.dtype} does not fit {out.dtype}")
    return (out if out.shape == made.shape else out.resize_(made.shape)).copy_(made)


def _made(
    make: Callable[..., Any], *args: Any, out: Any = None, dtype: Any = None, layout: Any = None,
    device: Any = None, requires_grad: bool = False, pin_memory: bool = False, **options: Any,
) -> Any:  # fmt: skip
    """Takes the options that all factories share. Pinning is a hint."""
    if layout is not None and layout is not strided:
        raise missing(f"the layout {layout!r}")
    if out is not None:
        dtype, device = dtype or out.dtype, device or out.device
    made = own(make(*args, dtype=dtype, device=device_name(device), **options)._handle)
    made = made if out is None else written_to(out, made)
    return made.requires_grad_() if requires_grad else made


def _shape(given: tuple[Any, ...], size: Any) -> Any:
    if bool(given) == (size is not None):
        raise TypeError("give the size once, as a sequence or as separate integers")
    return as_tuple(given[0], given[1:]) if given else size


def _dtypes_in(nest: Any) -> set[Any]:
    if isinstance(nest, list | tuple):
        kinds = set(map(type, nest))
        if kinds <= {bool, int, float}:
            return {default_dtype(0.0) if k is float else as_dtype(k) for k in kinds}
        return set().union(*map(_dtypes_in, nest))
    return {creation.tensor(nest).dtype if not hasattr(nest, "dtype") else as_dtype(nest.dtype)}


def _copied(data: Any, dtype: Any, device: Any) -> Any:
    if isinstance(data, TensorBase):
        return data.detach().to(dtype=dtype, device=device, copy=True)
    if isinstance(data, list | tuple):
        dtype = dtype or data_types.result_type(*(_dtypes_in(data) or [default_dtype(0.0)]))
        data = as_numbers(data)
    return creation.tensor(data, dtype, device)


def tensor(data: Any, **options: Any) -> Any:
    """A copy of the data, as a leaf."""
    return _made(_copied, data, **options)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Any:
    """It shares the memory of an array, and of a tensor the history too, where it can."""
    if isinstance(data, np.ndarray):
        data = from_numpy(data)
    if isinstance(data, TensorBase):
        return as_dialect(data).to(dtype=dtype, device=device)
    return tensor(data, dtype=dtype, device=device)


def asarray(
    obj: Any,
    *,
    dtype: Any = None,
    device: Any = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Any:
    made = as_dialect(creation.asarray(obj, dtype, device=device_name(device), copy=copy))
    return made if requires_grad is None else made.requires_grad_(requires_grad)


def from_numpy(array: Any, /) -> Any:
    if type(array) is np.ndarray and (handle := memory.wrap_plain(array.__array_struct__)):
        return result(handle, Tensor)
    if type(array) is CoreTensor:  # which a compiled function is given in place of an array
        return as_dialect(array)
    return own(creation.from_numpy(array)._handle)


def from_dlpack(source: Any, /, **options: Any) -> Any:
    return own(dlpack.from_dlpack(source, **options)._handle)


def frombuffer(
    buffer: Any, *, dtype: Any, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Any:
    bits = np.frombuffer(buffer, np.uint8, count * dtype.itemsize if count >= 0 else -1, offset)
    return from_numpy(bits).view(dtype).requires_grad_(requires_grad)


class UntypedStorage:
    """Only the way in which the safetensors package maps a file."""

    _bytes: Any

    def __init__(self, *args: Any, **options: Any) -> None:
        raise missing("storages, other than UntypedStorage.from_file")

    @classmethod
    def from_file(cls, filename: str, shared: bool = False, nbytes: int = 0) -> UntypedStorage:
        """Unless it is `shared`, writes do not reach the file."""
        storage = object.__new__(cls)
        storage._bytes = np.memmap(filename, np.uint8, "r+" if shared else "c", shape=nbytes)
        return storage

    def untyped(self) -> UntypedStorage:
        return self

    def __getitem__(self, key: Any) -> Any:
        return self._bytes[key]


def scalar_tensor(value: Any, /, *, dtype: Any = None, **options: Any) -> Any:
    return full((), value, dtype=dtype or default_dtype(0.0), **options)


def empty(*shape: Any, size: Any = None, memory_format: Any = None, **options: Any) -> Any:
    made = _made(creation.empty, _shape(shape, size), **options)
    return made if memory_format is None else made.to(memory_format=memory_format)


def empty_strided(size: Any, stride: Any, **options: Any) -> Any:
    return _made(creation.empty(0).new_empty_strided, size, stride, **options)


def zeros(*shape: Any, size: Any = None, **options: Any) -> Any:
    return _made(creation.zeros, _shape(shape, size), **options)


def ones(*shape: Any, size: Any = None, **options: Any) -> Any:
    return _made(creation.ones, _shape(shape, size), **options)


def _number(value: Any) -> Any:
    return value.item() if isinstance(value, TensorBase | np.generic) else value


def full(size: Any, fill_value: Any, **options: Any) -> Any:
    return _made(creation.full, size, _number(fill_value), **options)


def arange(start: Any = None, end: Any = None, step: Any = 1, **options: Any) -> Any:
    if start is None or end is None:
        start, end = 0, end if start is None else start
    bounds = [_number(each) for each in (start, end, step)]
    is_whole = options.get("dtype") is not None and as_dtype(options["dtype"]) is dtypes.int64
    return _made(creation.arange, *(map(int, bounds) if is_whole else bounds), **options)


def linspace(start: Any, end: Any, steps: int, **options: Any) -> Any:
    return _made(creation.linspace, _number(start), _number(end), steps, **options)


def _of_ramp(
    formula: Callable[[Any], Any], start: float, end: float, steps: int, **options: Any
) -> Any:
    """Computed in float64, and rounded once."""
    values = formula(linspace(start, end, steps, dtype=dtypes.float64))
    return _made(lambda dtype, device: values.to(device, dtype or default_dtype(0.0)), **options)


def logspace(start: float, end: float, steps: int, base: float = 10.0, **options: Any) -> Any:
    return _of_ramp(lambda exponents: float(base) ** exponents, start, end, steps, **options)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **options: Any,
) -> Any:
    def window(angles: Any) -> Any:
        return (alpha - beta * angles.cos() if window_length > 1 else angles * 0 + 1)[
            :window_length
        ]

    return _of_ramp(window, 0, 2 * math.pi, window_length + periodic, **options)


def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Any:
    return hamming_window(window_length, periodic, 0.5, 0.5, **options)


def eye(n: int, m: int | None = None, **options: Any) -> Any:
    return _made(creation.eye, n, m, **options)


def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = dtypes.int64, device: Any = None
) -> Any:
    return ones(row, col, dtype=bool, device=device).tril(offset).nonzero().T.contiguous().to(dtype)


def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = dtypes.int64, device: Any = None
) -> Any:
    return ones(row, col, dtype=bool, device=device).triu(offset).nonzero().T.contiguous().to(dtype)


def complex(real: Tensor, imag: Tensor) -> Any:
    dtype = dtypes.complex128 if real.dtype == dtypes.float64 else dtypes.complex64
    made = real.new_empty(views.broadcast_shapes(real.shape, imag.shape), dtype=dtype)
    made.real, made.imag = real, imag
    return made


def polar(abs: Any, angle: Any) -> Any:
    return complex(abs * angle.cos(), abs * angle.sin())


# ---- Random ----


def rand(*shape: Any, size: Any = None, generator: Generator | None = None, **options: Any) -> Any:
    return _made(random.rand, _shape(shape, size), seed=next_seed(generator), **options)


def randn(*shape: Any, size: Any = None, generator: Generator | None = None, **options: Any) -> Any:
    return _made(random.randn, _shape(shape, size), seed=next_seed(generator), **options)


def randint(
    low: Any = None,
    high: Any = None,
    size: Any = None,
    *,
    generator: Generator | None = None,
    **options: Any,
) -> Any:
    return _made(sampling.randint, low, high, size, seed=next_seed(generator), **options)


def randperm(n: int, *, generator: Generator | None = None, **options: Any) -> Any:
    return _made(sampling.randperm, n, seed=next_seed(generator), **options)


def normal(
    mean: Any = 0.0,
    std: Any = 1.0,
    size: Any = None,
    *,
    out: Any = None,
    requires_grad: bool = False,
    **options: Any,
) -> Any:
    given = [each for each in (mean, std) if isinstance(each, TensorBase)]
    complaint = "normal: std must not be negative"
    if not (holds(std >= 0, complaint) if isinstance(std, TensorBase) else std >= 0):
        raise ValueError(complaint)
    if given:
        size = views.broadcast_shapes(*(each.shape for each in given))
        options |= {"dtype": given[0].dtype, "device": given[0].device}
    made = (randn(size, **options) * std + mean).detach().requires_grad_(requires_grad)
    return made if out is None else written_to(out, made)


def poisson(input: TensorBase, generator: Generator | None = None) -> Any:
    return variates.poisson(input, next_seed(generator), input.dtype)


def binomial(count: TensorBase, prob: TensorBase, generator: Generator | None = None) -> Any:
    return variates.binomial(count, prob, next_seed(generator), count.dtype)


# ---- Like another ----


def _like(
    make: Callable[..., Any], x: Tensor, *, dtype: Any = None, device: Any = None,
    requires_grad: bool = False, memory_format: MemoryFormat = MemoryFormat.preserve_format,
    **options: Any,
) -> Any:  # fmt: skip
    layout = x._layout
    made = make(
        size=layout.shape,
        dtype=dtype or layout.dtype,
        device=x.device if device is None else device,
        **options,
    )
    if memory_format is not MemoryFormat.preserve_format:
        made = made.contiguous(memory_format)
    elif not layout.is_row_major and has_no_gaps(layout) and 0 not in layout.strides:
        made = made.new_empty_strided(layout.shape, layout.strides).copy_(made)
    made = result(made._handle, x if isinstance(x, Tensor) else Tensor)
    return made.requires_grad_() if requires_grad else made


def empty_like(input: Tensor, **options: Any) -> Any:
    return _like(empty, input, **options)


def zeros_like(input: Tensor, **options: Any) -> Any:
    return _like(zeros, input, **options)


def ones_like(input: Tensor, **options: Any) -> Any:
    return _like(ones, input, **options)


def full_like(input: Tensor, fill_value: Any, **options: Any) -> Any:
    return _like(full, input, fill_value=fill_value, **options)


def rand_like(input: Tensor, **options: Any) -> Any:
    return _like(rand, input, **options)


def randn_like(input: Tensor, **options: Any) -> Any:
    return _like(randn, input, **options)


def randint_like(
    input: Tensor, low: int | None = None, high: int | None = None, **options: Any
) -> Any:
    return _like(randint, input, low=low, high=high, **options)
