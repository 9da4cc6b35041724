"""Norms, padding, pooling and resizing against NumPy. The ecosystem tests ask PyTorch."""

import numpy as np
import pytest
from image_cases import IMAGES, NORMS, POSITIONS, SOURCES, evaluate, image
from numpy.lib.stride_tricks import sliding_window_view
from support import LAYOUTS, laid_out, leaf

import tftensor as tft
from tftensor import nn

F = nn.functional


def standardised(a, axes):
    return (a - a.mean(axes, keepdims=True)) / np.sqrt(a.var(axes, keepdims=True) + 1e-5)


def padded(a, *amounts, **options):
    return np.pad(a, ((0, 0), (0, 0), *amounts), **options)


def windows(a, filler):
    """Of 3 by 3, with stride 2 and padding 1."""
    wide = padded(a, (1, 1), (1, 1), constant_values=filler)
    return sliding_window_view(wide, (3, 3), (2, 3))[:, :, ::2, ::2]


def stretched(a, positions):
    return np.apply_along_axis(lambda row: np.interp(positions, np.arange(9), row), -1, a)


ORACLES = {
    "F.batch_norm(x, None, None, training=True)": lambda a: standardised(a, (0, 2, 3)),
    "F.instance_norm(x)": lambda a: standardised(a, (2, 3)),
    "F.group_norm(x, 2)": lambda a: standardised(a.reshape(2, 2, -1), 2).reshape(a.shape),
    "F.rms_norm(x, 9, eps=1)": lambda a: a / np.sqrt((a * a).mean(3, keepdims=True) + 1),
    "F.pad(x, (1, -2, 0, 3), value=7)": lambda a: padded(
        a[..., :-2], (0, 3), (1, 0), constant_values=7
    ),
    "F.pad(x, (8, 2, 1, 3), 'reflect')": lambda a: padded(a, (1, 3), (8, 2), mode="reflect"),
    "F.pad(x, (12, 2, 1, 3), 'replicate')": lambda a: padded(a, (1, 3), (12, 2), mode="edge"),
    "F.pad(x, (9, 2, 1, 3), 'circular')": lambda a: padded(a, (1, 3), (9, 2), mode="wrap"),
    "x.unfold(2, 3, 2)": lambda a: sliding_window_view(a, 3, 2)[:, :, ::2],
    "F.pixel_shuffle(x, 2)[:, 0, 1::2, ::2]": lambda a: a[:, 2],
    "F.unfold(x, 3, 1, 1, 2)": lambda a: (
        windows(a, 0).transpose(0, 1, 4, 5, 2, 3).reshape(2, 36, 20)
    ),
    "F.fold(F.unfold(x, 2, padding=1), (7, 9), 2, padding=1)": lambda a: 4 * a,
    "F.max_pool2d(x, 3, 2, 1)": lambda a: windows(a, -np.inf).max((4, 5)),
    "F.avg_pool2d(x, 3, 2, 1)": lambda a: windows(a, 0).mean((4, 5)),
    "F.avg_pool2d(x, 3, 2, 1, False, False)": lambda a: (
        windows(a, 0).sum((4, 5)) / windows(np.ones_like(a), 0).sum((4, 5))
    ),
    "F.adaptive_avg_pool2d(x, (2, 1))[..., 1, 0]": lambda a: a[:, :, 3:].mean((2, 3)),
    "F.adaptive_max_pool2d(x, 1, True)[1][..., 0, 0]": lambda a: a.reshape(2, 4, -1).argmax(2),
    "F.interpolate(x, scale_factor=(2, 3))": lambda a: a.repeat(2, 2).repeat(3, 3),
    "F.interpolate(x, (7, 4), mode='bilinear')": lambda a: stretched(
        a, np.arange(4) * 2.25 + 0.625
    ),
}


@pytest.mark.parametrize("has_specials", [False, True])
@pytest.mark.parametrize("source", ORACLES)
def test_against_numpy(source, has_specials, rng):
    values = image(rng)
    if has_specials:
        values[0, 0, 0, 0], values[0, 2, 6, 8], values[1, 2, 3, 3] = np.nan, np.inf, -np.inf
    for layout in LAYOUTS:
        x, same = laid_out(values, layout)
        found = evaluate(source, tft, x).numpy()
        np.testing.assert_allclose(
            found, ORACLES[source](same), rtol=1e-12, atol=1e-13, strict=True
        )


@pytest.mark.parametrize("dtype", [tft.float16, tft.bfloat16], ids=str)
@pytest.mark.parametrize("source", SOURCES)
def test_half_precision_rounds_once(source, dtype, rng):
    x = tft.tensor(image(rng), dtype=tft.float32)
    found, wide = evaluate(source, tft, x.to(dtype)), evaluate(source, tft, x)
    assert found.dtype == (tft.int64 if source in POSITIONS else dtype)
    assert found.tolist() == wide.to(found.dtype).tolist()


@pytest.mark.parametrize("source", NORMS + IMAGES)
def test_the_memory_format_is_kept(source, rng):
    x = tft.tensor(np.tile(image(rng), (9, 1, 1, 1)))
    plain = evaluate(source, tft, x)
    last = evaluate(source, tft, x.contiguous(memory_format=tft.channels_last))
    assert plain.is_contiguous()
    assert last.is_contiguous(memory_format=tft.channels_last)
    np.testing.assert_allclose(last, plain, rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("source", SOURCES)
def test_an_empty_batch(source, rng):
    x = tft.tensor(image(rng, 0), requires_grad=True)
    found = evaluate(source, tft, x)
    assert found.shape == (0, *evaluate(source, tft, tft.tensor(image(rng))).shape[1:])
    if source not in POSITIONS:
        found.sum().backward()
        assert x.grad.shape == x.shape


@pytest.mark.parametrize(
    "source",
    ["F.pad(x, (0, 0), 'reflect')", "F.pixel_shuffle(x, 1)", "F.interpolate(x, (7, 9))",
     "F.max_pool2d(x, 1)", "F.avg_pool2d(x, 1)", "F.unfold(x, 1)"],
)  # fmt: skip
def test_a_result_that_changes_nothing_is_still_a_copy(source):
    x = tft.ones((1, 4, 7, 9))
    assert evaluate(source, tft, x).fill_(5).sum().item() == 5 * x.sum().item() == 5 * x.size


@pytest.mark.parametrize(
    ("momentum", "shares"), [(0.25, (0.5625, 0.1875, 0.25)), (None, (0, 0.5, 0.5))]
)
def test_running_statistics(momentum, shares, rng):
    layer, batches = (
        nn.BatchNorm2d(4, momentum=momentum, dtype=tft.float64),
        [image(rng), image(rng)],
    )
    for batch in batches:
        layer(tft.tensor(batch)).sum().backward()
    mean = np.dot(shares, [np.zeros(4), *(a.mean((0, 2, 3)) for a in batches)])
    var = np.dot(shares, [np.ones(4), *(a.var((0, 2, 3), ddof=1) for a in batches)])
    found = layer.eval()(tft.tensor(batches[0])).detach()
    expected = (batches[0] - mean[:, None, None]) / np.sqrt(var[:, None, None] + 1e-5)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-13)
    assert layer.num_batches_tracked.item() == 2
    layer.reset_running_stats()
    assert (layer.running_mean.tolist(), layer.running_var.tolist()) == ([0] * 4, [1] * 4)


def test_unfold_is_a_view_that_is_writable_unless_it_overlaps():
    x = tft.arange(5)
    overlapping = x.unfold(0, 3, 1)
    x.unfold(0, 2, 3).fill_(9)
    assert overlapping.tolist() == [[9, 9, 2], [9, 2, 9], [2, 9, 9]]
    with pytest.raises(ValueError, match="overlaps itself"):
        overlapping.add_(1)


def test_gradients_through_unfold_and_writes():
    x = leaf(1.0, 2.0, 3.0, 4.0, 5.0)
    y = x * 1
    y.unfold(0, 2, 3).mul_(3)
    y.unfold(0, 3, 1)[1:].sum().backward()
    assert x.grad.tolist() == [0, 3, 2, 6, 3]


@pytest.mark.parametrize(
    "view",
    ["y.unfold(0, 2, 1)", "y.unfold(1, 5, 2)[1:]", "y.unfold(0, 3, 1).unfold(1, 3, 2)",
     "y.T.unfold(0, 4, 3)[::-1]", "y.unfold(1, 4, 1).unfold(2, 2, 1)",
     "y.unfold(1, 3, 1).expand(2, 4, 5, 3)"],
)  # fmt: skip
def test_an_overlapping_view_follows_a_recorded_write(view, rng):
    x = tft.tensor(rng.normal(size=(4, 7)), requires_grad=True)
    y = x * 1
    windows = eval(view, {"y": y})
    y.mul_(3)
    sources = np.asarray(eval(view, {"y": tft.arange(28).reshape(4, 7)})[1:])
    uses = np.bincount(sources.ravel(), minlength=28).reshape(4, 7)
    (counted,) = tft.autograd.grad(windows[1:].sum(), x, retain_graph=True)
    assert counted.tolist() == (3 * uses).tolist()
    (slope,) = tft.autograd.grad(windows[1:].square().sum(), x, create_graph=True)
    np.testing.assert_allclose(slope.detach(), 18 * uses * x.detach().numpy(), rtol=1e-14)
    assert tft.autograd.grad(slope.sum(), x)[0].tolist() == (18 * uses).tolist()


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("F.batch_norm(x, None, None)", ValueError, "needs both running statistics"),
        ("F.batch_norm(x, b, w[:3])", tft.ShapeError, "running variance has shape"),
        ("F.batch_norm(x, b.long(), w, training=True)", TypeError, "running statistic is int64"),
        ("F.batch_norm(x, b.requires_grad_(), w)", RuntimeError, "running statistic"),
        (
            "F.batch_norm(x[:1, :, 0, 0], b, w, training=True)",
            tft.ShapeError,
            "more than one value",
        ),
        ("F.instance_norm(w)", tft.ShapeError, "needs shape"),
        ("F.group_norm(x, 3)", tft.ShapeError, "4 channels do not make 3"),
        ("F.rms_norm(x, 8)", tft.ShapeError, "does not end in"),
        ("F.rms_norm(x, 9, eps=-1)", ValueError, "epsilon"),
        ("F.pad(x, (1,))", ValueError, "two amounts"),
        ("F.pad(w, (1, 1, 1, 1))", tft.ShapeError, "lacks 2 axes"),
        ("F.pad(x, (9, 0), 'reflect')", tft.ShapeError, "too short"),
        ("F.pad(x, (10, 0), 'circular')", tft.ShapeError, "too short"),
        ("F.pad(x, (-5, -5))", tft.ShapeError, "cannot crop"),
        ("F.pad(x, (1, 1), 'reflect', 1)", ValueError, "takes no value"),
        ("x.unfold(3, 10, 1)", tft.ShapeError, "does not fit"),
        ("x.unfold(3, 2, 0)", ValueError, "step"),
        ("F.pixel_shuffle(x, 3)", tft.ShapeError, r"C \* 9"),
        ("F.fold(x[0], 5, 2)", tft.ShapeError, r"C \* 4, 16"),
        ("F.max_pool2d(x, 8)", tft.ShapeError, "window of 8 does not fit"),
        ("F.max_pool2d(x, 2, 0)", ValueError, "stride is 0"),
        ("F.max_pool2d(x, 2, padding=2)", ValueError, "more than half"),
        ("F.max_pool2d(x, (1, 2, 3))", ValueError, "kernel_size must be one value or 2"),
        ("F.max_pool2d(x, 2**64 + 2)", OverflowError, "kernel_size"),
        ("F.max_pool2d(x[..., :1], 2, 1, 1, 2)", ValueError, "only padding"),
        ("F.max_pool1d(x, 2)", tft.ShapeError, "needs rank 2 or 3"),
        ("F.avg_pool2d(x.long(), 2)", TypeError, "needs real floats"),
        ("F.avg_pool2d(x, 2, divisor_override=0)", ValueError, "must not be 0"),
        ("F.adaptive_avg_pool2d(x[..., :0], 1)", tft.ShapeError, "length of an axis is 0"),
        ("F.interpolate(x)", ValueError, "either size or scale_factor"),
        ("F.interpolate(x, 3, mode='linear')", tft.ShapeError, "needs rank 3"),
        ("F.interpolate(x, 3, align_corners=True)", ValueError, "takes no align_corners"),
        ("F.interpolate(x, scale_factor=0.01)", tft.ShapeError, "output size is 0"),
    ],
)
def test_errors_name_the_cause(source, error, message):
    with pytest.raises(error, match=message):
        evaluate(source, tft, tft.ones((2, 4, 7, 9)))
