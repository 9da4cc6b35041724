"""The Tensor class, put together from its families of methods."""

from __future__ import annotations

from typing import Any

from .base import set_result_class
from .binary import BinaryMethods
from .constructors import Constructors
from .conversion import ConversionMethods
from .gradients import GradientMethods
from .indexing import IndexingMethods
from .operators import Operators
from .products import ProductMethods
from .protocols import Protocols
from .reductions import ReductionMethods
from .scaled import ScaledMethods
from .sorting import SortingMethods
from .standard import StandardMethods
from .unary import UnaryMethods
from .views import ViewMethods


class Tensor(
    Operators, Constructors, UnaryMethods, BinaryMethods, ScaledMethods, ProductMethods,
    ReductionMethods, ViewMethods, IndexingMethods, SortingMethods, ConversionMethods,
    StandardMethods, Protocols, GradientMethods,
):  # fmt: skip
    """A strided array of rank 0 to 4. `Tensor(data_flatten, shape)` makes one from a flat list.

    >>> t = tft.Tensor([1.0, 2.0, 3.0, 4.0], [2, 2])
    >>> t @ t.T + 1
    Tensor([[ 6., 12.],
            [12., 26.]], shape=(2, 2), dtype=float32)
    """

    __slots__ = ()

    def __copy__(self) -> Tensor:
        return self._around(self.clone()._handle)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.tobytes(),)


def _rebuild(encoded: bytes) -> Tensor:
    """Stored pickles call this as `tftensor._rebuild`, so that name and this form must last."""
    return Tensor.frombytes(encoded)


_rebuild.__module__ = "tftensor"
set_result_class(Tensor)
