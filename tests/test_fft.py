"""Fourier transforms against NumPy's in long double."""

import concurrent.futures
import itertools

import numpy as np
import pytest

import tftensor as tft
from tftensor.errors import AxisError, ShapeError

NAMES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
PRECISIONS = ["float32", "float64"]
# Each radix, generic butterflies, splits with idle lanes, and Bluestein's method.
LENGTHS = [1, 2, 3, 4, 6, 7, 8, 15, 16, 22, 35, 64, 127, 131, 262, 400, 1001, 2048, 4374, 5003]


def values(rng, name, shape, precision):
    real = rng.standard_normal(shape).astype(precision)
    if name.startswith(("rfft", "ihfft")):
        return real
    return real + 1j * rng.standard_normal(shape).astype(precision)


def exactly(name, x, *arguments, **options):
    return getattr(np.fft, name)(x.astype(np.result_type(x, np.longdouble)), *arguments, **options)


def error_of(found, exact):
    """The root mean square, relative to the result's, in units of the dtype's epsilon."""
    squares = (np.abs(found - exact) ** 2).sum() / (np.abs(exact) ** 2).sum()
    return float(np.sqrt(squares) / np.finfo(found.dtype).eps)


def check(name, x, *arguments, **options):
    found = getattr(tft.fft, name)(tft.from_numpy(x), *arguments, **options).numpy()
    exact = exactly(name, x, *arguments, **options)
    assert (found.shape, found.dtype.kind) == (exact.shape, exact.dtype.kind)
    assert found.real.dtype == x.real.dtype
    assert error_of(found, exact) < 4, (name, x.shape, arguments, options)


def check_lengths(rng, name, precision, lengths, batches):
    for length, rows in itertools.product(lengths, batches):
        given = length // 2 + 1 if name in ("irfft", "hfft") else length
        check(name, values(rng, name, (rows, given), precision), length)


@pytest.mark.kernels
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", NAMES[:4])
def test_lengths_alone_and_in_batches(name, precision, rng):
    check_lengths(rng, name, precision, LENGTHS, [1])
    check_lengths(rng, name, precision, LENGTHS[:-3], [19])
    check_lengths(rng, name, precision, LENGTHS[:8], [49])


@pytest.mark.full
@pytest.mark.kernels
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", NAMES)
def test_every_short_length_and_some_long_ones(name, precision, rng):
    check_lengths(rng, name, precision, range(1, 300), [1, 3, 33])
    check_lengths(rng, name, precision, [44100, 2**17, 3**10, 127**2, 65537, 2 * 10007], [1, 3])


@pytest.mark.kernels
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_axes_and_layouts(name, precision, rng):
    for shape in (6, 5, 19), (131, 3, 4), (2, 1, 40):
        x = values(rng, name, shape, precision)
        for axes, given in itertools.product(
            [(0,), (0, 2), (2, 0), (1, 0, 2)], [x, x.T, x[::-1, :, ::-1]]
        ):
            check(name, given, axes=axes)


@pytest.mark.kernels
@pytest.mark.parametrize("precision", PRECISIONS)
def test_real_values_get_a_whole_spectrum(precision, rng):
    for shape in itertools.product([1, 19], [64, 65, 131, 262, 4100, 4101]):
        x = values(rng, "rfft", shape, precision)
        check("fft", x)
        check("fft", x.T, 70, 0)
        check("fftn", x)
        spectrum = tft.fft.fft(x).numpy()
        np.testing.assert_array_equal(spectrum[:, 1:], spectrum[:, :0:-1].conj())


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward", None])
def test_norms_padding_and_cropping(norm, rng):
    for name, n in itertools.product(NAMES, [3, 8, 15]):
        check(name, values(rng, name, (7, 4), "float64"), n, 0, norm)
    for name, s in itertools.product(NAMES[:4], [(9, 3), (2, 8), (-1, -1)]):
        check(f"{name}2", values(rng, name, (2, 7, 4), "float64"), s, (-2, -1), norm)


@pytest.mark.full
@pytest.mark.parametrize("name", NAMES[:4])
def test_it_is_as_accurate_as_numpy(name, rng):
    ratios = []
    for length in [64, 243, 1000, 1009, 1024, 17 * 31, 44100, 65536, 100_003]:
        given = length // 2 + 1 if name == "irfft" else length
        x = values(rng, name, (max(100_000 // length, 1), given), "float64")
        exact = exactly(name, x, length)
        ours, theirs = getattr(tft.fft, name)(x, length).numpy(), getattr(np.fft, name)(x, length)
        ratios.append(error_of(ours, exact) / error_of(theirs, exact))
    # Without fused multiply-adds, it rounds as often as NumPy does.
    assert np.mean(ratios) < (1.1 if tft.info()["isa"] == "baseline" else 1), ratios


@pytest.mark.parametrize("shape", [(1, 60_000), (3, 20_011), (150, 256), (5, 8192), (20_001, 6)])
def test_threads_change_no_value(shape, rng):
    x, before, results = tft.tensor(values(rng, "rfft", shape, "f")), tft.get_num_threads(), []
    try:
        for threads in 1, 2, 5:
            tft.set_num_threads(threads)
            spectrum = tft.fft.rfft2(x)
            results.append(spectrum.tobytes() + tft.fft.irfft(spectrum, shape[1]).tobytes())
    finally:
        tft.set_num_threads(before)
    assert len(set(results)) == 1


@pytest.mark.parametrize("length", [16, 15, 4096, 131])
def test_a_nan_stays_in_its_row(length, rng):
    x = values(rng, "rfft", (20, length), "float32")
    clean = tft.fft.rfft(x).numpy()
    x[3, 1] = np.nan
    spoiled = tft.fft.rfft(x).numpy()
    assert np.isnan(spoiled[3]).all()
    np.testing.assert_array_equal(np.delete(spoiled, 3, 0), np.delete(clean, 3, 0))
    assert not clean[:, 0].imag.any()


def test_threads_share_plans_while_they_are_dropped(rng):
    signals = [values(rng, "fft", length, "float64") for length in range(120, 200)]

    def work(start):
        for x in signals[start::2]:
            np.testing.assert_allclose(tft.fft.fft(x), np.fft.fft(x), atol=1e-12)
            if len(x) % 50 == 0:
                tft.empty_cache()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [0, 1, 0, 1]))


def test_empty_tensors():
    assert tft.fft.rfft(tft.zeros(0, 6)).shape == (0, 4)
    assert tft.fft.fft(tft.zeros(0), 2).tolist() == [0, 0]


@pytest.mark.parametrize(("length", "hop", "width"), [(16, 4, 16), (15, 4, 9), (8, 3, 8)])
@pytest.mark.parametrize("kind", ["rfft", "fft"])
def test_stft_and_its_inverse(kind, length, hop, width, rng):
    x, window = values(rng, kind, (2, 50), "float64"), tft.hamming_window(width, dtype="float64")
    np.testing.assert_allclose(window, np.hamming(width + 1)[:-1])
    weights = np.pad(window.numpy(), ((length - width) // 2, (length - width + 1) // 2))
    padded = np.pad(x, [(0, 0), (length // 2,) * 2], "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, length, -1)[:, ::hop] * weights
    spectra = tft.stft(x, length, hop, width, window)
    np.testing.assert_allclose(spectra, getattr(np.fft, kind)(frames).mT, atol=1e-13)
    back = tft.istft(spectra, length, hop, width, window, length=50, return_complex=kind == "fft")
    np.testing.assert_allclose(back, x, atol=1e-13)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("tft.fft.fft(x, -1)", ValueError, "-1 points"),
        ("tft.fft.irfft(x[:1])", ValueError, "0 points"),
        ("tft.fft.fft(x[:0])", ValueError, "0 points"),
        ("tft.fft.fft(x, 2**60)", ValueError, "points"),
        ("tft.fft.fft2(x)", AxisError, "axis -2"),
        ("tft.fft.fft(x[0])", AxisError, "rank 0"),
        ("tft.stft(x, 16, center=False)", ShapeError, "does not fit"),
        ("tft.stft(x, 4, window=x)", ShapeError, r"window of shape \(4,\)"),
        ("tft.stft(x, 2)", ValueError, "hop_length"),
        ("tft.istft(x, 4)", TypeError, "complex"),
        ("tft.istft(x[:, None] * 1j, 4)", ShapeError, "3, frames"),
        ("tft.hann_window(4, dtype='int8')", TypeError, "int8"),
    ],
)
def test_refusals(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, {"tft": tft, "x": tft.ones(8)})
