"""Convolutions of signals against sums of shifted copies. The ecosystem tests ask SciPy."""

import itertools

import numpy as np
import pytest

import tftensor as tft
from tftensor.errors import ShapeError

MODES = ["full", "same", "valid"]


def by_shifts(a, b, mode):
    full = np.zeros([n + m - 1 for n, m in zip(a.shape, b.shape, strict=True)], a.dtype)
    small, large = sorted([a, b], key=np.size)
    for index in np.ndindex(small.shape):
        place = tuple(slice(i, i + n) for i, n in zip(index, large.shape, strict=True))
        full[place] += small[index] * large
    kept = {"full": full.shape, "same": a.shape, "valid": abs(np.subtract(a.shape, b.shape)) + 1}
    starts = (np.array(full.shape) - kept[mode]) // 2
    return full[tuple(map(slice, starts, starts + kept[mode]))]


def draw(rng, shape, dtype):
    if dtype == "bool":
        return rng.random(shape) < 0.2
    if np.dtype(dtype).kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    imaginary = 1j * rng.standard_normal(shape) if "complex" in dtype else 0
    return (rng.standard_normal(shape) + imaginary).astype(dtype)


def assert_close(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(found, expected)
    else:
        tolerance = 16 * np.finfo(expected.dtype).eps * abs(expected).max()
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@pytest.mark.kernels
@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize(
    "dtype", ["float32", "float64", "complex64", "bool", "int8", "uint32", "int64"]
)
def test_convolve(dtype, method, rng):
    shapes = [
        ((2300,), (6,)),
        ((4,), (37,)),
        ((40,), (38,)),
        ((9, 20), (4, 3)),
        ((2, 140, 5), (2, 3, 2)),
        ((5, 4, 1), (2, 1, 1)),
    ]
    for (first, second), mode in itertools.product(shapes, MODES):
        a, b = draw(rng, first, dtype), draw(rng, second, dtype)
        assert_close(tft.signal.convolve(a, b, mode, method), by_shifts(a, b, mode))


@pytest.mark.full
@pytest.mark.parametrize("method", ["direct", "fft", "auto"])
@pytest.mark.parametrize("dtype", ["float64", "complex128", "uint16", "int64"])
def test_random_shapes_and_layouts(dtype, method, rng):
    shapes = [((30_000,), (700,)), ((2500, 3), (5, 2)), ((3, 2500), (4, 140)), ((2,) * 8, (2,) * 8)]
    shapes += [rng.integers(1, 9, (2, rank)) for rank in [1, 2, 3] * 30]
    for (first, second), mode in itertools.product(shapes, MODES[:2]):
        a, b = draw(rng, first[::-1], dtype).T, draw(rng, second, dtype)[::-1]
        found = tft.signal.correlate(a, b, mode, method)
        assert_close(found, by_shifts(a, np.flip(b).conj().astype(dtype), mode))


@pytest.mark.parametrize("dtype", ["uint16", "uint64"])
def test_the_largest_integers_are_exact_by_fft(dtype):
    """Their digits are all as large as can be, and each product wraps to 1."""
    a = np.full(3000, np.iinfo(dtype).max, dtype)
    expected = np.minimum(np.arange(1, 6000), np.arange(5999, 0, -1)).astype(dtype)
    assert_close(tft.signal.convolve(a, a, method="fft"), expected)


@pytest.mark.parametrize(
    ("first", "second", "command"),
    [(10_000, 5, "sliding_dots"), (10_000, 2000, "fft"), (10_000, 500, "overlap_save")],
)
def test_the_method_follows_the_sizes(first, second, command):
    with tft.profile() as profile:
        tft.signal.convolve(tft.ones(first), tft.ones(second))
    methods = {"sliding_dots", "fft", "overlap_save"}
    assert [event.kernel for event in profile.events if event.kernel in methods][-1] == command


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_signals_that_end_anywhere_in_a_block(dtype, rng):
    """A block of 1024 gives 1020 results, and real blocks go in pairs."""
    b = draw(rng, (1, 5), dtype)
    for length, mode in itertools.product([3055, 3056, 3057, 3060, 4076, 4080, 4085], MODES):
        a = draw(rng, (2, length), dtype)
        assert_close(tft.signal.convolve(a, b, mode, "fft"), by_shifts(a, b, mode))


def test_the_other_axes_broadcast(rng):
    a, b = draw(rng, (2100, 3, 1), "float64"), draw(rng, (4, 1, 2), "float64")
    rows = [[np.convolve(a[:, i, 0], b[:, 0, j]) for j in range(2)] for i in range(3)]
    assert_close(tft.signal.oaconvolve(a, b, axes=0), np.moveaxis(rows, -1, 0))


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@pytest.mark.parametrize("dtype", ["complex128", "int32"])
def test_numpys_meaning(name, dtype, rng):
    for n, m, mode in itertools.product([1, 4, 7], [1, 2, 5, 7], MODES):
        a, v = draw(rng, n, dtype), draw(rng, m, dtype)
        assert_close(getattr(tft, name)(a, v, mode), getattr(np, name)(a, v, mode))


def test_a_nan_stays_local_as_in_numpy():
    a = np.ones(5000)
    a[2500] = np.nan
    assert tft.convolve(a, np.ones(1000)).isnan().sum().item() == 1000


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("tft.signal.convolve(x, x[0])", ShapeError, "one rank"),
        ("tft.signal.convolve(x, x.T, 'valid')", ShapeError, "cover"),
        ("tft.signal.convolve(x, x[:0])", ShapeError, "needs elements"),
        ("tft.signal.correlate(x, x, 'all')", ValueError, "correlate: the mode"),
        ("tft.signal.convolve(x, x, method='slow')", ValueError, "method"),
        ("tft.signal.fftconvolve(x, x.T, axes=0)", ShapeError, "broadcast"),
        ("tft.signal.convolve2d(x, x, boundary='edge')", ValueError, "boundary"),
        ("tft.signal.convolve2d(x[0], x[0])", ShapeError, "matrices"),
        ("tft.convolve(x, x)", ShapeError, "vectors"),
        ("tft.correlate([], [1])", ShapeError, "not empty"),
    ],
)
def test_refusals(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, {"tft": tft, "x": tft.ones(2, 3)})
