"""Norms, padding, pooling and resizing, on shapes that reach each path of the CPU's kernels."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import tftensor as tft

F = tft.nn.functional

# Runs of less than a vector and of many, few planes and many, and one piece or several.
SHAPES = [
    (1, 2, 5, 3),
    (3, 38, 4, 7),
    (2, 6, 9, 75),
    (1, 530, 4, 4),
    (1, 2, 3, 1100),
    (2, 4, 150, 131),
]
TOLERANCES = {"float32": 2e-5, "float64": 1e-12}


def padded(a, *amounts, **options):
    return np.pad(a, ((0, 0), (0, 0), *amounts), **options)


def windows(a, filler):
    wide = padded(a, (1, 1), (1, 1), constant_values=filler)
    return sliding_window_view(wide, (3, 3), (2, 3))[:, :, ::2, ::2]


def doubled(a):
    for axis in (2, 3):
        n = a.shape[axis]
        at = np.arange(2 * n)
        neighbours = (at // 2 + np.where(at % 2, 1, -1)).clip(0, n - 1)
        a = 0.75 * a.take(at // 2, axis) + 0.25 * a.take(neighbours, axis)
    return a


LINEAR = {
    "F.avg_pool2d(x, 3, 2, 1)": lambda a: windows(a, 0).mean((4, 5)),
    "F.avg_pool2d(x, (1, 2))": lambda a: (a[..., :-1:2] + a[..., 1::2]) / 2,
    "F.avg_pool1d(x.flatten(2), 3)": lambda a: sliding_window_view(
        a.reshape(*a.shape[:2], -1), 3, 2
    )[:, :, ::3].mean(3),
    "F.adaptive_avg_pool2d(x, (None, 1))": lambda a: a.mean(3, keepdims=True),
    "F.adaptive_avg_pool2d(x, 1)": lambda a: a.mean((2, 3), keepdims=True),
    "F.interpolate(x, scale_factor=(3, 2))": lambda a: a.repeat(3, 2).repeat(2, 3),
    "F.interpolate(x, scale_factor=2, mode='bilinear')": doubled,
    "F.pad(x, (1, 2, 3, -1))": lambda a: padded(a[:, :, :-1], (3, 0), (1, 2)),
    "F.pad(x, (2, 1, 0, 2), 'reflect')": lambda a: padded(a, (0, 2), (2, 1), mode="reflect"),
    "F.pad(x, (-1, 2), 'replicate')": lambda a: padded(a[..., 1:], (0, 0), (0, 2), mode="edge"),
    "F.pad(x, (0, 3, 1, 1), 'circular')": lambda a: padded(a, (1, 1), (0, 3), mode="wrap"),
}
# The axes of (samples, groups, members, positions) that share their statistics, and the groups.
NORMS = {
    "F.batch_norm(x, None, None, w, b, True)": ((0, 3), None),
    "F.instance_norm(x, None, None, w, b)": ((3,), None),
    "F.group_norm(x, 2, w, b)": ((2, 3), 2),
}


def run(source, dtype, is_last, gradient_for, **arrays):
    """The result, the gradient that it was given, and those of the arrays."""
    leaves = {name: tft.tensor(a, dtype=dtype) for name, a in arrays.items()}
    if is_last:
        leaves["x"] = leaves["x"].contiguous(memory_format=tft.channels_last)
    out = eval(source, {"F": F} | {name: x.requires_grad_() for name, x in leaves.items()})
    g = gradient_for(out.shape)
    gradients = tft.autograd.grad(out, [*leaves.values()], tft.tensor(g, dtype=dtype))
    return out.detach().numpy(), g, *(each.numpy() for each in gradients)


def eighths(shape):
    """Exact in every dtype, and with ties."""
    return np.random.default_rng(shape).integers(-40, 40, shape) / 8


def assert_close(found, expected, dtype):
    atol = TOLERANCES[dtype] * np.abs(expected).max()
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() <= atol


@pytest.fixture(
    params=[("float32", False), ("float32", True), ("float64", False), ("float64", True)], ids=str
)
def form(request):
    return request.param


@pytest.fixture(params=[*SHAPES[:-1], pytest.param(SHAPES[-1], marks=pytest.mark.full)], ids=str)
def values(request):
    return eighths(request.param)


@pytest.mark.kernels
def test_linear_maps_and_their_transposes(values, form, rng):
    probe = rng.normal(size=values.shape)
    for source, oracle in LINEAR.items():
        out, g, by_x = run(source, *form, eighths, x=values)
        assert_close(out, oracle(values), form[0])
        terms = oracle(probe) * g
        error = abs((by_x * probe).sum() - terms.sum())
        assert error <= TOLERANCES[form[0]] * np.linalg.norm(terms), source


@pytest.mark.kernels
def test_maxima_and_the_first_of_equals(values, form):
    out, g, by_x = run("F.max_pool2d(x, 3, 2, 1)", *form, eighths, x=values)
    taps = windows(values, -np.inf).reshape(*out.shape, 9)
    places = windows(np.arange(values.size).reshape(values.shape), 0).reshape(taps.shape)
    winners = np.take_along_axis(places, taps.argmax(4, keepdims=True), 4)
    np.testing.assert_array_equal(out, taps.max(4))
    np.testing.assert_array_equal(by_x.ravel(), np.bincount(winners.ravel(), g.ravel(), by_x.size))


@pytest.mark.kernels
@pytest.mark.parametrize("offset", [0, 4096])
def test_norms_and_their_gradients(values, form, offset):
    samples, channels = values.shape[:2]
    w, b = eighths((2, channels)) + 1 / 16
    for source, (axes, groups) in NORMS.items():
        out, g, *gradients = run(
            source, *form, lambda shape: eighths((2, *shape))[1], x=values + offset, w=w, b=b
        )
        grouped = samples, groups or channels, channels // (groups or channels), -1
        x, scaled = values.reshape(grouped), (g * w[:, None, None]).reshape(grouped)
        scale = (x.var(axes, keepdims=True) + 1e-5) ** -0.5
        normal = (x - x.mean(axes, keepdims=True)) * scale
        drift = scaled.mean(axes, keepdims=True) + normal * (scaled * normal).mean(
            axes, keepdims=True
        )
        normal, by_x = (a.reshape(g.shape) for a in (normal, (scaled - drift) * scale))
        assert_close(out, normal * w[:, None, None] + b[:, None, None], form[0])
        expected = by_x, (g * normal).sum((0, 2, 3)), g.sum((0, 2, 3))
        for found, exact in zip(gradients, expected, strict=True):
            assert_close(found, exact, form[0])


@pytest.mark.kernels
def test_norms_by_given_statistics(values, form):
    w, b, mean, root = eighths((4, values.shape[1], 1, 1))
    given = [mean.ravel().tolist(), (root**2).ravel().tolist()]
    source = f"F.batch_norm(x, *x.new_tensor({given}), w, b, eps=0.5)"
    out, g, by_x, by_w, _ = run(source, *form, eighths, x=values, w=w.ravel(), b=b.ravel())
    scale = (root**2 + 0.5) ** -0.5
    assert_close(out, (values - mean) * scale * w + b, form[0])
    assert_close(by_x, g * scale * w, form[0])
    assert_close(by_w, (g * (values - mean) * scale).sum((0, 2, 3)), form[0])


@pytest.mark.parametrize("is_last", [False, True])
@pytest.mark.parametrize("source", [*NORMS, "F.max_pool2d(x, 3, 2, 1) * w[0] + b[0]"])
def test_threads_change_no_bit(source, is_last, rng):
    x, (w, b) = rng.normal(size=(3, 6, 150, 131)), eighths((2, 6))
    found = set()
    for threads in (1, 2, 5):
        tft.set_num_threads(threads)
        results = run(source, "float32", is_last, eighths, x=x, w=w, b=b)
        found.add(b"".join(each.tobytes() for each in results))
    assert len(found) == 1


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("is_last", [False, True])
@pytest.mark.parametrize("source", [*NORMS, "F.batch_norm(x, b, w * w, w, b)"])
def test_half_precision_is_widened_a_piece_at_a_time(source, is_last, dtype):
    x, (w, b) = (
        tft.tensor(eighths(shape), dtype=tft.float32) for shape in ((3, 6, 150, 131), (2, 6))
    )
    x = x.contiguous(memory_format=tft.channels_last) if is_last else x
    found, wide = (eval(source, {"F": F, "x": a, "w": w, "b": b}) for a in (x.astype(dtype), x))
    assert found.tobytes() == wide.astype(dtype).tobytes()
