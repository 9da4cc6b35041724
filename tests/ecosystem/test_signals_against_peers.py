"""Convolutions against SciPy; short-time transforms and complex gradients against PyTorch."""

import itertools

import numpy as np
import pytest
import scipy.signal
import torch
from gradient_cases import COMPLEX, complex_arrays, evaluate

import tftensor as tft
import tftensor.torch as dialect


@pytest.mark.parametrize("name", tft.signal.__all__)
@pytest.mark.parametrize("dtype", ["complex128", "int64"])
def test_convolutions(name, dtype, rng):
    borders = [{"fillvalue": 2}, {"boundary": "wrap"}, {"boundary": "symm"}] if "2d" in name else []
    shapes = [((7, 6), (4, 3)), ((3, 2), (5, 6)), ((4, 4), (4, 4))]
    for pair, mode, options in itertools.product(shapes, ["full", "same", "valid"], [{}, *borders]):
        a, b = (rng.integers(-9, 9, shape).astype(dtype) for shape in pair)
        if dtype == "complex128":
            a, b = a + 1j * a[::-1], b + 1j * b[::-1]
        expected = getattr(scipy.signal, name)(a, b, mode, **options)
        if (name, mode) == ("correlate2d", "valid") and a.size < b.size:
            expected = scipy.signal.correlate(a, b, mode)  # the other conjugates in1 here
        found = getattr(tft.signal, name)(a, b, mode, **options).numpy()
        np.testing.assert_allclose(found, expected, atol=1e-10, strict=True)


def assert_same_in_torch(compute, *namespaces):
    expected = compute(torch)
    for xp in namespaces:
        for ours, theirs in zip(compute(xp), expected, strict=True):
            theirs = theirs.detach().resolve_conj().numpy()
            np.testing.assert_allclose(ours.detach().numpy(), theirs, 1e-9, 1e-11, strict=True)


def with_gradients(xp, source, arrays):
    leaves = [xp.tensor(array, requires_grad=True) for array in arrays]
    value = evaluate(source, xp, leaves)
    weights = np.exp(1j * np.arange(value.numel())).reshape(tuple(value.shape))
    loss = (value * xp.tensor(weights)).real.sum()
    return value, *xp.autograd.grad(loss, leaves, materialize_grads=True)


@pytest.mark.parametrize("case", COMPLEX, ids=str)
def test_complex_gradients(case):
    def compute(xp):
        source = case.source if xp is tft else case.torch or case.source
        return with_gradients(xp, source, complex_arrays(case))

    assert_same_in_torch(compute, tft, dialect)


@pytest.mark.parametrize(
    "source",
    [
        "xp.polar(a, b).angle() + xp.complex(a, b).sgn() * xp.complex(b, a)[None].mH",
        "xp.fft.hfft2(xp.fft.ihfft2(a.view(4, 10) * b[0], norm='ortho'), (-1, -1))",
        "xp.fft.irfftn(xp.fft.rfftn(a.view(4, 10), (5, 7)) * b[0], (-1, -1))",
        "xp.stft(a, 8, window=b[:8], return_complex=True)",
        "xp.stft(a.view(2, 20), 9, 2, 6, b[:6], False, normalized=True, return_complex=False)",
        "a.stft(8, 2, 8, b[:8], return_complex=True).conj().resolve_conj().istft(8, 2, 8, b[:8])",
        "a * xp.fft.fft(xp.fft.fftn(b.detach(), out=a.detach() * 1j), out=b.detach() * 1j)",
        "xp.stft(a * 1j, 8, 3, window=b[:8], pad_mode='constant')",
        "xp.stft(a, 8, 3, 8, xp.blackman_window(8, dtype=a.dtype), onesided=False, "
        "return_complex=True)",
        "xp.istft(xp.complex(a, b).view(5, 8), 8, 3, window=b[:8])",
        "xp.istft(xp.complex(a, b).view(8, 5), 8, 2, 7, b[:7], normalized=True, length=9)",
        "xp.istft(xp.complex(a, b).view(8, 5), 8, 4, 8, b[:8] * 1j, False, return_complex=True)",
        "a * xp.hann_window(40, False, dtype=a.dtype) + xp.hamming_window(40, dtype=a.dtype) * b",
    ],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:stft with return_complex=False")
def test_the_dialect(source, rng):
    arrays = rng.uniform(0.5, 2, (2, 40))
    assert_same_in_torch(lambda xp: with_gradients(xp, source, arrays), dialect)
