"""Convolutions and their gradients, against plain sums in NumPy."""

import numpy as np
import pytest
from convolution_cases import (
    CASES,
    WINOGRAD,
    Case,
    assert_near,
    channels_last,
    drawn,
    oracle,
    with_gradients,
)
from support import LAYOUTS, assert_same, laid_out, peak_growth, run_python

import tftensor as tft
from tftensor.nn import functional as F

TOLERANCES = {"float64": 1e-14, "float32": 5e-6, "float16": 2**-11 + 5e-6, "bfloat16": 2**-8 + 5e-6}


def check(case, tensors, arrays, tolerance):
    for found, expected in zip(with_gradients(case, *tensors), oracle(case, *arrays), strict=True):
        assert found.dtype == tensors[0].dtype
        assert_near(found, expected, tolerance)


@pytest.mark.kernels
@pytest.mark.parametrize("arrange", [tft.asarray, channels_last])
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("case", CASES, ids=str)
def test_values_and_gradients(case, dtype, arrange, rng):
    arrays = drawn(case, rng, dtype)
    check(case, [arrange(tft.tensor(a).astype(dtype)) for a in arrays], arrays, TOLERANCES[dtype])


@pytest.mark.parametrize("layout", LAYOUTS[1:])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_any_strides(case, layout, rng):
    pairs = [laid_out(a.astype("float32"), layout) for a in drawn(case, rng, "float32")]
    arrays = [array.astype("float64") for _, array in pairs]
    check(case, [tensor for tensor, _ in pairs], arrays, TOLERANCES["float32"])


@pytest.mark.kernels
@pytest.mark.parametrize("arrange", [tft.asarray, channels_last])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_biases_in_both_directions(case, arrange, rng):
    arrays = drawn(case, rng, "float32")
    x, w, y = [arrange(tft.tensor(a, dtype="float32")) for a in arrays]
    ways = (case.convolve, x), (case.transposed, y)
    for (function, operand), expected in zip(ways, oracle(case, *arrays)[:2], strict=True):
        bias = rng.standard_normal(expected.shape[1], "float32")
        found = function(tft, operand, w, tft.tensor(bias))
        assert_near(found, expected + bias.reshape(-1, *[1] * case.naxes), TOLERANCES["float32"])


@pytest.mark.kernels
@pytest.mark.parametrize("special", [np.nan, np.inf])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_special_input_reaches_only_its_windows(case, special, rng):
    x, w, y = arrays = drawn(case, rng, "float32")
    x[(-1, -1, *[length // 2 for length in case.x[2:]])] = special
    with np.errstate(invalid="ignore"):
        check(case, [tft.tensor(a, dtype="float32") for a in (x, w, y)], arrays, 5e-6)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_threads_change_no_bit(case, rng):
    arrays, found, before = drawn(case, rng, "float32"), [], tft.get_num_threads()
    try:
        for threads in (1, 5):
            tft.set_num_threads(threads)
            found.append(with_gradients(case, *[tft.tensor(a, dtype="float32") for a in arrays]))
    finally:
        tft.set_num_threads(before)
    for alone, shared in zip(*found, strict=True):
        assert_same(alone, shared.numpy())


def test_without_winograd_integers_are_exact():
    code = f"""
        x, w = [tft.randint(-9, 9, s).astype("float32") for s in {WINOGRAD[1][:2]}]
        convolve = tft.nn.functional.conv2d
        print(bool((convolve(x, w) == convolve(x.double(), w.double())).all()))
    """
    assert run_python(code, TFTENSOR_WINOGRAD="0") == "True\n"
    assert run_python(code, TFTENSOR_WINOGRAD="1") == "False\n"


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_same_padding_puts_the_odd_one_last(size):
    x = np.arange(1.0, 7.0)
    found = F.conv1d(tft.tensor(x)[None], tft.ones((1, 1, size), dtype="float64"), padding="same")
    assert_same(found[0], np.convolve(x, np.ones(size))[size // 2 :][:6])


@pytest.mark.parametrize("case", [c for c in CASES if c.naxes > 1 and c.w[1] > 1], ids=str)
def test_the_layout_is_kept(case):
    x, w, y = tft.ones(case.x), tft.ones(case.w), tft.ones(case.y)
    for function, operand in (case.convolve, x), (case.transposed, y):
        assert function(tft, operand, w).is_contiguous()
        for operands in (channels_last(operand), w), (channels_last(operand), channels_last(w)):
            assert tft.moveaxis(function(tft, *operands), 1, -1).is_contiguous()


@pytest.mark.parametrize(
    ("x", "w"), [((0, 2, 5), (3, 2, 2)), ((4, 0, 5), (3, 0, 2)), ((4, 2, 5), (0, 2, 2))]
)
def test_empty_operands(x, w):
    x, w = tft.ones(x, requires_grad=True), tft.ones(w, requires_grad=True)
    result = F.conv1d(x, w, tft.full(w.shape[:1], 7.0))
    assert_same(result.detach(), np.full((len(x), len(w), 4), 7, "float32"))
    result.sum().backward()
    for operand in x, w:
        assert_same(operand.grad, np.zeros(operand.shape, "float32"))


@pytest.mark.unsanitized  # which holds on to freed memory
def test_no_matrix_of_windows_is_made():
    """It would take 200 MiB, and the input takes 8."""
    shapes = (1, 32, 256, 256), (32, 32, 5, 5)
    setup = f"x, w = [tft.randn(shape, requires_grad=True) for shape in {shapes}]"
    assert peak_growth(setup, "tft.nn.functional.conv2d(x, w, padding=2).sum().backward()") < 40


X, W = tft.ones((1, 4, 5, 5)), tft.ones((6, 4, 3, 3))


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("F.conv2d(X[:, :3], W)", ValueError, "needs 4 channels"),
        ("F.conv2d(X, W[0])", ValueError, "weight of rank 4"),
        ("F.conv2d(X[0, 0], W)", ValueError, "rank"),
        ("F.conv2d(X, W, tft.ones(5))", ValueError, "6 outputs, but the bias"),
        ("F.conv2d(X, W[:, :1], groups=4)", ValueError, "4 groups"),
        ("F.conv2d(X, W, groups=0)", ValueError, "groups"),
        ("F.conv2d(X, W, dilation=3)", ValueError, "spans 7"),
        ("F.conv2d(X, W, stride=0)", ValueError, "stride"),
        ("F.conv2d(X, W, stride=1.0)", TypeError, "stride"),
        ("F.conv2d(X, W, stride=(1, 1, 1))", ValueError, "stride"),
        ("F.conv2d(X, W, padding=-1)", ValueError, "padding"),
        ("F.conv2d(X, W, padding=2**62)", ValueError, "padding"),
        ("F.conv2d(X, W, padding='full')", ValueError, "'same' or 'valid'"),
        ("F.conv2d(X, W, stride=2, padding='same')", ValueError, "stride of 1"),
        ("F.conv2d(X, W[..., :0])", ValueError, "size"),
        ("F.conv2d(X.int(), W)", TypeError, "floats"),
        ("F.conv_transpose2d(X, W)", ValueError, "needs 6 channels"),
        ("F.conv_transpose2d(X, W[:4], output_padding=1)", ValueError, "output_padding"),
        ("F.conv_transpose2d(X, W[:4], padding=4)", ValueError, "output size"),
        ("tft.nn.Conv2d(4, 6, 3, groups=4)", ValueError, "4 groups"),
        ("tft.nn.Conv2d(4, 6, 3, padding_mode='wrap')", ValueError, "padding_mode"),
        ("tft.nn.ConvTranspose2d(4, 6, 3, 2)(X, (11, 13))", ValueError, "output_size"),
    ],
)
def test_errors_name_the_cause(source, error, message):
    with pytest.raises(error, match=message):
        eval(source)


@pytest.mark.full
@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(400))
def test_random_settings(seed):
    rng = np.random.default_rng(seed)
    naxes, groups = int(rng.integers(1, 4)), int(rng.choice([1, 1, 1, 2, 19]))
    channels, outputs = rng.choice([1, 1, 3, 16, 41][: 3 if groups > 2 else 5], 2).tolist()
    size, stride, padding, dilation = rng.integers(
        [[1], [1], [0], [1]], [[5], [4], [4], [3]], (4, naxes)
    )
    lengths = (size - 1) * dilation + 1 + rng.integers(0, [300, 40, 8][naxes - 1], naxes)
    x = int(rng.integers(1, 4)), groups * channels, *lengths.tolist()
    w = groups * outputs, channels, *size.tolist()
    case = Case(x, w, *[tuple(each.tolist()) for each in (stride, padding, dilation)])
    arrays = drawn(case, rng, "float32")
    arrangements = rng.choice([tft.asarray, channels_last], 3)
    tensors = [f(tft.tensor(a, dtype="float32")) for f, a in zip(arrangements, arrays, strict=True)]
    check(case, tensors, arrays, TOLERANCES["float32"])
