"""Many parameters as one vector."""

from collections.abc import Iterable

from ....nn.utils import parameters_to_vector as parameters_to_vector
from ..._missing import missing_names
from ..._tensor import Tensor


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Unlike tftensor's, it leaves them as views of the vector."""
    start = 0
    for parameter in parameters:
        parameter.data = vec.detach()[start : start + parameter.numel()].view(parameter.shape)
        start += parameter.numel()


__getattr__ = missing_names(__name__)
