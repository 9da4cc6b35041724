"""Exact element-wise operations, against NumPy."""

import itertools
import operator

import numpy as np
import pytest
from support import (
    COMPLEX,
    DTYPES,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    NUMBERS,
    REALS,
    SHAPES,
    assert_close,
    assert_same,
    assert_same_bits,
    laid_out,
    sample,
    widened,
)  # fmt: skip

import tftensor as tft

pytestmark = pytest.mark.kernels

BITS = ["bool", *INTEGERS]
ORDERED = ["bool", *REALS]


def whole(function):
    return lambda x: function(x) if x.dtype.kind in "fc" else x


def floor_divide(x, y):
    """At infinities the Array API standard departs from NumPy."""
    if x.dtype.kind != "f":
        return x // y
    return np.where(np.isinf(x) | np.isinf(y), np.floor(x / y), x // y)


UNARY = {
    "abs": (np.abs, ORDERED),
    "neg": (np.negative, NUMBERS),
    "positive": (np.positive, NUMBERS),
    "sign": (np.sign, REALS),
    "square": (np.square, REALS),
    "reciprocal": (np.reciprocal, FLOATS),
    "sqrt": (np.sqrt, FLOATS),
    "conj": (np.conj, NUMBERS),
    "floor": (whole(np.floor), REALS),
    "ceil": (whole(np.ceil), REALS),
    "trunc": (whole(np.trunc), REALS),
    "round": (whole(np.rint), NUMBERS),
    "isnan": (np.isnan, DTYPES),
    "isinf": (np.isinf, DTYPES),
    "isfinite": (np.isfinite, DTYPES),
    "signbit": (np.signbit, REALS),
    "logical_not": (np.logical_not, DTYPES),
    "bitwise_not": (np.invert, BITS),
    "relu": (lambda x: np.where(x <= 0, np.zeros_like(x), x), REALS),
}
BINARY = {
    "add": (np.add, DTYPES),
    "sub": (np.subtract, NUMBERS),
    "mul": (np.multiply, ORDERED),
    "div": (np.divide, FLOATS),
    "floor_divide": (floor_divide, REALS),
    "remainder": (np.remainder, REALS),
    "maximum": (np.maximum, ORDERED),
    "minimum": (np.minimum, ORDERED),
    "copysign": (np.copysign, FLOATS),
    "nextafter": (np.nextafter, FLOATS),
    "eq": (np.equal, DTYPES),
    "ne": (np.not_equal, DTYPES),
    "lt": (np.less, ORDERED),
    "le": (np.less_equal, ORDERED),
    "gt": (np.greater, ORDERED),
    "ge": (np.greater_equal, ORDERED),
    "logical_and": (np.logical_and, DTYPES),
    "logical_or": (np.logical_or, DTYPES),
    "logical_xor": (np.logical_xor, DTYPES),
    "bitwise_and": (np.bitwise_and, BITS),
    "bitwise_or": (np.bitwise_or, BITS),
    "bitwise_xor": (np.bitwise_xor, BITS),
    "bitwise_left_shift": (np.left_shift, INTEGERS),
    "bitwise_right_shift": (np.right_shift, INTEGERS),
}


def rows(table):
    return [(name, dtype) for name, (_, dtypes) in table.items() for dtype in dtypes]


@pytest.mark.parametrize(("name", "dtype"), rows(UNARY))
def test_unary(name, dtype, rng):
    for shape in SHAPES:
        values = sample(rng, shape, dtype, specials=True)
        for layout in LAYOUTS:
            tensor, array = laid_out(values, layout)
            expected = np.asarray(UNARY[name][0](array))
            assert_same_bits(getattr(tft, name)(tensor), expected)
            if layout != "broadcast":
                assert getattr(tensor, name + "_")() is tensor
                assert_same(tensor, expected.astype(dtype))


@pytest.mark.parametrize(("name", "dtype"), rows(BINARY))
def test_binary(name, dtype, rng):
    # Which zero is the larger is left open, as it is in NumPy.
    check = assert_same if name in ("maximum", "minimum") else assert_same_bits
    for shape in SHAPES:
        left, right = (sample(rng, shape, dtype, specials=True) for _ in range(2))
        for first, second in zip(LAYOUTS * 2, LAYOUTS + LAYOUTS[1:] + LAYOUTS[:1], strict=True):
            (a, x), (b, y) = laid_out(left, first), laid_out(right, second)
            expected = np.asarray(BINARY[name][0](x, y))
            check(getattr(a, name)(b), expected)
            if first != "broadcast":
                assert getattr(a, name + "_")(b) is a
                assert_same(a, expected.astype(dtype))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("function", [operator.mul, operator.truediv])
def test_complex_arithmetic(function, dtype, rng):
    x, y = sample(rng, 1003, dtype), sample(rng, 1003, dtype)
    actual = function(tft.tensor(x), tft.tensor(y))
    assert_close(actual, function(widened(x), widened(y)), dtype, 4)
    for i in range(0, 1003, 17):
        assert function(tft.tensor(x[i]), tft.tensor(y[i])).item() == actual[i].item()


@pytest.mark.parametrize(
    "shapes",
    [
        [(4, 1), (5,)],
        [(3, 1, 5, 1), (4, 1, 6)],
        [(20011, 3), (3,)],
        [(20011, 3), (20011, 1)],
        [(301, 100), (100,)],
        [(40, 1, 32), (1, 50, 32)],
        [(2, 1), (2, 30000)],
        [(0, 1), (1, 4)],
    ],
)
def test_broadcasting(shapes, rng):
    x, y = (sample(rng, shape, "float32") for shape in shapes)
    assert_same(tft.tensor(x) - tft.tensor(y), x - y)
    assert_same(tft.tensor(y) - tft.tensor(x), y - x)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("shape", [(3, 70, 2, 90), (2, 3, 150, 131), (4, 1, 300, 67)])
def test_every_permutation(shape, dtype, rng):
    array = sample(rng, shape, dtype)
    tensor = tft.tensor(array)
    for axes in itertools.permutations(range(4)):
        copy = tensor.permute(axes).contiguous()
        assert copy.is_contiguous()
        assert_same(copy, array.transpose(axes))
        assert_same(copy + tensor.permute(axes), 2 * array.transpose(axes))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_beyond_the_cache(dtype, rng):
    """Streamed stores, with rows that start anywhere in a cache line."""
    rows = 36_000_000 // np.dtype(dtype).itemsize // 2003
    x = rng.integers(0, 100, (rows, 2003), "uint8").astype(dtype)
    a = tft.tensor(x)
    assert_same(a + a[::-1], x + x[::-1])
    assert_same(a[1:, 1:] * 2 + a[:-1, :-1], x[1:, 1:] * 2 + x[:-1, :-1])
    assert_same(a.T.contiguous(), x.T)
    narrow = x.reshape(-1)[: x.size // 3 * 3].reshape(3, -1)
    assert_same(tft.tensor(narrow).T.contiguous(), narrow.T)  # its tiles are dense runs
    assert_same(a * a[:1] - (a + 1) * a[::-1].clone().eval(), x * x[:1] - (x + 1) * x[::-1])


def saturated(values, dtype):
    info = np.iinfo(dtype)
    numbers = [0 if np.isnan(v) else int(min(max(v, info.min), info.max)) for v in values.tolist()]
    return np.array(numbers, dtype)


@pytest.mark.parametrize("source", DTYPES)
@pytest.mark.parametrize("target", DTYPES)
def test_casts(source, target, rng):
    array = sample(rng, 331, source, specials=True)
    if source in FLOATS:
        edges = [sign * 2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1)]
        edges = np.array(edges, source)
        array = np.concatenate([edges, np.nextafter(edges, 0), edges - 1, array])
    if source in COMPLEX and target in REALS:
        with pytest.raises(TypeError, match="imaginary"):
            tft.tensor(array).to(target)
    elif source in FLOATS and target in INTEGERS:
        assert_same(tft.tensor(array).to(target), saturated(array, target))
    else:
        assert_same(tft.tensor(array).to(target), array.astype(target))


@pytest.mark.parametrize("real", FLOATS)
@pytest.mark.parametrize("integer", INTEGERS)
def test_casts_of_one_large_number_among_small_ones(real, integer):
    powers = [sign * 2**n for n in (0, 7, 8, 15, 16, 31, 32, 62) for sign in (1, -1)]
    for large in [power + step for power in powers for step in (-1, 0, 1)]:
        numbers = np.arange(700) % 100
        numbers[300] = large
        whole = numbers.astype(integer)
        assert_same(tft.tensor(whole).to(real), whole.astype(real))
        for fraction in (0, 0.5):
            reals = (numbers + fraction).astype(real)
            reals[600] = np.nan
            assert_same(tft.tensor(reals).to(integer), saturated(reals, integer))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_division_by_a_python_integer(dtype, rng):
    info = np.iinfo(dtype)
    near_powers = {s * 2**n + d for n in range(65) for d in (-1, 0, 1) for s in (1, -1)}
    divisors = {*near_powers, *range(-130, 260), *sample(rng, 40, dtype).tolist()}
    edges = np.array([n for n in near_powers if info.min <= n <= info.max], dtype)
    everything = np.arange(-128, 128).astype(dtype)
    for divisor in (n for n in divisors if info.min <= n <= info.max):
        multiples = sample(rng, 40, dtype) // divisor * divisor
        x = np.concatenate([edges, everything, multiples, multiples - 1, multiples + 1])
        assert_same(tft.tensor(x) // divisor, x // divisor)
        assert_same(tft.tensor(x) % divisor, x % divisor)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_power(dtype, rng):
    base, exponent = sample(rng, 200, dtype), rng.integers(0, 70, 200).astype(dtype)
    assert_same(tft.tensor(base) ** tft.tensor(exponent), base**exponent)
    for power in range(5):
        assert_same(tft.tensor(base) ** power, base**power)


def test_negative_integer_exponents():
    assert (tft.tensor([2, 1, -1, -1, 0]) ** tft.tensor([-1, -5, -3, -2, -1])).tolist() == [
        0,
        1,
        -1,
        1,
        0,
    ]
    with pytest.raises(ValueError, match="negative power"):
        tft.tensor([2]) ** -1


@pytest.mark.parametrize("dtype", INTEGERS[:4])
def test_division_never_traps(dtype):
    lowest = tft.full([70], np.iinfo(dtype).min, dtype=dtype)
    assert_same(lowest // -1, lowest.numpy())
    for result in (lowest // 0, lowest % 0, lowest % -1):
        assert not result.any()


@pytest.mark.parametrize("dtype", DTYPES)
def test_where(dtype, rng):
    for shape in SHAPES:
        condition, x, y = (
            sample(rng, shape, "bool"),
            sample(rng, shape, dtype),
            sample(rng, shape, dtype),
        )
        assert_same(tft.where(*map(tft.tensor, (condition, x, y))), np.where(condition, x, y))


@pytest.mark.parametrize("dtype", REALS)
def test_scaled_and_clipped(dtype, rng):
    x, y, z = (sample(rng, (131, 257), dtype) for _ in range(3))
    a, b, c = map(tft.tensor, (x, y, z))
    assert_same(a.add(b, alpha=3), x + 3 * y)
    assert_same(a.clone().sub_(b, alpha=3), x - 3 * y)
    assert_same(a.addcmul(b, c, value=2), x + 2 * y * z)
    assert_same(a.clone().addcmul_(b, c), x + y * z)
    assert_same(a.clip(1, 5), np.clip(x, 1, 5))
    assert_same(a.clone().clamp_(max=b), np.minimum(x, y))
    x, y, z = (v if dtype in FLOATS else v.astype("float32") for v in (x, y, z))
    assert_same(tft.addcdiv(a, b, c, value=2), x + 2 * y / z)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "formula",
    [
        "a * b + c",
        "c - a * b",
        "a / b + c",
        "(a - b) * (a - b)",
        "(a - c) * b",
        "(a - c) / 3",
        "2 * a * b + c",
        "2 * a / b + c",
        "a / c",
        "c - a",
        "1 / (a + a) - abs(-b) ** 2",
        "(a * b + c * a) / (a * b - 0.5) / 8 + a",
    ],
)
def test_chained_arithmetic_rounds_at_each_step(formula, dtype, rng):
    for width, is_column in itertools.product([70, 203, 1777], [False, True]):
        x, y = sample(rng, (2, 250, width), dtype, specials=True)
        z = x[:, :1] + 1 if is_column else x[0] + 1
        tensors = dict(zip("abc", map(tft.tensor, (x, y, z)), strict=True))
        assert_same_bits(eval(formula, tensors), eval(formula, {"a": x, "b": y, "c": z}))


def test_any_byte_but_zero_is_true():
    odd = tft.from_numpy(np.array([0, 1, 2, 255] * 20, "uint8").view("bool"))
    truth = tft.tensor([False, True, True, True] * 20)
    assert (odd == truth).all()
    assert (odd.sum().item(), (odd & truth).sum().item(), odd.argmax().item()) == (60, 60, 1)


def test_divmod():
    t = tft.tensor([7, -7])
    assert [part.tolist() for part in divmod(t, 2)] == [[3, -4], [1, 1]]
    assert [part.tolist() for part in divmod(9, t)] == [[1, -2], [2, -5]]
