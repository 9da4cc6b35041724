"""Functions whose gradients users define."""

import numpy as np
import pytest
from support import leaf

import tftensor as tft


class Polar(tft.Function):
    @staticmethod
    def forward(ctx, radius, angle, scale):
        ctx.save_for_backward(radius, None, angle)
        ctx.scale = scale
        cosine = tft.from_numpy(np.cos(angle.numpy()))
        return scale * radius * cosine, scale * radius * angle.sin(), angle.argmax(), "text"

    @staticmethod
    def backward(ctx, by_x, by_y, _position, _text):
        radius, _, angle = ctx.saved_tensors
        by_radius = (by_x * angle.cos() + by_y * angle.sin()) * ctx.scale
        by_angle = radius * (by_y * angle.cos() - by_x * angle.sin()) * ctx.scale
        return by_radius, by_angle if ctx.needs_input_grad[1] else None, None


@pytest.mark.parametrize("used", [(0,), (1,), (0, 1)])
def test_a_function_of_your_own(used):
    def composed(radius, angle, scale):
        return scale * radius * angle.cos(), scale * radius * angle.sin()

    found = []
    for function in (Polar.apply, composed):
        radius, angle = leaf(2.0), leaf()
        results = function(radius, angle, 3)
        sum(results[i].square().sum() + results[i].sum() for i in used).backward()
        found.append([*radius.grad.tolist(), *angle.grad.tolist()])
    np.testing.assert_allclose(*found, atol=2e-5)
    _, _, position, text = Polar.apply(radius, angle, 3)
    assert (position.item(), position.requires_grad, text) == (2, False, "text")
    with tft.no_grad():
        assert not Polar.apply(radius, angle, 3)[0].requires_grad


def defined(forward, backward):
    return type("Mine", (tft.Function,), {"forward": forward, "backward": backward})


def test_a_function_shares_no_memory_with_the_tape():
    x, constant = leaf(), tft.ones(3)
    y = defined(lambda ctx, x: x, lambda ctx, g: constant).apply(x)
    y.mul_(2).sum().backward()
    x.grad.fill_(7)
    assert (x.tolist(), constant.tolist()) == ([1, 2, 3], [1, 1, 1])


@pytest.mark.parametrize(
    ("forward", "backward", "error", "message"),
    [
        ("x.add_(1)", "g", ValueError, "read-only"),
        ("x * 1", "g.mul_(2)", ValueError, "read-only"),
        ("x * outside", "g", RuntimeError, "not one of its arguments"),
        ("x.numpy()", "g", TypeError, "must give a tensor"),
        ("ctx.save_for_backward(2)", "g", TypeError, "not int"),
        ("x * 1", "(g, g)", RuntimeError, "2 gradients for 1"),
        ("x * 1", "g[:2]", RuntimeError, r"shape \(2,\) for argument 0"),
        ("x * 1", "g.sum()", RuntimeError, r"shape \(\) for argument 0"),
        ("x * 1", "g.numpy()", TypeError, "ndarray"),
    ],
)
def test_a_faulty_function(forward, backward, error, message):
    x, names = leaf(), {"outside": leaf()}
    steps = eval(f"lambda ctx, x: {forward}, lambda ctx, g: {backward}", names)
    with pytest.raises(error, match=message):
        defined(*steps).apply(x).sum().backward()
    assert (x.grad, x.tolist(), tft.is_grad_enabled()) == (None, [1, 2, 3], True)
