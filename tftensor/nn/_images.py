"""Pooling, padding, resizing and patches as modules."""

from collections.abc import Sequence
from typing import Any

from .._native.images import for_each_axis
from .._native.marshal import Number, ShapeLike
from .._ops.operands import Operand
from .._ops.pooling import OutputSize
from .._tensor import Tensor
from . import functional
from ._module import Module

_AVERAGING = "ceil_mode", "count_include_pad", "divisor_override"


class _WithSettings(Module):
    """Its attributes are the keyword arguments of its function."""

    _unshown: tuple[str, ...] = ("return_indices",)

    def __init__(self, **settings: Any) -> None:
        self._setting_names = tuple(settings)
        for name, value in settings.items():
            setattr(self, name, value)

    def _arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._setting_names}

    def extra_repr(self) -> str:
        shown = [name for name in self._setting_names if name not in self._unshown]
        values = {name: getattr(self, name) for name in shown}
        return ", ".join(f"{name}={value!r}" for name, value in values.items() if value is not None)


class _MaxPool(_WithSettings):
    def __init__(
        self, kernel_size: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0,
        dilation: ShapeLike = 1, return_indices: bool = False, ceil_mode: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            kernel_size=kernel_size, stride=kernel_size if stride is None else stride,
            padding=padding, dilation=dilation, return_indices=return_indices, ceil_mode=ceil_mode,
        )  # fmt: skip


class MaxPool1d(_MaxPool):
    """`functional.max_pool1d`."""

    def forward(self, input: Operand) -> Any:
        return functional.max_pool1d(input, **self._arguments())


class MaxPool2d(_MaxPool):
    """`functional.max_pool2d`."""

    def forward(self, input: Operand) -> Any:
        return functional.max_pool2d(input, **self._arguments())


class MaxPool3d(_MaxPool):
    """`functional.max_pool3d`."""

    def forward(self, input: Operand) -> Any:
        return functional.max_pool3d(input, **self._arguments())


class _MaxUnpool(_WithSettings):
    _naxes: int

    def __init__(
        self, kernel_size: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0
    ) -> None:
        window = kernel_size, kernel_size if stride is None else stride, padding
        size, stride, padding = (for_each_axis("MaxUnpool", each, self._naxes) for each in window)
        super().__init__(kernel_size=size, stride=stride, padding=padding)

    def forward(
        self, input: Operand, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        f = functional
        unpool = (f.max_unpool1d, f.max_unpool2d, f.max_unpool3d)[self._naxes - 1]
        return unpool(input, indices, output_size=output_size, **self._arguments())


class MaxUnpool1d(_MaxUnpool):
    """`functional.max_unpool1d`."""

    _naxes = 1


class MaxUnpool2d(_MaxUnpool):
    """`functional.max_unpool2d`."""

    _naxes = 2


class MaxUnpool3d(_MaxUnpool):
    """`functional.max_unpool3d`."""

    _naxes = 3


class AvgPool1d(_WithSettings):
    """`functional.avg_pool1d`."""

    _unshown = _AVERAGING

    def __init__(
        self, kernel_size: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0,
        ceil_mode: bool = False, count_include_pad: bool = True,
    ) -> None:  # fmt: skip
        window = kernel_size, kernel_size if stride is None else stride, padding
        kernel_size, stride, padding = (for_each_axis("AvgPool1d", each, 1) for each in window)
        super().__init__(
            kernel_size=kernel_size, stride=stride, padding=padding, ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
        )  # fmt: skip

    def forward(self, input: Operand) -> Tensor:
        return functional.avg_pool1d(input, **self._arguments())


class _AvgPool(_WithSettings):
    _unshown = _AVERAGING

    def __init__(
        self, kernel_size: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0,
        ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            kernel_size=kernel_size, stride=kernel_size if stride is None else stride,
            padding=padding, ceil_mode=ceil_mode, count_include_pad=count_include_pad,
            divisor_override=divisor_override,
        )  # fmt: skip


class AvgPool2d(_AvgPool):
    """`functional.avg_pool2d`."""

    def forward(self, input: Operand) -> Tensor:
        return functional.avg_pool2d(input, **self._arguments())


class AvgPool3d(_AvgPool):
    """`functional.avg_pool3d`."""

    def forward(self, input: Operand) -> Tensor:
        return functional.avg_pool3d(input, **self._arguments())


class _AdaptiveMaxPool(_WithSettings):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        super().__init__(output_size=output_size, return_indices=return_indices)


class AdaptiveMaxPool1d(_AdaptiveMaxPool):
    """`functional.adaptive_max_pool1d`."""

    def forward(self, input: Operand) -> Any:
        return functional.adaptive_max_pool1d(input, **self._arguments())


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    """`functional.adaptive_max_pool2d`."""

    def forward(self, input: Operand) -> Any:
        return functional.adaptive_max_pool2d(input, **self._arguments())


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    """`functional.adaptive_max_pool3d`."""

    def forward(self, input: Operand) -> Any:
        return functional.adaptive_max_pool3d(input, **self._arguments())


class _AdaptiveAvgPool(_WithSettings):
    def __init__(self, output_size: OutputSize) -> None:
        super().__init__(output_size=output_size)


class AdaptiveAvgPool1d(_AdaptiveAvgPool):
    """`functional.adaptive_avg_pool1d`."""

    def forward(self, input: Operand) -> Tensor:
        return functional.adaptive_avg_pool1d(input, **self._arguments())


class AdaptiveAvgPool2d(_AdaptiveAvgPool):
    """`functional.adaptive_avg_pool2d`."""

    def forward(self, input: Operand) -> Tensor:
        return functional.adaptive_avg_pool2d(input, **self._arguments())


class AdaptiveAvgPool3d(_AdaptiveAvgPool):
    """`functional.adaptive_avg_pool3d`."""

    def forward(self, input: Operand) -> Tensor:
        return functional.adaptive_avg_pool3d(input, **self._arguments())


class Upsample(_WithSettings):
    """`functional.interpolate`."""

    _unshown = "align_corners", "recompute_scale_factor"

    def __init__(
        self, size: ShapeLike | None = None, scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest", align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:  # fmt: skip
        scale_factor = float(scale_factor) if isinstance(scale_factor, int) else scale_factor
        super().__init__(
            size=size, scale_factor=scale_factor, mode=mode, align_corners=align_corners,
            recompute_scale_factor=recompute_scale_factor,
        )  # fmt: skip

    def forward(self, input: Operand) -> Tensor:
        return functional.interpolate(input, **self._arguments())


class UpsamplingNearest2d(Upsample):
    """`Upsample` with the mode "nearest"."""

    def __init__(
        self, size: ShapeLike | None = None, scale_factor: float | Sequence[float] | None = None
    ) -> None:
        super().__init__(size, scale_factor)


class UpsamplingBilinear2d(Upsample):
    """`Upsample` with the mode "bilinear", and aligned corners."""

    def __init__(
        self, size: ShapeLike | None = None, scale_factor: float | Sequence[float] | None = None
    ) -> None:
        super().__init__(size, scale_factor, "bilinear", True)


class PixelShuffle(_WithSettings):
    """`functional.pixel_shuffle`."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__(upscale_factor=upscale_factor)

    def forward(self, input: Operand) -> Tensor:
        return functional.pixel_shuffle(input, **self._arguments())


class PixelUnshuffle(_WithSettings):
    """`functional.pixel_unshuffle`."""

    def __init__(self, downscale_factor: int) -> None:
        super().__init__(downscale_factor=downscale_factor)

    def forward(self, input: Operand) -> Tensor:
        return functional.pixel_unshuffle(input, **self._arguments())


class ChannelShuffle(_WithSettings):
    """`functional.channel_shuffle`."""

    def __init__(self, groups: int) -> None:
        super().__init__(groups=groups)

    def forward(self, input: Operand) -> Tensor:
        return functional.channel_shuffle(input, **self._arguments())


class Unfold(_WithSettings):
    """`functional.unfold`."""

    def __init__(
        self, kernel_size: ShapeLike, dilation: ShapeLike = 1, padding: ShapeLike = 0,
        stride: ShapeLike = 1,
    ) -> None:  # fmt: skip
        super().__init__(kernel_size=kernel_size, dilation=dilation, padding=padding, stride=stride)

    def forward(self, input: Operand) -> Tensor:
        return functional.unfold(input, **self._arguments())


class Fold(_WithSettings):
    """`functional.fold`."""

    def __init__(
        self, output_size: ShapeLike, kernel_size: ShapeLike, dilation: ShapeLike = 1,
        padding: ShapeLike = 0, stride: ShapeLike = 1,
    ) -> None:  # fmt: skip
        super().__init__(
            output_size=output_size, kernel_size=kernel_size, dilation=dilation, padding=padding,
            stride=stride,
        )  # fmt: skip

    def forward(self, input: Operand) -> Tensor:
        return functional.fold(input, **self._arguments())


class _Pad(Module):
    _naxes: int
    _mode = "constant"
    value: Number | None = None

    def __init__(self, padding: ShapeLike) -> None:
        self.padding = for_each_axis(f"{type(self).__name__}: padding", padding, 2 * self._naxes)

    def forward(self, input: Operand) -> Tensor:
        return functional.pad(input, self.padding, self._mode, self.value)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPad(_Pad):
    def __init__(self, padding: ShapeLike, value: Number) -> None:
        super().__init__(padding)
        self.value = value

    def extra_repr(self) -> str:
        return f"padding={self.padding}, value={self.value}"


class ZeroPad1d(_Pad):
    """Pads the last axis with zeros."""

    _naxes = 1


class ZeroPad2d(_Pad):
    """Pads the last two axes with zeros."""

    _naxes = 2


class ZeroPad3d(_Pad):
    """Pads the last three axes with zeros."""

    _naxes = 3


class ConstantPad1d(_ConstantPad):
    """Pads the last axis with a value."""

    _naxes = 1


class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with a value."""

    _naxes = 2


class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with a value."""

    _naxes = 3


class ReflectionPad1d(_Pad):
    """Pads the last axis with its mirror image."""

    _naxes, _mode = 1, "reflect"


class ReflectionPad2d(_Pad):
    """Pads the last two axes with their mirror images."""

    _naxes, _mode = 2, "reflect"


class ReflectionPad3d(_Pad):
    """Pads the last three axes with their mirror images."""

    _naxes, _mode = 3, "reflect"


class ReplicationPad1d(_Pad):
    """Pads the last axis with its end elements."""

    _naxes, _mode = 1, "replicate"


class ReplicationPad2d(_Pad):
    """Pads the last two axes with their end elements."""

    _naxes, _mode = 2, "replicate"


class ReplicationPad3d(_Pad):
    """Pads the last three axes with their end elements."""

    _naxes, _mode = 3, "replicate"


class CircularPad1d(_Pad):
    """Pads the last axis from its other end."""

    _naxes, _mode = 1, "circular"


class CircularPad2d(_Pad):
    """Pads the last two axes from their other ends."""

    _naxes, _mode = 2, "circular"


class CircularPad3d(_Pad):
    """Pads the last three axes from their other ends."""

    _naxes, _mode = 3, "circular"
