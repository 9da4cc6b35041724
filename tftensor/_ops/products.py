"""Matrix products."""

from __future__ import annotations

import math
from typing import Any

from .._base import Tensor, result
from .._native import calls
from .._native.calls import Layout
from .._native.marshal import CScalar, Number, c_scalar, within_64_bits
from ..autograd._primitive import LAYOUT, Primitive, Vjp, X, Y, Z, apply, apply_into
from ..errors import ShapeError
from .copies import copied_to
from .operands import ARRAY_LIKES, Operand, T, as_number, as_tensor, widened
from .unary import POSITIVE

__all__ = ["addbmm", "addmm", "addmv", "matmul"]

_matmul = calls.fast("matmul", gil=True)


def as_rows(batch: Tensor) -> Tensor:
    return batch if batch.ndim == 2 else batch.reshape(math.prod(batch.shape[:-1]), batch.shape[-1])


def _product_like(left: Tensor, right: Tensor, operand: Layout) -> Tensor:
    """Column-major if the operand that it is the gradient of is, as `weight.T` is."""
    if len(operand.strides) == 2 and operand.strides[0] < operand.strides[1]:
        return (right.T @ left.T).T
    return left @ right


def _to_be_summed(g: Tensor, batch: tuple[int, ...], own: Layout) -> Tensor:
    """The gradient of an operand that was broadcast must not be rounded before its sum."""
    return g if batch == own.shape[:-2] else widened(g)


def _by_left(g: Tensor, own: Layout, other: Tensor) -> Tensor:
    if other.ndim == 1:
        return g.unsqueeze(-1) * other
    if len(own.shape) == 1:
        return (other @ _to_be_summed(g, g.shape[:-1], own).unsqueeze(-1)).squeeze(-1)
    if other.ndim == 2:
        return _product_like(g, other.T, own)
    return _to_be_summed(g, g.shape[:-2], own) @ other.mT


def _by_right(g: Tensor, own: Layout, x: Tensor) -> Tensor:
    if x.ndim == 1:
        return g * x if len(own.shape) == 1 else x.unsqueeze(-1) * g.unsqueeze(-2)
    if len(own.shape) == 1:
        return g.flatten() @ as_rows(x)
    if len(own.shape) == 2:  # one product, in the place of a batch of them and its sum
        return _product_like(as_rows(x).T, as_rows(g), own)
    return x.mT @ _to_be_summed(g, g.shape[:-2], own)


_MATMUL = Primitive(
    "matmul", _matmul, Vjp(_by_left, LAYOUT, Y), Vjp(_by_right, LAYOUT, X), keeps_half=True
)


def matmul(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """The matrix product, as NumPy's `matmul`: leading axes are a batch, and broadcast.

    >>> tft.tensor([[1, 2], [3, 4]]).matmul(tft.tensor([1, 1])).tolist()
    [3, 7]
    """
    if out is not None:
        return copied_to(out, matmul(x, other), "matmul")
    if isinstance(x, Tensor) and isinstance(other, Tensor):
        return matmul_operator(x, other)
    return apply(_MATMUL, (as_tensor(x, other), as_tensor(other, x)))


def matmul_operator(x: Tensor, y: Operand, /) -> Tensor:
    """`x @ y`, which leaves unknown types to their own `__rmatmul__`."""
    if not isinstance(y, Tensor):
        return matmul(x, y) if isinstance(y, ARRAY_LIKES) else NotImplemented
    if x._node is y._node is x._aliases.node is y._aliases.node is None:
        return result(_matmul(x._handle, y._handle), x)
    return apply(_MATMUL, (x, y))


def matmul_into(x: T, other: Operand, /) -> T:
    """`x @= other`, whose result must have the shape of x."""
    product = matmul(x, other)
    if product.shape != x.shape:
        raise ShapeError(f"matmul: the result has shape {product.shape}, but the target {x.shape}")
    try:
        return apply_into(x, POSITIVE, (product,))  # unlike a copy, it refuses to narrow the kind
    except (TypeError, ValueError) as error:
        raise type(error)(str(error).replace("positive", "matmul", 1)) from None


def _of_ranks(name: str, x: Tensor, other: Operand, *ranks: int) -> tuple[Tensor, Tensor]:
    y = as_tensor(other, x)
    if (x.ndim, y.ndim) != ranks:
        raise ShapeError(f"{name}: needs ranks {ranks}, not shapes {x.shape} and {y.shape}")
    return x, y


def mm(x: Tensor, /, mat2: Operand) -> Tensor:
    """`matmul` of two matrices."""
    return matmul(*_of_ranks("mm", x, mat2, 2, 2))


def bmm(x: Tensor, /, mat2: Operand) -> Tensor:
    """`matmul` of two batches of matrices."""
    return matmul(*_of_ranks("bmm", x, mat2, 3, 3))


def mv(x: Tensor, /, vec: Operand) -> Tensor:
    """`matmul` of a matrix and a vector."""
    return matmul(*_of_ranks("mv", x, vec, 2, 1))


def outer(x: Tensor, /, vec2: Operand) -> Tensor:
    """The matrix of each element of this vector times each of the other.

    >>> tft.tensor([1, 2]).outer([10, 20]).tolist()
    [[10, 20], [20, 40]]
    """
    a, b = _of_ranks("outer", x, vec2, 1, 1)
    return a.unsqueeze(1) * b


# ---- beta * input + alpha * product ----

ONE = c_scalar(1)


def _c_factor(value: Number) -> CScalar:
    return ONE if type(value) is int and value == 1 else c_scalar(value)


def _scaled(g: Tensor, factor: Number) -> Tensor:
    return g if factor == 1 else widened(g) * factor


def _by_addend(g: Tensor, beta: Number, alpha: Number) -> Tensor:
    return g.new_zeros(g.shape) if beta == 0 else _scaled(g, beta)


def _affine(name: str, by_left: Any, by_right: Any) -> Primitive:
    """Each of the rules takes the gradient times alpha, its operand's layout and the other one."""
    compute, compute_into = calls.products[name], calls.products_into[name]
    return Primitive(
        name,
        lambda x, a, b, beta, alpha: compute(x, a, b, _c_factor(beta), _c_factor(alpha)),
        Vjp(_by_addend),
        Vjp(lambda g, own, b, beta, alpha: by_left(_scaled(g, alpha), own, b), LAYOUT, Z),
        Vjp(lambda g, own, a, beta, alpha: by_right(_scaled(g, alpha), own, a), LAYOUT, Y),
        compute_into=lambda x, _, a, b, *factors: compute_into(x, a, b, *map(_c_factor, factors)),
        keeps_half=True,
    )


def _arguments(name: str, x: Any, a: Any, b: Any, beta: Any, alpha: Any) -> tuple[Any, ...]:
    operands = as_tensor(x, a, b), as_tensor(a, x, b), as_tensor(b, x, a)
    factors = as_number(beta, f"{name}: beta"), as_number(alpha, f"{name}: alpha")
    return operands, *[within_64_bits(factor, operands[0].dtype) for factor in factors]


_ADDMM = _affine("addmm", _by_left, _by_right)


def addmm(
    input: Operand, mat1: Operand, mat2: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (mat1 @ mat2). The input broadcasts, and with beta=0 is ignored.

    >>> m = tft.tensor([[1, 2], [3, 4]])
    >>> tft.tensor([100, 200]).addmm(m, m, alpha=2).tolist()
    [[114, 220], [130, 244]]
    """
    return apply(_ADDMM, *_arguments("addmm", input, mat1, mat2, beta, alpha))


def addmm_(x: T, /, mat1: Operand, mat2: Operand, *, beta: Number = 1, alpha: Number = 1) -> T:
    """`addmm` in place. Returns this tensor."""
    return apply_into(x, _ADDMM, *_arguments("addmm", x, mat1, mat2, beta, alpha))


_ADDMV = _affine("addmv", _by_left, _by_right)


def addmv(
    input: Operand, mat: Operand, vec: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (mat @ vec). The input broadcasts, and with beta=0 is ignored.

    >>> tft.ones(2).addmv(tft.ones((2, 3)), tft.ones(3)).tolist()
    [4.0, 4.0]
    """
    return apply(_ADDMV, *_arguments("addmv", input, mat, vec, beta, alpha))


def addmv_(x: T, /, mat: Operand, vec: Operand, *, beta: Number = 1, alpha: Number = 1) -> T:
    """`addmv` in place. Returns this tensor."""
    return apply_into(x, _ADDMV, *_arguments("addmv", x, mat, vec, beta, alpha))


_ADDBMM = _affine("addbmm", lambda g, own, b: g @ b.mT, lambda g, own, a: a.mT @ g)


def addbmm(
    input: Operand, batch1: Operand, batch2: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (batch1 @ batch2).sum(0), with no batch of products stored.

    >>> tft.ones((1, 1)).addbmm(tft.ones((5, 1, 2)), tft.ones((5, 2, 1))).tolist()
    [[11.0]]
    """
    return apply(_ADDBMM, *_arguments("addbmm", input, batch1, batch2, beta, alpha))


def addbmm_(x: T, /, batch1: Operand, batch2: Operand, *, beta: Number = 1, alpha: Number = 1) -> T:
    """`addbmm` in place. Returns this tensor."""
    return apply_into(x, _ADDBMM, *_arguments("addbmm", x, batch1, batch2, beta, alpha))
