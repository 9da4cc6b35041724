"""The math functions, against a higher precision. libtensor/tests sweeps them far more widely."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from support import (
    COMPLEX,
    FLOATS,
    LAYOUTS,
    SHAPES,
    SPECIALS,
    assert_close,
    assert_same,
    assert_same_bits,
    laid_out,
    sample,
    widened,
)  # fmt: skip

import tftensor as tft

pytestmark = pytest.mark.kernels

ANALYTIC = "exp expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh".split()
ANALYTIC += "arcsinh arccosh arctanh sqrt".split()


def by_mpmath(function, array):
    with mpmath.workprec(120):
        return np.array([np.longdouble(str(function(mpmath.mpf(x)))) for x in array.tolist()])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", [*ANALYTIC, "exp2"])
def test_within_two_ulp(name, dtype, rng):
    for shape in SHAPES:
        values = sample(rng, shape, dtype, specials=True)
        dense = getattr(tft, name)(tft.tensor(values))
        assert_close(dense, getattr(np, name)(widened(values)), dtype, 2)
        for layout in LAYOUTS[1:-1]:  # nor may a value depend on its position
            assert_same_bits(getattr(laid_out(values, layout)[0], name)(), dense.numpy())


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", [*ANALYTIC, "exp2"])
def test_zeros_keep_their_signs(name, dtype):
    zeros = np.array([0.0, -0.0], dtype)
    assert_same_bits(getattr(tft, name)(zeros), getattr(np, name)(widened(zeros)).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("name", "oracle"), [("pow", np.power), ("atan2", np.arctan2), ("hypot", np.hypot)]
)
def test_two_arguments(name, oracle, dtype, rng):
    pairs = np.array(list(itertools.product([*SPECIALS, 3, -3], repeat=2)), dtype).T
    x, y = np.concatenate([pairs, sample(rng, (2, 5000), dtype)], 1)
    actual, exact = getattr(tft, name)(x, y), oracle(widened(x), widened(y))
    assert_close(actual, exact, dtype, 2)
    assert np.array_equal(np.signbit(actual.numpy())[exact == 0], np.signbit(exact)[exact == 0])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, -1, -2, 0.5, -0.5, 2.5])
def test_scalar_exponents_follow_c99(exponent, dtype, rng):
    x = np.concatenate([np.array(SPECIALS, dtype), sample(rng, 2000, dtype)])
    exact = np.power(widened(x), np.full(x.shape, exponent, np.longdouble))
    actual = tft.tensor(x) ** exponent
    assert_close(actual, exact, dtype, 2)
    assert np.array_equal(np.signbit(actual.numpy())[exact == 0], np.signbit(exact)[exact == 0])


@pytest.mark.parametrize("dtype", FLOATS)
def test_exact_answers_are_exact(dtype):
    base, exponent = (grid.ravel() for grid in np.meshgrid(np.arange(-15, 16), np.arange(7)))
    assert_same(tft.pow(base.astype(dtype), exponent.astype(dtype)), (base**exponent).astype(dtype))
    steps = np.arange(11).astype(dtype)
    assert_same(tft.log10((10 ** np.arange(11)).astype(dtype)), steps)
    assert_same(tft.log2(2**steps), steps)
    assert_same(tft.exp2(steps), 2**steps)


@pytest.mark.parametrize("x", [np.float32(-0.838416338), np.float64(-0.84097094985811038)])
def test_asin_just_below_a_binade(x):
    assert_close(tft.asin(x), np.arcsin(np.longdouble(x)), x.dtype, 2)


def test_acosh_does_not_overflow():
    assert tft.tensor([1e25]).acosh().item() == np.float32(58.257774)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("function", "exact", "ulps"),
    [
        (tft.erf, mpmath.erf, 2),
        (tft.erfc, mpmath.erfc, 2),
        (tft.rsqrt, lambda x: 1 / mpmath.sqrt(x) if x > 0 else mpmath.nan, 2),
        (tft.sigmoid, mpmath.sigmoid, 3.5),
        (tft.gelu, lambda x: x * mpmath.ncdf(x), 8),
    ],
)
def test_against_mpmath(function, exact, ulps, dtype, rng):
    x = sample(rng, 1500, dtype)
    assert_close(function(x), by_mpmath(exact, x), dtype, ulps)


@pytest.mark.parametrize("dtype", FLOATS)
def test_activations_at_the_extremes(dtype):
    x = tft.tensor([-math.inf, -1e30, 0, 1e30, math.inf, math.nan], dtype)
    assert_same(x.sigmoid(), np.array([0, 0, 0.5, 1, 1, math.nan], dtype))
    for result in (x.gelu(), x.gelu("tanh"), x.relu()):
        assert_same(result, np.array([0, 0, 0, 1e30, math.inf, math.nan], dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_gelu_tanh_and_logaddexp(dtype, rng):
    x, y = sample(rng, (2, 3000), dtype)
    w = widened(x)
    exact = w / 2 * (1 + np.tanh(np.sqrt(2 / np.longdouble(np.pi)) * (w + 0.044715 * w**3)))
    assert_close(tft.gelu(x, "tanh"), exact, dtype, 3, scale=x)
    x, y = sample(rng, (2, 3000), dtype, specials=True)
    exact = np.logaddexp(widened(x), widened(y))
    assert_close(tft.logaddexp(x, y), exact, dtype, 2, scale=np.maximum(np.abs(exact), 1))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", [*ANALYTIC, "sign", "reciprocal", "square"])
def test_complex(name, dtype, rng):
    z = sample(rng, 500, dtype)
    assert_close(getattr(tft, name)(z), getattr(np, name)(widened(z)), dtype, 6)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_cuts_powers_and_modulus(dtype, rng):
    above, below = complex(-4, 0.0), complex(-4, -0.0)
    assert tft.tensor([above, below], dtype).sqrt().tolist() == [2j, -2j]
    assert (tft.tensor([above, below], dtype).acos().imag < 0).tolist() == [True, False]
    assert str(tft.tensor([complex(-0.0, 0.0)], dtype).expm1().tolist()) == "[0j]"
    assert (tft.tensor(1 + 2j, dtype) ** 4).item() == -7 - 24j
    z = sample(rng, 500, dtype)
    assert_close(tft.abs(z), np.abs(widened(z)), z.real.dtype, 2)
    assert_close(tft.pow(z, 0.3), widened(z) ** z.real.dtype.type(0.3), dtype, 6)


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", COMPLEX)
def test_a_modulus_does_not_depend_on_its_neighbours(dtype, rng):
    z, info = sample(rng, 37, dtype), np.finfo(dtype)
    usual = (tft.abs(z) * 2).tolist()
    for re, im, modulus in [
        (3 * info.tiny, 4 * info.tiny, 5 * info.tiny),
        (0, info.max / 4, info.max / 4),
        (np.nan, 0, np.nan),
        (1, np.nan, np.nan),
        (np.nan, -np.inf, np.inf),
    ]:
        z[5] = complex(re, im)
        np.testing.assert_array_equal(tft.abs(z) * 2, [*usual[:5], 2 * modulus, *usual[6:]])


def test_integers_compute_in_float32():
    assert_same(tft.tensor([1, -1]).acos(), np.array([0, np.pi], "float32"))
    assert_same(tft.tensor([True]).log(), np.zeros(1, "float32"))
