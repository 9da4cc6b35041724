"""Products over chosen axes, and PyTorch's names for the matrix products of fixed rank."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, SupportsIndex, cast

from .._native import standard
from .._native.marshal import c_axes, c_axis
from ..errors import ShapeError
from .base import TensorBase, result
from .importing import Operand, beside, share
from .recording import differentiable

if TYPE_CHECKING:
    from .tensor import Tensor


@differentiable("tensordot")
def tensordot(
    a: TensorBase, b: TensorBase, a_axes: Sequence[SupportsIndex], b_axes: Sequence[SupportsIndex]
) -> Tensor:
    """The two lists of axes must be of one length."""
    return result(standard.tensordot(a._handle, b._handle, *c_axes(a_axes), c_axes(b_axes)[1]))


@differentiable("vecdot")
def vecdot(a: TensorBase, b: TensorBase, axis: SupportsIndex) -> Tensor:
    return result(standard.vecdot(a._handle, b._handle, c_axis(axis)))


def _of_ranks(name: str, x: TensorBase, other: Operand, *ranks: int) -> tuple[Tensor, Tensor]:
    y = other if isinstance(other, TensorBase) else result(share(beside(other, [x])))
    if (x.ndim, y.ndim) != ranks:
        raise ShapeError(f"{name}: needs ranks {ranks}, not shapes {x.shape} and {y.shape}")
    return cast("Tensor", x), cast("Tensor", y)


class ContractingMethods(TensorBase):
    __slots__ = ()

    def mm(self, mat2: Operand) -> Tensor:
        """`matmul` of two matrices."""
        a, b = _of_ranks("mm", self, mat2, 2, 2)
        return a @ b

    def bmm(self, mat2: Operand) -> Tensor:
        """`matmul` of two batches of matrices."""
        a, b = _of_ranks("bmm", self, mat2, 3, 3)
        return a @ b

    def mv(self, vec: Operand) -> Tensor:
        """`matmul` of a matrix and a vector."""
        a, b = _of_ranks("mv", self, vec, 2, 1)
        return a @ b

    def outer(self, vec2: Operand) -> Tensor:
        """The matrix of each element of this vector times each of the other.

        >>> tft.tensor([1, 2]).outer([10, 20]).tolist()
        [[10, 20], [20, 40]]
        """
        a, b = _of_ranks("outer", self, vec2, 1, 1)
        return a.unsqueeze(1) * b
