"""topk and kthvalue, against NumPy's stable sort."""

import numpy as np
import pytest
from support import LAYOUTS, REALS, assert_same, assert_same_bits, laid_out, sample

import tftensor as tft


def check(x, a, axis):
    length = a.shape[axis]
    ranks = np.unique(a, return_inverse=True)[1].reshape(a.shape)
    rising, falling = (np.argsort(keys, axis, kind="stable") for keys in (ranks, -ranks))
    for k in {min(k, length) for k in (0, 1, 2, 7, 40, length // 8, length // 2, length)}:
        found = [(x.topk(k, axis), falling, range(k)), (x.topk(k, axis, False), rising, range(k))]
        found += [(x.kthvalue(k, axis, True), rising, [k - 1])] if k else []
        for (values, indices), order, places in found:
            expected = order.take(np.array(places, int), axis)
            assert_same(indices, expected)
            assert_same_bits(values, np.take_along_axis(a, expected, axis))


@pytest.mark.parametrize("dtype", ["bool", *REALS, "float16"])
@pytest.mark.parametrize("shape", [(5,), (3, 65), (2, 3001)])
def test_dtypes(shape, dtype):
    with np.errstate(over="ignore"):
        a = sample(np.random.default_rng(0), shape, dtype, specials=True)
    check(tft.tensor(a), a, -1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((131, 257), 0), ((131, 257), 1), ((2, 99, 3), -2), ((0, 3), 1), ((0, 3), 0), ((2,) * 8, 2)],
)
def test_axes_and_layouts(shape, axis, layout):
    check(*laid_out(sample(np.random.default_rng(1), shape, "float32"), layout), axis)


@pytest.mark.parametrize("pattern", ["i", "-i", "i * 0", "i % 3", "abs(i - 9000)", "i * i % 10007"])
def test_patterns(pattern):
    a = eval(pattern, {"i": np.arange(20_011)})
    check(tft.tensor(a), a, 0)


def test_shapes_of_results():
    x = tft.tensor([[3, 1, 2], [4, 6, 5]], dtype=tft.bfloat16)
    assert [part.tolist() for part in tft.kthvalue(x, 2)] == [[2, 5], [2, 2]]
    assert [part.tolist() for part in tft.topk(x, 1, axis=0)] == [[[4, 6, 5]], [[1, 1, 1]]]
    for picked in (x[0, 0].topk(1), x[0, 0].kthvalue(1, keepdim=True)):
        assert (picked.values.tolist(), picked.indices.tolist()) == (3, 0)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("x.topk(4)", ValueError, r"topk: k must be from 0 .* \(2, 3\), not 4"),
        ("x.topk(-1)", ValueError, "not -1"),
        ("x.topk(2**64 + 1)", OverflowError, "topk: k"),
        ("x.kthvalue(0)", ValueError, "kthvalue: k must be from 1"),
        ("x[:0].kthvalue(1, 0)", ValueError, r"\(0, 3\)"),
        ("x.topk(1, 2)", IndexError, "axis 2"),
        ("(x * 1j).topk(1)", TypeError, "no order"),
    ],
)
def test_errors(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, {"x": tft.ones((2, 3))})
