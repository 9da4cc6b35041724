"""The Tensor class, put together from its families of methods."""

from .base import set_result_class
from .binary import BinaryMethods
from .constructors import Constructors
from .gradients import GradientMethods
from .indexing import IndexingMethods
from .norms import NormMethods
from .operators import Operators
from .pickling import Pickling
from .pickling import _rebuild as _rebuild
from .products import ProductMethods
from .protocols import Protocols
from .reductions import ReductionMethods
from .scaled import ScaledMethods
from .sorting import SortingMethods
from .standard import StandardMethods
from .unary import UnaryMethods
from .views import ViewMethods


class Tensor(
    Operators, UnaryMethods, BinaryMethods, ScaledMethods, ProductMethods, ReductionMethods,
    NormMethods, ViewMethods, IndexingMethods, SortingMethods, StandardMethods, GradientMethods,
    Protocols, Pickling, Constructors,
):  # fmt: skip
    """A strided array of rank 0 to 8. `Tensor(data_flatten, shape)` makes one from a flat list.

    >>> t = tft.Tensor([1.0, 2.0, 3.0, 4.0], [2, 2])
    >>> t @ t.T + 1
    Tensor([[ 6., 12.],
            [12., 26.]], shape=(2, 2), dtype=float32)
    """

    __slots__ = ()


set_result_class(Tensor)
