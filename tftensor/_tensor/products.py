"""Matrix products."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._native import calls
from .._native.calls import fast_matmul
from .._native.marshal import CScalar, Number, c_scalar
from ..errors import ShapeError
from .base import NeedsGradient, TensorBase, result
from .dispatch import apply, apply_into
from .importing import ARRAY_LIKES, Operand, as_number, beside, is_number, share
from .recording import differentiable

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor

_ONE = c_scalar(1)


class ProductMethods(TensorBase):
    __slots__ = ()

    def __matmul__(self, other: Operand) -> Tensor:
        try:
            if type(other) is type(self) or isinstance(other, TensorBase):
                return result(fast_matmul(self._handle, other._handle))
        except NeedsGradient:
            pass
        return self.matmul(other) if isinstance(other, ARRAY_LIKES) else NotImplemented

    def __rmatmul__(self, other: Operand) -> Tensor:
        if not isinstance(other, ARRAY_LIKES):
            return NotImplemented
        return result(share(beside(other, [self]))).matmul(self)

    def __imatmul__(self, other: Operand) -> Self:
        product = self.matmul(other)
        if product.shape != self.shape:
            raise ShapeError(
                f"matmul: the result has shape {product.shape}, but the target {self.shape}"
            )
        try:
            return apply_into(self, "positive", product)
        except (TypeError, ValueError) as error:
            raise type(error)(str(error).replace("positive", "matmul", 1)) from None

    @differentiable("matmul")
    def matmul(self, other: Operand) -> Tensor:
        """The matrix product, as NumPy's `matmul`: leading axes are a batch, and broadcast.

        >>> tft.tensor([[1, 2], [3, 4]]).matmul(tft.tensor([1, 1])).tolist()
        [3, 7]
        """
        return result(fast_matmul(self._handle, share(beside(other, [self]))))

    @differentiable("dot")
    def dot(self, other: Operand) -> Tensor:
        """As NumPy's `dot`: sums over this last axis and the other's second to last."""
        if is_number(other):
            return apply("mul", self, other)
        return result(calls.dot(self._handle, share(beside(other, [self]))))

    def _product_arguments(
        self, a: Operand, b: Operand, beta: Number, alpha: Number
    ) -> tuple[Any, ...]:
        factors = self._factor(beta, "beta"), self._factor(alpha, "alpha")
        return self._handle, share(beside(a, [self, b])), share(beside(b, [self, a])), *factors

    def _factor(self, value: Number, meaning: str) -> CScalar:
        is_default = type(value) is int and value == 1
        return _ONE if is_default else c_scalar(as_number(value, meaning), self.dtype)

    @differentiable("addmm")
    def addmm(self, mat1: Operand, mat2: Operand, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
        """beta * self + alpha * (mat1 @ mat2). self broadcasts, and with beta=0 it is ignored.

        >>> m = tft.tensor([[1, 2], [3, 4]])
        >>> tft.tensor([100, 200]).addmm(m, m, alpha=2).tolist()
        [[114, 220], [130, 244]]
        """
        return result(calls.products["addmm"](*self._product_arguments(mat1, mat2, beta, alpha)))

    @differentiable("addmm", in_place=True)
    def addmm_(self, mat1: Operand, mat2: Operand, *, beta: Number = 1, alpha: Number = 1) -> Self:
        """`addmm` in place. Returns this tensor."""
        calls.products_into["addmm"](*self._product_arguments(mat1, mat2, beta, alpha))
        return self

    @differentiable("addmv")
    def addmv(self, mat: Operand, vec: Operand, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
        """beta * self + alpha * (mat @ vec). self broadcasts, and with beta=0 it is ignored.

        >>> tft.ones(2).addmv(tft.ones((2, 3)), tft.ones(3)).tolist()
        [4.0, 4.0]
        """
        return result(calls.products["addmv"](*self._product_arguments(mat, vec, beta, alpha)))

    @differentiable("addmv", in_place=True)
    def addmv_(self, mat: Operand, vec: Operand, *, beta: Number = 1, alpha: Number = 1) -> Self:
        """`addmv` in place. Returns this tensor."""
        calls.products_into["addmv"](*self._product_arguments(mat, vec, beta, alpha))
        return self

    @differentiable("addbmm")
    def addbmm(
        self, batch1: Operand, batch2: Operand, *, beta: Number = 1, alpha: Number = 1
    ) -> Tensor:
        """beta * self + alpha * (batch1 @ batch2).sum(0), with no batch of products stored.

        >>> tft.ones((1, 1)).addbmm(tft.ones((5, 1, 2)), tft.ones((5, 2, 1))).tolist()
        [[11.0]]
        """
        return result(
            calls.products["addbmm"](*self._product_arguments(batch1, batch2, beta, alpha))
        )

    @differentiable("addbmm", in_place=True)
    def addbmm_(
        self, batch1: Operand, batch2: Operand, *, beta: Number = 1, alpha: Number = 1
    ) -> Self:
        """`addbmm` in place. Returns this tensor."""
        calls.products_into["addbmm"](*self._product_arguments(batch1, batch2, beta, alpha))
        return self
