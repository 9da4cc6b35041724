"""Which dtype a result has, and what scalars may be."""

import itertools
import operator

import numpy as np
import pytest
from support import DTYPES, INTEGERS, assert_same, sample

import tftensor as tft

RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


@pytest.mark.parametrize(("first", "second"), list(itertools.product(DTYPES, repeat=2)))
def test_pairs(first, second, rng):
    x, y = sample(rng, 70, first), sample(rng, 70, second)
    low, high = sorted((x.dtype, y.dtype), key=lambda dtype: RANKS[dtype.kind])
    expected = high if RANKS[low.kind] < 2 <= RANKS[high.kind] else np.promote_types(low, high)
    if RANKS[expected.kind] > RANKS[high.kind]:
        with pytest.raises(TypeError, match=f"add: .*{first} and {second}"):
            tft.tensor(x) + tft.tensor(y)
    else:
        assert_same(tft.tensor(x) + tft.tensor(y), x.astype(expected) + y.astype(expected))


@pytest.mark.parametrize(("first", "second"), list(itertools.product(INTEGERS, repeat=2)))
def test_integer_comparisons_are_exact(first, second, rng):
    x, y = sample(rng, 300, first), sample(rng, 300, second)
    for compare in COMPARISONS:
        assert compare(tft.tensor(x), tft.tensor(y)).tolist() == list(
            map(compare, x.tolist(), y.tolist())
        )


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("scalar", [-1, 300, 2**63 - 1, 2**63, -(2**63), 2**64, -(2**80), 10**400])
def test_comparisons_take_any_integer(dtype, scalar, rng):
    x = sample(rng, 60, dtype)
    for compare in COMPARISONS:
        assert compare(tft.tensor(x), scalar).tolist() == [compare(v, scalar) for v in x.tolist()]


@pytest.mark.parametrize(
    ("dtype", "scalar", "expected"),
    [
        ("bool", True, "bool"),
        ("bool", 2, "int64"),
        ("uint8", 255, "uint8"),
        ("uint64", 2**64 - 1, "uint64"),
        ("int64", 0.5, "float32"),
        ("int8", 1j, "complex64"),
        ("float32", 2**70, "float32"),
        ("float32", 1j, "complex64"),
        ("float64", 0.1, "float64"),
        ("float64", 1j, "complex128"),
        ("float32", np.float64(2), "float64"),
        ("int8", np.int32(300), "int32"),
    ],
)
def test_scalars(dtype, scalar, expected):
    ones = tft.ones(3, dtype=dtype)
    assert_same(ones * scalar, np.full(3, scalar, expected))
    assert_same(tft.mul(scalar, ones), np.full(3, scalar, expected))


@pytest.mark.parametrize(
    ("dtype", "scalar"),
    [
        ("uint8", 300),
        ("uint8", -1),
        ("int8", 128),
        ("int64", 2**63),
        ("int64", 2**70),
        ("float32", 1e300),
    ],
)
def test_scalars_that_do_not_fit(dtype, scalar):
    ones = tft.ones(3, dtype=dtype)
    for attempt in (
        ones.add,
        ones.__radd__,
        ones.__iadd__,
        ones.fill_,
        lambda s: ones.new_tensor([s]),
    ):
        with pytest.raises(OverflowError):
            attempt(scalar)
    assert ones.tolist() == [1, 1, 1]
    assert (ones != scalar).all()


def test_a_float_beyond_the_default_dtype_is_infinite():
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert tft.asarray([1.0, -1e300]).tolist() == [1, -np.inf]


def test_integers_divide_as_floats():
    pixels = tft.tensor([128, 255], "uint8")
    assert_same(pixels / 256, np.array([0.5, 255 / 256], "float32"))
    assert_same(pixels / 2**70, np.array([128, 255], "float32") / 2.0**70)
    assert_same(pixels.__div__(2), np.array([64, 127], "uint8"))
    assert pixels.__idiv__(2).tolist() == [64, 127]
    assert tft.tensor([3.0]).__div__(2).tolist() == [1.5]


def test_pow_scalar_takes_whole_floats_as_ints():
    t = tft.tensor([3, 4], "int32")
    assert_same(t.pow_scalar(2.0), np.array([9, 16], "int32"))
    assert t.pow_scalar(0.5).dtype == tft.float32
    assert t.pow_scalar_(2.0) is t
    assert t.tolist() == [9, 16]


@pytest.mark.parametrize(
    "name",
    "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift".split(),
)
def test_operators(name):
    x, y = np.array([7, 2, 5], "int32"), np.array([2, 3, 1], "int32")
    plain, in_place = getattr(operator, name), getattr(operator, "i" + name.rstrip("_"))
    if name == "truediv":
        x, y = x.astype("float32"), y.astype("float32")
    a, b = tft.tensor(x), tft.tensor(y)
    assert_same(plain(a, b), plain(x, y))
    assert_same(plain(a, y), plain(x, y))
    assert_same(plain(a, 2), plain(x, 2))
    assert_same(plain(9, b), plain(9, y))
    assert in_place(a, b) is a
    assert_same(in_place(a, 2), plain(plain(x, y), 2))


def test_unary_operators_and_foreign_types():
    t = tft.tensor([1, -2])
    assert [r.tolist() for r in (-t, +t, abs(t), ~t)] == [[-1, 2], [1, -2], [1, 2], [-2, 1]]
    assert operator.eq(t, None) is False
    for attempt in (lambda: t + "1", lambda: None * t, lambda: t.mul("1"), lambda: t @ object()):
        with pytest.raises(TypeError):
            attempt()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: -tft.tensor([True]), "neg: is not defined for bool"),
        (lambda: tft.tensor([1.0]) & 1, "bitwise_and: is not defined for float32"),
        (lambda: tft.tensor([1j]) < 1, "lt: is not defined for complex64"),
        (lambda: tft.where(tft.tensor([1]), 1, 2), "must be bool"),
    ],
)
def test_undefined_dtypes(attempt, message):
    with pytest.raises(TypeError, match=message):
        attempt()


WITH_A_LIST = {
    "subtract": lambda x, v: x - v,
    "reflected": lambda x, v: v - x,
    "in place": lambda x, v: x.clone().mul_(v),
    "equal": lambda x, v: x == v,
    "where": lambda x, v: tft.where([True, False, False], x, v),
    "clip": lambda x, v: tft.clip(v, None, x.real + 1),
    "addcmul": lambda x, v: tft.addcmul(v, x, v),
    "matmul": lambda x, v: x @ v + v @ x + tft.matmul(v, x),
    "dot": lambda x, v: x.dot(v) + tft.dot(v, x),
    "addmv": lambda x, v: tft.addmv(v, x.outer(x), v),
    "vecdot": lambda x, v: tft.vecdot(v, x) + tft.tensordot(x, v, 1),
    "outer": lambda x, v: x.outer(v) + tft.linalg.outer(v, x),
    "cross": lambda x, v: tft.linalg.cross(x, v),
    "solve": lambda x, v: tft.linalg.solve(tft.eye(3) * x, v),
    "concat": lambda x, v: tft.concat([v, x]),
    "stack": lambda x, v: tft.stack([x[0], v[0]]),
    "diff": lambda x, v: tft.diff(x, prepend=v),
    "layer_norm": lambda x, v: x.real.layer_norm(3, v, v),
}


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("name", WITH_A_LIST)
def test_a_list_of_floats_is_as_precise_as_the_tensor_beside_it(name, dtype):
    values = [0.1, 0.2, 0.3]
    x, call = tft.tensor([0.1, 0.7, 0.3], dtype), WITH_A_LIST[name]
    assert_same(call(x, values), call(x, tft.tensor(values, x.real.dtype)).numpy())


def test_a_list_keeps_its_digits_in_a_gradient():
    x = tft.ones(2, dtype="float64", requires_grad=True)
    ((x * [0.1, 1e300]).sum() + x @ [0.1, 0.0]).backward()
    assert x.grad.tolist() == [0.2, 1e300]


@pytest.mark.parametrize("dtypes", list(itertools.permutations(["uint64", "int8", "float32"])))
def test_three_operands_promote_alike_in_any_order(dtypes):
    assert_same(tft.addcmul(*(tft.ones((), dtype=dtype) for dtype in dtypes)), np.float32(2))
