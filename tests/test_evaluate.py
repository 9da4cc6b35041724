"""Several results in one pass have the values that they would have one by one."""

import math

import numpy as np
import pytest
from support import LAYOUTS, Growth, assert_same, assert_same_bits, laid_out

import tftensor as tft

COUNT = 50_001


def both_tails(x):
    return tuple(0.5 * (1 + tft.erf(d * math.sqrt(0.5))) for d in (x, -x, 1 - x, -(1 - x)))


SEVERAL = {
    "shared work": lambda x: ((y := x.exp()) + 1, y * x, y),
    "one needs another": lambda x: ((y := x * 2), (z := y + 1), z * y),
    "equal": lambda x: (x + 1, x + 1),
    "copies": lambda x: (x.clone(), x * 2, x.clone()),
    "dtypes": lambda x: (x > 0, x.astype("float16"), (x * 9).astype("int8"), x * 1j),
    "both tails": both_tails,
    "shapes": lambda x: (x + 1, x[1:] * 2, x - 1, x[1:] / 3, x.T + 2, x.sum()),
    "views": lambda x: ((y := x + 1)[::2], y.T, y, x),
    "too many": lambda x: tuple(x.sin() * k for k in range(70)),
    "too long": lambda x: tuple(sum(x * (k + j / 16) for j in range(12)) for k in range(4)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("several", SEVERAL.values(), ids=SEVERAL)
def test_values(rng, several, layout):
    x = laid_out(rng.standard_normal((131, 257), "float32"), layout)[0]
    expected = [result.numpy() for result in several(x)]
    for results in (tft.evaluate(*several(x)), tft.fuse(several)(x)):
        for result, values in zip(results, expected, strict=True):
            assert_same_bits(result, values)


def test_it_stores_and_returns_just_what_it_is_given():
    x = tft.ones(COUNT)
    grown = Growth()
    common = x.exp()
    given = (common + 1, common * 2, x)
    assert list(map(id, tft.evaluate(*given))) == list(map(id, given))
    assert grown() == 2 * 4 * COUNT
    assert tft.evaluate() == ()


def test_gradients_pass():
    w = tft.ones(COUNT, requires_grad=True)
    doubled, squared = tft.evaluate(w * 2, w * w)
    (doubled + squared).sum().backward()
    assert_same(w.grad, np.full(COUNT, 4, "float32"))


@pytest.mark.parametrize("other", [None, 1.5, [tft.ones(1)], np.ones(1)])
def test_it_takes_only_tensors(other):
    with pytest.raises(TypeError, match="evaluate: needs tensors"):
        tft.evaluate(tft.ones(1), other)


def test_a_fuse_scope_computes_all_that_outlives_it():
    kept, array = [], np.ones(COUNT, "float32")
    tft.fuse(lambda x: kept.extend(x[k % 2 :] * k for k in range(100)))(array)
    array[:] = 0
    assert [result.min().item() for result in kept] == list(range(100))
