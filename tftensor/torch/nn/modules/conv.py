"""Convolutions."""

from typing import Any

from ....nn import _convolutions as core
from ..._missing import missing_names
from .._twins import twin, twins_in, written_twin
from .module import Module


@written_twin
class _ConvNd(core._Convolution, Module):
    def __init__(self, *args: Any, **options: Any) -> None:
        """A subclass with no rank of its own gives the arguments of PyTorch's base."""
        if hasattr(self, "_naxes"):
            super().__init__(*args, **options)
        else:
            self._init_of_any_rank(*args, **options)

    def _init_of_any_rank(
        self, in_channels: int, out_channels: int, kernel_size: Any, stride: Any, padding: Any,
        dilation: Any, transposed: bool, output_padding: Any, *rest: Any, **options: Any,
    ) -> None:  # fmt: skip
        vars(self).update(
            _naxes=len(kernel_size), transposed=transposed, output_padding=output_padding
        )
        windows = kernel_size, stride, padding, dilation
        super().__init__(in_channels, out_channels, *windows, *rest, **options)


_ConvTransposeNd = twin(core._ConvTranspose)
globals().update(twins_in(core))
__getattr__ = missing_names(__name__)
