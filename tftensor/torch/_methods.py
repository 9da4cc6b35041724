"""The other methods that differ from tftensor's, or that only spell something another way."""

from __future__ import annotations

import importlib
import math
from collections.abc import Sequence
from typing import Any

from .. import dtypes
from .._base import Tensor
from .._native import storage
from .._native.marshal import as_dtype, as_tuple
from .._ops import (
    arithmetic,
    contractions,
    conversion,
    copies,
    data_types,
    formulas,
    joining,
    rearranging,
    sampling,
    ternary,
    unary,
    views,
)
from .._ops.arguments import MemoryFormat, along, either, resolve_axis
from .._ops.generators import Generator, next_seed
from .._ops.operands import half_as_float32, narrowed, widened
from .._ops.reinterpreting import bits_as, restrided
from ._missing import missing
from ._promotion import weakened
from ._types import device_name


def _late(family: str) -> Any:
    """One of the modules with NumPy's names, which load on first use."""
    return importlib.import_module(f"tftensor._ops.numpy_{family}")


# ---- Element-wise ----


def float_power(x: Tensor, /, exponent: Any) -> Any:
    return _late("math").float_power(x, exponent)


def isreal(x: Tensor, /) -> Any:
    return _late("math").isreal(x)


def div(x: Any, /, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    x, other = weakened(x, other)
    if rounding_mode is None:
        return arithmetic.div(x, other)
    if rounding_mode not in ("floor", "trunc"):
        raise ValueError(f"div: rounding_mode is None, 'floor' or 'trunc', not {rounding_mode!r}")
    floor = arithmetic.floor_divide(x, other)
    if rounding_mode == "floor":
        return floor
    if floor.dtype.kind == "f":
        return arithmetic.div(x, other).trunc()
    return floor + ((floor < 0) & (floor * other != x))  # type: ignore[no-any-return]


def round(x: Tensor, /, *, decimals: int = 0) -> Tensor:
    return unary.round(x, decimals)


def sign(x: Tensor, /) -> Tensor:
    """NaN has the sign 0."""
    return (
        x.clone()
        if x.dtype.kind == "b"
        else unary.sign(x.nan_to_num() if x.dtype.kind == "f" else x)
    )


def clamp_min(x: Tensor, /, min: Any) -> Tensor:
    return x.clamp(min)


def clamp_max(x: Tensor, /, max: Any) -> Tensor:
    return x.clamp(None, max)


def fmax(x: Tensor, /, other: Tensor) -> Tensor:
    return x.where((x >= other) | other.isnan(), other)


def fmin(x: Tensor, /, other: Tensor) -> Tensor:
    return x.where((x <= other) | other.isnan(), other)


def fmod(x: Tensor, /, other: Any) -> Tensor:
    x, other = weakened(x, other)
    return formulas.fmod(x.astype(data_types.result_type(x, other), copy=False), other)


def xlogy(x: Tensor, /, other: Any) -> Tensor:
    return formulas.xlogy(*weakened(x, other))


def heaviside(x: Tensor, /, values: Tensor) -> Tensor:
    return values.where(x == 0, (x > 0).astype(x.dtype))


def deg2rad(x: Tensor, /) -> Tensor:
    return x * (math.pi / 180)


def rad2deg(x: Tensor, /) -> Tensor:
    return x * (180 / math.pi)


def isposinf(x: Tensor, /) -> Tensor:
    return x == math.inf


def isneginf(x: Tensor, /) -> Tensor:
    return x == -math.inf


def angle(x: Tensor, /) -> Tensor:
    if x.dtype.kind == "c":
        return x.imag.atan2(x.real)
    return narrowed(widened(x).where(x.isnan(), widened(x).new_tensor(math.pi) * (x < 0)), x)


def square(x: Tensor, /) -> Tensor:
    return unary.square(x.long() if x._layout.dtype is dtypes.bool else x)


def equal(x: Tensor, /, other: Tensor) -> bool:
    """Whether the shapes and all elements are equal."""
    return x.shape == other.shape and bool((x == other).all())


def where(x: Any, /, condition: Tensor, other: Any) -> Tensor:
    mask = condition if condition._layout.dtype is dtypes.bool else condition.bool()
    x, other = weakened(x, other)
    return ternary.where(mask, x, other)


# ---- Products ----


def baddbmm(
    x: Tensor, /, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    product = half_as_float32(batch1).bmm(half_as_float32(batch2))
    product = product if alpha == 1 else product * alpha
    return narrowed(product if beta == 0 else product.add(half_as_float32(x), alpha=beta), batch1)


def vdot(x: Tensor, /, other: Tensor) -> Tensor:
    return x.conj().dot(other)


def renorm(x: Tensor, /, p: float, dim: int, maxnorm: float) -> Tensor:
    sizes = x.norm(p, [axis for axis in range(x.ndim) if axis != dim % x.ndim], True)
    return x * (maxnorm / (sizes + 1e-7)).where(sizes > maxnorm, 1.0)


def inner(x: Tensor, /, other: Tensor) -> Tensor:
    return contractions.tensordot(x, other, ([-1], [-1])) if x.ndim and other.ndim else x * other


def kron(x: Tensor, /, other: Tensor) -> Tensor:
    return _late("products").kron(x, other)  # type: ignore[no-any-return]


def dist(x: Tensor, /, other: Tensor, p: float = 2) -> Tensor:
    return (x - other).norm(p)


def cov(x: Tensor, /, *, correction: int = 1, fweights: Any = None, aweights: Any = None) -> Any:
    return _late("products").cov(x, ddof=correction, fweights=fweights, aweights=aweights)


def corrcoef(x: Tensor, /) -> Any:
    return _late("products").corrcoef(x)


# ---- Shapes ----


def view(x: Tensor, /, *shape: Any, size: Any = None, dtype: Any = None) -> Tensor:
    if shape and isinstance(shape[0], dtypes.Dtype):
        (dtype,) = shape
    if dtype is not None:
        return views.view(x, x.shape) if dtype == x.dtype else bits_as(x, as_dtype(dtype))
    return views.view(x, *shape) if size is None else views.view(x, size)


def transpose(x: Tensor, /, dim0: int, dim1: int) -> Tensor:
    return views.transpose(x, dim0, dim1)


def swapaxes(x: Tensor, /, axis0: int, axis1: int) -> Tensor:
    return views.transpose(x, axis0, axis1)


def adjoint(x: Tensor, /) -> Tensor:
    return x.mT.conj() if x.dtype.kind == "c" else x.mT


def resolve_conj(x: Tensor, /) -> Tensor:
    """No conjugate is left unresolved here."""
    return x


def stft(x: Tensor, /, *args: Any, **options: Any) -> Tensor:
    from .._ops import short_time

    return short_time.stft(x, *args, **options)


def istft(x: Tensor, /, *args: Any, **options: Any) -> Tensor:
    from .._ops import short_time

    return short_time.istft(x, *args, **options)


def broadcast_to(x: Tensor, /, size: Any) -> Tensor:
    return views.expand(x, size)


def flip(x: Tensor, /, *axes: Any, dims: Any = None) -> Tensor:
    """A copy."""
    return views.flip(x, as_tuple(axes[0], axes[1:]) if dims is None else dims).clone()


def fliplr(x: Tensor, /) -> Tensor:
    return flip(x, 1)


def flipud(x: Tensor, /) -> Tensor:
    return flip(x, 0)


def rot90(x: Tensor, /, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    turned = flip(x, [(), dims[1:], dims, dims[:1]][k % 4])
    return transpose(turned, *dims) if k % 2 else turned


def tensor_split(x: Tensor, /, indices_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    axis = resolve_axis("tensor_split", dim, x.ndim)
    cuts = (
        indices_or_sections.tolist()
        if isinstance(indices_or_sections, Tensor)
        else indices_or_sections
    )
    if not isinstance(cuts, Sequence):
        each, extra = divmod(x.shape[axis], cuts)
        cuts = [each * i + min(i, extra) for i in range(1, cuts)]
    return tuple(
        x[along(axis, slice(*ends))] for ends in zip([0, *cuts], [*cuts, None], strict=True)
    )


def hsplit(x: Tensor, /, indices_or_sections: Any) -> tuple[Tensor, ...]:
    return tensor_split(x, indices_or_sections, int(x.ndim > 1))


def vsplit(x: Tensor, /, indices_or_sections: Any) -> tuple[Tensor, ...]:
    return tensor_split(x, indices_or_sections, 0)


def dsplit(x: Tensor, /, indices_or_sections: Any) -> tuple[Tensor, ...]:
    return tensor_split(x, indices_or_sections, 2)


def put_(x: Tensor, /, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return x.copy_(put(x, index, source, accumulate))


def put(x: Tensor, /, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put((index.flatten(),), source.flatten(), accumulate).reshape(x.shape)


def split_with_sizes(x: Tensor, /, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    return x.split(split_sizes, dim)


def as_strided(x: Tensor, /, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    start = 0 if storage_offset is None else storage_offset - storage.offset(x._handle)
    return restrided(x, size, stride, start)


def repeat_interleave(
    x: Tensor, /, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None,
    axis: int | None = None,
) -> Tensor:  # fmt: skip
    """`output_size` is a hint. Without `repeats`, it repeats each position by x."""
    if repeats is None:
        x, repeats = x.new_ones(x.shape).cumsum(0).astype(x.dtype) - 1, x
    return rearranging.repeat(x, repeats, either(dim, axis))


def diagflat(x: Tensor, /, offset: int = 0) -> Tensor:
    return x.flatten().diag(offset)


def msort(x: Tensor, /) -> Tensor:
    return x.sort(0).values


def argwhere(x: Tensor, /) -> Tensor:
    return x.nonzero()


def resize_(x: Tensor, /, *size: Any) -> Tensor:
    """It keeps its first elements. Any further ones are not set."""
    shape = as_tuple(size[0], size[1:])
    if x.requires_grad or not x.is_contiguous():
        raise missing("resize_ of a tensor that requires a gradient or is not contiguous")
    count, flat = math.prod(shape), x.flatten()
    if count > len(flat):
        flat = joining.concat([flat, x.new_empty(count - len(flat))])
    return x._adopt(flat[:count].reshape(shape)._handle)


def resize_as_(x: Tensor, /, the_template: Tensor) -> Tensor:
    return resize_(x, the_template.shape)


# ---- Copies ----


def to(
    x: Tensor, /, *targets: Any, dtype: Any = None, device: Any = None, non_blocking: bool = False,
    copy: bool = False, memory_format: MemoryFormat | None = None, other: Tensor | None = None,
) -> Tensor:  # fmt: skip
    flags = [target for target in targets if isinstance(target, bool)]
    for target in (*targets[: len(targets) - len(flags)], other):
        if isinstance(target, Tensor):
            dtype, device = target.dtype, target.device
        elif isinstance(target, str | int):
            device = target
        elif target is not None:
            dtype = target
    own = x._layout.dtype
    wanted = own if dtype is None else as_dtype(dtype)
    if own.kind == "c" and wanted.kind in "iuf":
        x, copy = x.real, True
    if own.kind == "f" and wanted.kind in "iu" and wanted.itemsize < 4:
        x = x.astype(
            dtypes.int64
        )  # through which what is out of range wraps, and does not saturate
    made = copies.astype(x, wanted, copy=copy or flags[1:] == [True], device=device_name(device))
    if memory_format in (None, MemoryFormat.preserve_format):
        return made
    return made.contiguous(memory_format)


def cuda(x: Tensor, /, device: Any = None, non_blocking: bool = False) -> Tensor:
    return x if device is None and x.is_cuda else to(x, "cuda" if device is None else device)


def byte(x: Tensor, /) -> Tensor:
    return to(x, dtypes.uint8)


def char(x: Tensor, /) -> Tensor:
    return to(x, dtypes.int8)


def short(x: Tensor, /) -> Tensor:
    return to(x, dtypes.int16)


def cfloat(x: Tensor, /) -> Tensor:
    return to(x, dtypes.complex64)


def cdouble(x: Tensor, /) -> Tensor:
    return to(x, dtypes.complex128)


def numpy(x: Tensor, /, *, force: bool = False) -> Any:
    return conversion.numpy(x.detach().cpu() if force else x)


# ---- Random draws ----


def bernoulli(
    x: Tensor, /, p: float | None = None, *, generator: Generator | None = None
) -> Tensor:
    return sampling.bernoulli(x, p, seed=next_seed(generator))


def bernoulli_(x: Tensor, /, p: Any = 0.5, *, generator: Generator | None = None) -> Tensor:
    return sampling.bernoulli_(x, p, seed=next_seed(generator))


def log_normal_(
    x: Tensor, /, mean: float = 1, std: float = 2, *, generator: Generator | None = None
) -> Tensor:
    return x.normal_(mean, std, generator=generator).exp_()


def multinomial(
    x: Tensor, /, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    return sampling.multinomial(x, num_samples, replacement, seed=next_seed(generator))
