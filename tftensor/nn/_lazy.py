"""Layers that take the width of their input from their first call, or from a checkpoint.

Until then their weights are empty. The layer then becomes an ordinary one, and its parameters stay
the same objects, so that an optimiser may be made first.
"""

from __future__ import annotations

from typing import Any, ClassVar

from .._ops.operands import Operand, as_tensor
from .._tensor import Tensor
from ..autograd._state import replace_values
from ._convolutions import Conv1d, Conv2d, Conv3d
from ._layers import Linear
from ._module import Module
from ._norms import BatchNorm1d, BatchNorm2d, BatchNorm3d


class _Lazy(Module):
    _becomes: ClassVar[Any]
    _width_name: ClassVar[str]  # of the attribute, which is also the constructor's first argument
    _axis: ClassVar[int]  # of the input

    def __init__(self, *args: Any, **options: Any) -> None:
        self._arguments = args, options
        self._becomes.__init__(self, 0, *args, **options)

    def _materialise(self, width: int) -> None:
        args, options = vars(self).pop("_arguments")
        made = self._becomes(width, *args, **options)
        for name, values in made._saved_tensors().items():
            own = getattr(self, name)
            replace_values(own, values.detach().to(own.device, own.dtype))
        setattr(self, self._width_name, width)
        plain = self._layer_class(self._becomes)
        if type(self).__name__ == f"Lazy{plain.__name__}":  # a subclass keeps its own methods
            self.__class__ = plain

    def forward(self, input: Operand) -> Tensor:
        ordinary = super().forward
        if "_arguments" in vars(self):
            self._materialise(as_tensor(input).shape[self._axis])
        return ordinary(input)  # type: ignore[no-any-return]

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        ordinary = super()._load_from_state_dict
        given = state_dict.get(f"{prefix}weight", state_dict.get(f"{prefix}running_mean"))
        if "_arguments" in vars(self) and given is not None:
            self._materialise(given.shape[:2][-1] * getattr(self, "groups", 1))
        ordinary(state_dict, prefix, *rest)


class LazyLinear(_Lazy, Linear):
    """`Linear` without `in_features`."""

    _becomes, _width_name, _axis = Linear, "in_features", -1


class LazyConv1d(_Lazy, Conv1d):
    """`Conv1d` without `in_channels`."""

    _becomes, _width_name, _axis = Conv1d, "in_channels", -2


class LazyConv2d(_Lazy, Conv2d):
    """`Conv2d` without `in_channels`."""

    _becomes, _width_name, _axis = Conv2d, "in_channels", -3


class LazyConv3d(_Lazy, Conv3d):
    """`Conv3d` without `in_channels`."""

    _becomes, _width_name, _axis = Conv3d, "in_channels", -4


class LazyBatchNorm1d(_Lazy, BatchNorm1d):
    """`BatchNorm1d` without `num_features`."""

    _becomes, _width_name, _axis = BatchNorm1d, "num_features", 1


class LazyBatchNorm2d(_Lazy, BatchNorm2d):
    """`BatchNorm2d` without `num_features`."""

    _becomes, _width_name, _axis = BatchNorm2d, "num_features", 1


class LazyBatchNorm3d(_Lazy, BatchNorm3d):
    """`BatchNorm3d` without `num_features`."""

    _becomes, _width_name, _axis = BatchNorm3d, "num_features", 1
