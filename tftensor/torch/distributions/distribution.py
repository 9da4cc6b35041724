"""The base of the distributions, which gives the dialect's tensors and sizes."""

from ... import distributions
from ..._tensor import Tensor
from .._missing import missing_names
from .._tensor import as_dialect
from .._types import Size


class Distribution(distributions.Distribution):
    _shape_type = Size

    def _own(self, x: Tensor) -> Tensor:
        return as_dialect(x)


__getattr__ = missing_names(__name__)
