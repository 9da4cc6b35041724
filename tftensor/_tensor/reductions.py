"""Methods that fold axes away, or normalise along them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, SupportsIndex, cast, overload

from .._native import calls
from .._native.calls import fast_reduce, reduction_request
from .._native.marshal import DtypeLike, ShapeLike, as_dtype, as_shape, c_axes, c_axis, c_flag
from . import base
from .base import NeedsGradient, TensorBase, result
from .importing import Operand, beside, share
from .naming import named
from .options import either
from .recording import differentiable, record

if TYPE_CHECKING:
    from .tensor import Tensor

    class BoundReduction(Protocol):
        def __call__(
            self,
            dim: ShapeLike | None = None,
            keepdims: bool = False,
            *,
            axis: ShapeLike | None = None,
            keepdim: bool = False,
            dtype: DtypeLike | None = None,
        ) -> Tensor: ...

    class Reduction(Protocol):
        """A function that is a method too."""

        def __call__(
            self,
            x: Operand,
            /,
            dim: ShapeLike | None = None,
            keepdims: bool = False,
            *,
            axis: ShapeLike | None = None,
            keepdim: bool = False,
            dtype: DtypeLike | None = None,
        ) -> Tensor: ...

        @overload
        def __get__(self, instance: None, owner: type, /) -> Reduction: ...
        @overload
        def __get__(self, instance: object, owner: type, /) -> BoundReduction: ...


_ARGUMENTS = """

    `dim` (or `axis`) is one axis, several, or None for all. `keepdims` (or `keepdim`) keeps them at
    size 1.
    """


def _refuse_out(name: str, out: None) -> None:
    """NumPy's functions pass `out=None` to a method of the same name."""
    if out is not None:
        raise TypeError(f"{name}: out= is not supported; use copy_ on the result")


def _reduction(name: str, summary: str, example: str = "") -> Reduction:
    whole, typed = reduction_request(name, 0, -1, None), calls.typed_reductions.get(name)
    of_two = {"max": "maximum", "min": "minimum"}.get(name)

    def reduce(
        x: Operand,
        /,
        dim: ShapeLike | None = None,
        keepdims: bool = False,
        *,
        axis: ShapeLike | None = None,
        keepdim: bool = False,
        dtype: DtypeLike | None = None,
        out: None = None,
    ) -> Tensor:
        try:
            is_tensor = type(x) is base.result_class or isinstance(x, TensorBase)
            handle = x._handle if is_tensor else share(x)  # type: ignore[union-attr]
        except NeedsGradient:
            if not isinstance(x, TensorBase):
                raise
            handle = None
        if handle is None:
            arguments = x, either(dim, axis), keepdims or keepdim
            return cast("Tensor", record(name, reduce, arguments, {"dtype": dtype, "out": out}))
        keep = 0 if keepdims is keepdim is False else c_flag(keepdims or keepdim, "keepdims")
        if dtype is None and out is None:
            if dim is None and axis is None and not keep:
                return result(fast_reduce(handle, whole))
            if of_two and isinstance(dim, TensorBase):  # PyTorch would compare the two
                raise TypeError(f"{name}: a tensor is no axis; for two operands, use {of_two}")
            return result(
                fast_reduce(handle, reduction_request(name, keep, *c_axes(either(dim, axis))))
            )
        _refuse_out(name, out)
        if typed is None or dtype is None:
            raise TypeError(f"{name} takes no dtype")
        return result(typed(handle, *c_axes(either(dim, axis)), keep, as_dtype(dtype).c_api_value))

    doc = summary + _ARGUMENTS + example.replace("\n", "\n    ")
    return cast("Reduction", named(reduce, name, doc))


class ReductionMethods(TensorBase):
    __slots__ = ()

    sum = _reduction(
        "sum",
        "The sum, pairwise along every axis. Integers give int64 or uint64 unless `dtype` says.",
        "\n>>> tft.arange(6).reshape(2, 3).sum(0).tolist()\n[3, 5, 7]",
    )
    prod = _reduction("prod", "The product. Integers give int64 or uint64 unless `dtype` says.")
    mean = _reduction("mean", "The mean. Integers give float32 unless `dtype` says.")
    max = _reduction("max", "The largest value, or NaN if there is one.")
    min = _reduction("min", "The smallest value, or NaN if there is one.")
    argmax = _reduction(
        "argmax",
        "The int64 position of the first NaN, or else of the first largest value.",
        "\n>>> tft.tensor([[1, 9, 9], [7, 0, 2]]).argmax(1).tolist()\n[1, 0]",
    )
    argmin = _reduction(
        "argmin", "The int64 position of the first NaN, or else of the first smallest value."
    )
    any = _reduction("any", "Whether any element is other than zero.")
    all = _reduction("all", "Whether every element is other than zero.")
    logsumexp = _reduction("logsumexp", "log(sum(exp(x))), without overflow.")

    def _spread(
        self,
        name: str,
        axes: ShapeLike | None,
        keep: bool,
        correction: float | None,
        ddof: float | None,
        dtype: DtypeLike | None,
        out: None,
    ) -> Tensor:
        _refuse_out(name, out)
        if correction is not None and ddof is not None:
            raise TypeError(f"{name}: give correction or ddof, not both")
        source = (
            self._handle if dtype is None else calls.cast(self._handle, as_dtype(dtype).c_api_value)
        )
        options = c_flag(keep, "keepdims"), float(correction or ddof or 0)
        return result(calls.spreads[name](source, *c_axes(axes), *options))

    def var(
        self,
        dim: ShapeLike | None = None,
        keepdims: bool = False,
        *,
        axis: ShapeLike | None = None,
        keepdim: bool = False,
        correction: float | None = None,
        ddof: float | None = None,
        dtype: DtypeLike | None = None,
        out: None = None,
    ) -> Tensor:
        """The variance. The divisor is the count less `correction` (or `ddof`), by default 0.

        >>> tft.tensor([1.0, 3.0]).var().item(), tft.tensor([1.0, 3.0]).var(correction=1).item()
        (1.0, 2.0)
        """
        return self._spread(
            "var", either(dim, axis), keepdims or keepdim, correction, ddof, dtype, out
        )

    def std(
        self,
        dim: ShapeLike | None = None,
        keepdims: bool = False,
        *,
        axis: ShapeLike | None = None,
        keepdim: bool = False,
        correction: float | None = None,
        ddof: float | None = None,
        dtype: DtypeLike | None = None,
        out: None = None,
    ) -> Tensor:
        """The square root of `var`."""
        return self._spread(
            "std", either(dim, axis), keepdims or keepdim, correction, ddof, dtype, out
        )

    def softmax(
        self, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None
    ) -> Tensor:
        """exp(x) / sum(exp(x)) along one axis, by default the last, without overflow.

        >>> tft.tensor([1000.0, 1000.0]).softmax(0).tolist()
        [0.5, 0.5]
        """
        return result(calls.softmax(self._handle, _one_axis(dim, axis)))

    def log_softmax(
        self, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None
    ) -> Tensor:
        """The logarithm of `softmax`, without overflow or underflow."""
        return result(calls.log_softmax(self._handle, _one_axis(dim, axis)))

    @differentiable("layer_norm")
    def layer_norm(
        self,
        normalized_shape: ShapeLike,
        weight: Operand | None = None,
        bias: Operand | None = None,
        eps: float = 1e-5,
    ) -> Tensor:
        """(x - mean) / sqrt(var + eps) * weight + bias over the last axes, which have that shape.

        >>> tft.tensor([[1.0, 3.0]]).layer_norm(2, eps=0).tolist()
        [[-1.0, 1.0]]
        """
        dims = as_shape(normalized_shape)
        parameters = [
            None if given is None else share(beside(given, [self])) for given in (weight, bias)
        ]
        return result(
            calls.layer_norm(self._handle, len(dims), dims.c_array, *parameters, float(eps))
        )


def _one_axis(dim: SupportsIndex | None, axis: SupportsIndex | None) -> int:
    chosen = either(dim, axis)
    return -1 if chosen is None else c_axis(chosen)
