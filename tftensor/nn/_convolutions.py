"""Convolutions as modules."""

from collections.abc import Sequence
from typing import ClassVar

from .._native.images import sizes_for
from .._native.marshal import DtypeLike, ShapeLike
from .._ops.convolution import same_padding, transposed_lengths
from .._ops.layers import on_device_of
from .._ops.operands import Operand
from .._tensor import Tensor
from ..errors import ShapeError
from . import functional
from ._layers import _Weighted


class _Convolution(_Weighted):
    _naxes: ClassVar[int]
    transposed: ClassVar[bool] = False
    _padding_modes: ClassVar[tuple[str, ...]] = ("zeros", "reflect", "replicate", "circular")

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: ShapeLike, stride: ShapeLike = 1,
        padding: ShapeLike | str = 0, dilation: ShapeLike = 1, groups: int = 1, bias: bool = True,
        padding_mode: str = "zeros", device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        name = type(self).__name__
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{name}: {in_channels} and {out_channels} channels do not make {groups} groups"
            )
        if padding_mode not in self._padding_modes:
            raise ValueError(
                f"{name}: padding_mode must be one of {self._padding_modes}, not {padding_mode!r}"
            )
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = self._for_each_axis("kernel_size", kernel_size)
        self.stride = self._for_each_axis("stride", stride)
        self.dilation = self._for_each_axis("dilation", dilation)
        self.padding: tuple[int, ...] | str
        if isinstance(padding, str) and not self.transposed:
            same_padding(name, padding, self.kernel_size, self.stride, self.dilation)  # checks it
            self.padding = padding
        else:
            self.padding = self._for_each_axis("padding", padding)
        self.padding_mode = padding_mode
        first, second = (in_channels, out_channels)[:: 1 if self.transposed else -1]
        shape = (first, second // groups, *self.kernel_size)
        self.output_padding = getattr(self, "output_padding", (0,) * self._naxes)
        self._add_parameter("weight", shape, device, dtype)
        self._add_parameter("bias", (out_channels,) if bias else None, device, dtype)
        self.reset_parameters()

    def _for_each_axis(self, meaning: str, setting: ShapeLike | str) -> tuple[int, ...]:
        return sizes_for(f"{type(self).__name__}: {meaning}", setting, self._naxes)

    def extra_repr(self) -> str:
        usual = {
            "padding": (0,) * self._naxes, "dilation": (1,) * self._naxes,
            "output_padding": (0,) * self._naxes, "groups": 1, "bias": True,
            "padding_mode": "zeros",
        }  # fmt: skip
        values = {name: getattr(self, name) for name in usual} | {"bias": self.bias is not None}
        changed = "".join(f", {name}={v}" for name, v in values.items() if v != usual[name])
        windows = f"kernel_size={self.kernel_size}, stride={self.stride}"
        return f"{self.in_channels}, {self.out_channels}, {windows}{changed}"


class _Conv(_Convolution):
    def forward(self, input: Operand) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)

    def _conv_forward(self, input: Operand, weight: Tensor, bias: Tensor | None) -> Tensor:
        convolve = (functional.conv1d, functional.conv2d, functional.conv3d)[self._naxes - 1]
        padding: ShapeLike | str = self.padding
        if self.padding_mode != "zeros":
            input, padding = self._padded(on_device_of(weight, input)), 0
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def _padded(self, x: Tensor) -> Tensor:
        if isinstance(self.padding, str):
            settings = self.kernel_size, self.stride, self.dilation
            totals = same_padding(type(self).__name__, self.padding, *settings)
        else:
            totals = [2 * amount for amount in self.padding]
        amounts = [end for total in reversed(totals) for end in (total // 2, total - total // 2)]
        return functional.pad(x, amounts, self.padding_mode)


class Conv1d(_Conv):
    """`functional.conv1d`, with the padding modes of `functional.pad` too.

    The weight and bias start uniform in ±1/sqrt(the number of weights of one output).
    """

    _naxes = 1


class Conv2d(_Conv):
    """`Conv1d` over two axes."""

    _naxes = 2


class Conv3d(_Conv):
    """`Conv1d` over three axes."""

    _naxes = 3


class _ConvTranspose(_Convolution):
    transposed = True
    _padding_modes = ("zeros",)
    padding: tuple[int, ...]

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: ShapeLike, stride: ShapeLike = 1,
        padding: ShapeLike = 0, output_padding: ShapeLike = 0, groups: int = 1, bias: bool = True,
        dilation: ShapeLike = 1, padding_mode: str = "zeros", device: str | None = None,
        dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        self.output_padding = self._for_each_axis("output_padding", output_padding)
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias,
            padding_mode, device, dtype,
        )  # fmt: skip

    def forward(self, input: Operand, output_size: Sequence[int] | None = None) -> Tensor:
        """`output_size` chooses among the lengths that the stride allows."""
        weight, f = self.weight, functional  # read once, as a parametrization computes it each time
        x = on_device_of(weight, input)
        convolve = (f.conv_transpose1d, f.conv_transpose2d, f.conv_transpose3d)[self._naxes - 1]
        extras = self.output_padding if output_size is None else self._extras(x, output_size)
        return convolve(
            x, weight, self.bias, self.stride, self.padding, extras, self.groups, self.dilation
        )

    def _extras(self, x: Tensor, output_size: Sequence[int]) -> tuple[int, ...]:
        name, settings = type(self).__name__, (self.stride, self.padding, self.dilation)
        least = transposed_lengths(name, x, self.kernel_size, *settings)
        most = [length + step - 1 for length, step in zip(least, self.stride, strict=True)]
        wanted = tuple(output_size)[-self._naxes :]
        if len(output_size) not in (self._naxes, x.ndim) or not all(
            low <= length <= high for low, length, high in zip(least, wanted, most, strict=True)
        ):
            raise ShapeError(f"{name}: output_size is {output_size}, but must be {least} to {most}")
        return tuple(length - low for length, low in zip(wanted, least, strict=True))


class ConvTranspose1d(_ConvTranspose):
    """`functional.conv_transpose1d`."""

    _naxes = 1


class ConvTranspose2d(_ConvTranspose):
    """`functional.conv_transpose2d`."""

    _naxes = 2


class ConvTranspose3d(_ConvTranspose):
    """`functional.conv_transpose3d`."""

    _naxes = 3
