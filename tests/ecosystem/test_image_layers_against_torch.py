"""Norms, padding, pooling and resizing, as functions and as layers, against PyTorch."""

import itertools

import numpy as np
import pytest
import torch
from image_cases import POSITIONS, SOURCES, evaluate, image

import tftensor as tft


def compare(source, values):
    found = []
    for xp in (tft, torch):
        x = xp.tensor(values, requires_grad=True)
        out = evaluate(source, xp, x)
        found.append([out.detach().numpy()])
        if out.requires_grad and np.isfinite(values).all():
            out.backward(xp.tensor(np.random.default_rng(0).uniform(size=tuple(out.shape))))
            found[-1].append(x.grad.numpy())
    for ours, theirs in zip(*found, strict=True):
        np.testing.assert_allclose(
            ours, theirs, rtol=1e-11, atol=1e-12, strict=True, err_msg=source
        )


@pytest.mark.parametrize("special", [0.0, np.nan, -np.inf])
@pytest.mark.parametrize("source", SOURCES)
def test_function(source, special, rng):
    values = image(rng)
    values[0, 1, 0, 0] = values[1, 2, 6, 4] = special
    compare(source, values)


@pytest.mark.parametrize("source", POSITIONS)
def test_the_padding_never_wins(source):
    compare(source, np.full((1, 4, 7, 9), -np.inf))


@pytest.mark.parametrize(
    ("size", "stride", "ceil"), [*itertools.product((1, 2, 3, 4), (1, 2, 5), (False, True))]
)
def test_every_window(size, stride, ceil, rng):
    values = image(rng, 1)
    for padding in range(size // 2 + 1):
        window = f"x[0], {size}, {stride}, {padding}"
        for flag in (False, True):
            compare(f"F.avg_pool2d({window}, {ceil}, {flag})", values)
            compare(f"F.max_pool2d({window}, {1 + flag}, {ceil}, True)[0]", values)
            compare(f"F.max_pool2d({window}, {1 + flag}, {ceil}, True)[1]", values)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic", "area"])
def test_every_size(mode, rng):
    values = image(rng, 1)
    targets = [f"({n}, {n + 1})" for n in (1, 2, 3, 7, 8, 13, 21)]
    targets += [f"scale_factor={factor}" for factor in (0.3, 0.5, 1.3, 2, 2.7)]
    targets += ["scale_factor=1.3, recompute_scale_factor=True"]
    for target, corners in itertools.product(targets, (False, True) if "bi" in mode else (None,)):
        compare(f"F.interpolate(x, {target}, mode={mode!r}, align_corners={corners})", values)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_nearest_positions_on_boundaries(mode, dtype):
    pairs = [(26, 22), (14, 46), (2, 82), (6, 74), (78, 66), (28, 184), (130, 110), (300, 224)]
    pairs += itertools.product(range(2, 60, 4), range(3, 200, 14))
    targets = [(length, {"size": count}) for length, count in pairs]
    targets += [(n, {"scale_factor": f}) for n in (5, 9, 60) for f in (0.7, 1.1, 1.2, 2.1, 10 / 3)]
    for (length, target), naxes in itertools.product(targets, (1, 2)):
        values = np.arange(length**naxes, dtype=dtype).reshape(1, 1, *[length] * naxes)
        ours, theirs = (
            xp.nn.functional.interpolate(xp.tensor(values), mode=mode, **target).numpy()
            for xp in (tft, torch)
        )
        np.testing.assert_array_equal(ours, theirs, f"{values.shape} {target}")


def test_volumes(rng):
    compare("F.interpolate(x[None], (3, 9, 4), mode='trilinear')", image(rng))


@pytest.mark.parametrize(
    "source",
    [
        "BatchNorm2d(4)", "BatchNorm2d(4, 0.1, None, False)", "BatchNorm1d(4, momentum=0.4)",
        "BatchNorm1d(4, track_running_stats=False)", "InstanceNorm1d(4)", "GroupNorm(2, 4)",
        "InstanceNorm2d(4, affine=True, track_running_stats=True)", "RMSNorm((7, 9))",
        "MaxPool1d(3)", "MaxPool2d(3, 2, 1, 1, False, True)", "AvgPool1d(3, 2, 1, True, False)",
        "AvgPool2d(2, divisor_override=3)", "AdaptiveMaxPool1d(5)", "AdaptiveMaxPool2d((2, 3))",
        "AdaptiveAvgPool1d(5)", "AdaptiveAvgPool2d((None, 3))", "Upsample(None, 2, 'bilinear')",
        "PixelShuffle(2)", "Unfold(2, 2, 1, 3)", "Fold((8, 10), 2)", "ZeroPad1d(2)",
        "ZeroPad2d((1, 2, 3, 0))", "ConstantPad1d((1, 2), 3.0)", "ConstantPad2d(1, -1.0)",
        "ReflectionPad1d(2)", "ReflectionPad2d(2)", "ReplicationPad1d(2)", "ReplicationPad2d(2)",
        "CircularPad1d(2)", "CircularPad2d(2)",
    ],
)  # fmt: skip
def test_layer(source, rng):
    ours, theirs = (eval(source, dict(vars(xp.nn))).to(xp.float64) for xp in (tft, torch))
    for training in (True, True, False):
        values = image(rng)
        if "1d" in source or source.startswith("Fold"):
            values = values.reshape(2, 4, -1)
        found = ours.train(training)(tft.tensor(values)).detach()
        expected = theirs.train(training)(torch.tensor(values)).detach()
        np.testing.assert_allclose(found.numpy(), expected, rtol=1e-11, atol=1e-12)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    for key, expected in theirs.state_dict().items():
        np.testing.assert_allclose(
            ours.state_dict()[key], expected.numpy(), rtol=1e-11, strict=True
        )
