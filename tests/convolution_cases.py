"""One table of convolutions, which reaches each method, and an oracle for them in NumPy."""

import itertools
from typing import NamedTuple

import numpy as np

import tftensor as tft


class Case(NamedTuple):
    """The shapes of the ordinary convolution. The transposed one goes the other way."""

    x: tuple
    w: tuple
    stride: int | tuple = 1
    padding: int | tuple = 0
    dilation: int | tuple = 1

    def __str__(self):
        return "-".join(map(str, self)).replace(" ", "")

    @property
    def naxes(self):
        return len(self.w) - 2

    @property
    def settings(self):
        groups = self.x[1] // self.w[1]
        return {"groups": groups, **dict(zip(self._fields[2:], self[2:], strict=True))}

    def axes(self):
        """The length, size, stride, padding and dilation of each."""
        settings = [np.broadcast_to(each, self.naxes).tolist() for each in self[2:]]
        return list(zip(self.x[2:], self.w[2:], *settings, strict=True))

    def _steps(self):
        return [divmod(n + 2 * p - d * (k - 1) - 1, s) for n, k, s, p, d in self.axes()]

    @property
    def y(self):
        return self.x[0], self.w[0], *[steps + 1 for steps, _ in self._steps()]

    def convolve(self, xp, x, w, bias=None):
        return getattr(xp.nn.functional, f"conv{self.naxes}d")(x, w, bias, **self.settings)

    def transposed(self, xp, y, w, bias=None):
        function = getattr(xp.nn.functional, f"conv_transpose{self.naxes}d")
        extras = [rest for _, rest in self._steps()]
        return function(y, w, bias, output_padding=extras, **self.settings)


WINOGRAD = [
    Case((2, 37, 17, 19), (48, 37, 3, 3), 1, 1),
    Case((1, 48, 30, 22), (70, 48, 3, 3)),
    Case((9, 32, 28, 28), (32, 32, 3, 3), 1, (2, 0)),
]
CASES = [
    *WINOGRAD,
    Case((1, 1, 1), (1, 1, 1)),
    Case((2, 5, 301), (19, 5, 4), 2, 3, 2),
    Case((1, 130, 9), (70, 130, 3), 1, 1),  # a sum in several pieces
    Case((1, 1, 9001), (2, 1, 17), 1, 8),  # few outputs
    Case((2, 3, 37, 41), (24, 3, 7, 7), 2, 3),  # a stem
    Case((2, 3, 16, 24), (20, 3, 8, 8), 8),  # patches
    Case((3, 7, 9, 11), (3, 7, 3, 2), (2, 3), (2, 0), (2, 1)),
    Case((1, 4, 5, 4), (17, 4, 2, 3), 5, 4, 3),  # windows of padding alone
    Case((2, 33, 7, 9), (21, 33, 1, 1)),
    Case((5, 18, 3, 3), (67, 18, 1, 1)),
    Case((2, 16, 9, 9), (32, 16, 1, 1), 2),
    Case((2, 12, 6, 7), (18, 4, 1, 1)),  # groups
    Case((2, 12, 9, 8), (38, 6, 3, 3), 1, 1),
    Case((2, 35, 9, 10), (35, 1, 3, 3), 1, 1),  # depthwise
    Case((1, 290, 13, 12), (290, 1, 3, 3), 2, 1),
    Case((2, 32, 45, 59), (32, 1, 5, 5), 2, 2),
    Case((1, 17, 6, 16), (17, 1, 2, 5), 1, (0, 1), (2, 1)),
    Case((1, 16, 8, 7), (16, 1, 7, 7), 1, 3),
    Case((2, 19, 5, 21), (19, 1, 3, 3), 2, (2, 1)),
    Case((1, 16, 4, 5, 24), (16, 1, 3, 3, 3), 1, 1),  # an interior, with six borders
    Case((1, 5, 7, 131), (5, 1, 3, 3), 1, 1),
    Case((2, 4, 8, 8), (12, 1, 3, 3), 1, 1, 2),
    Case((2, 3, 5, 6, 7), (18, 3, 3, 2, 3), (1, 2, 1), (1, 0, 2), (1, 1, 2)),
    Case((1, 20, 4, 5, 6), (20, 1, 3, 3, 3), 2, 1),
]


def channels_last(tensor):
    return tft.moveaxis(tft.moveaxis(tensor, 1, -1).contiguous(), -1, 1)


def oracle(case, x, w, y):
    """The convolution of x and w, and its transposes with respect to each, applied to y."""
    batch, groups, axes = case.x[0], case.settings["groups"], case.axes()
    padded = np.pad(x, [(0, 0), (0, 0), *[(p, p) for *_, p, _ in axes]])
    w, y = w.reshape(groups, -1, *case.w[1:]), y.reshape(batch, groups, case.w[0] // groups, -1)
    result, of_x, of_w = np.zeros_like(y), np.zeros_like(padded), np.zeros_like(w)
    for tap in itertools.product(*map(range, case.w[2:])):
        starts = [(i * d, s) for i, (_, _, s, _, d) in zip(tap, axes, strict=True)]
        read = (
            ...,
            *[
                slice(a, a + (n - 1) * s + 1, s)
                for (a, s), n in zip(starts, case.y[2:], strict=True)
            ],
        )
        inputs, weights = padded[read].reshape(batch, groups, case.w[1], -1), w[(..., *tap)]
        result += weights @ inputs
        of_x[read] += (weights.mT @ y).reshape(padded[read].shape)
        of_w[(..., *tap)] = (y @ inputs.mT).sum(0)
    inside = (..., *[slice(p, p + n) for n, _, _, p, _ in axes])
    return result.reshape(case.y), of_x[inside], of_w.reshape(case.w)


def drawn(case, rng, dtype):
    """x, w and y, which that dtype holds exactly."""
    tensors = [tft.tensor(rng.standard_normal(s)).astype(dtype) for s in (case.x, case.w, case.y)]
    return [tensor.astype("float64").numpy() for tensor in tensors]


def with_gradients(case, x, w, y):
    """What the oracle gives, from tensors."""
    result = case.convolve(tft, x.requires_grad_(), w.requires_grad_())
    result.backward(y)
    return result.detach(), x.grad, w.grad


def assert_near(found, expected, tolerance):
    """Relative to the largest finite value."""
    found = found.cpu().astype("float64").numpy()
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * size, strict=True)
