"""scatter and its relatives, against loops over NumPy arrays."""

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_same, laid_out, sample

import tftensor as tft
from tftensor.nn.functional import one_hot

STEPS = {"sum": np.add, "prod": np.multiply, "mean": np.add, "amax": np.maximum, "amin": np.minimum}
# The shapes of the target, the index and the values, and the axis.
SHAPES = [
    ((5,), (9,), (9,), 0), ((3, 7), (2, 9), (4, 11), -1), ((3, 67), (5, 67), (5, 67), 0),
    ((2, 3, 4), (2, 5, 1), (2, 5, 3), 1), ((3, 4), (0, 4), (2, 4), 0), ((0, 4), (0, 2), (0, 2), 1),
    ((2,) * 8, (2,) * 8, (2,) * 8, 3),
]  # fmt: skip


def scattered(x, axis, index, src, how=None, include_self=True):
    out, counts = x.copy(), np.full(x.shape, int(include_self))
    with np.errstate(all="ignore"):
        for at in np.ndindex(index.shape):
            to = [*at]
            to[axis] = index[at]
            to = tuple(to)
            out[to] = STEPS[how](out[to], src[at]) if how and counts[to] else src[at]
            counts[to] += 1
        if how != "mean":
            return out
        divisors = np.maximum(counts, 1).astype(x.dtype)
        return out // divisors if x.dtype.kind in "iu" else out / divisors


def operands(shapes, dtype, layout="contiguous"):
    rng, (target, index, values, axis) = np.random.default_rng(1), shapes
    x, src = (sample(rng, shape, dtype, specials=True) for shape in (target, values))
    if "complex" in dtype:  # whose products are exact only for small integers
        x, src = ((rng.integers(-2, 3, a.shape) * (1 + 1j)).astype(dtype) for a in (x, src))
    index = rng.integers(-target[axis], target[axis], index)
    return zip(*(laid_out(array, layout) for array in (x, index, src)), strict=True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_shapes_and_layouts(shapes, layout):
    axis = shapes[-1]
    (x, *tensors), (a, *arrays) = operands(shapes, "float32", layout)
    assert_same(x.scatter(axis, *tensors), scattered(a, axis, *arrays))
    assert_same(tft.scatter_add(x, axis, *tensors), scattered(a, axis, *arrays, "sum"))
    for how in STEPS:
        for own in (True, False):
            found = x.scatter_reduce(axis, *tensors, how, include_self=own)
            assert_same(found, scattered(a, axis, *arrays, how, own))
    assert_same(x, a)
    if layout != "broadcast":
        assert x.scatter_add_(axis, *tensors) is x
        assert_same(x, scattered(a, axis, *arrays, "sum"))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("how", STEPS)
@pytest.mark.parametrize("own", [True, False])
def test_reductions_in_every_dtype(how, own, dtype):
    (x, *tensors), (a, *arrays) = operands(SHAPES[1], dtype)
    if (how, dtype) == ("mean", "bool") or (how[0] == "a" and "complex" in dtype):
        with pytest.raises(TypeError, match=f"scatter_reduce: .*{dtype}"):
            x.scatter_reduce(1, *tensors, how, include_self=own)
        return
    found = x.scatter_reduce(1, *tensors, how, include_self=own)
    expected = scattered(a, 1, *arrays, how, own)
    if how == "mean" and "complex" in dtype:  # a complex quotient is not correctly rounded
        np.testing.assert_allclose(found.numpy(), expected, rtol=4 * np.finfo(dtype).eps)
    else:
        assert_same(found, expected)


@pytest.mark.parametrize("dtype", [tft.float16, tft.bfloat16])
def test_half_precision_is_rounded_once(dtype):
    x, ones = tft.zeros(1, dtype=dtype), tft.ones(4096, dtype=dtype)
    index = tft.zeros(4096, dtype=tft.int32)
    assert x.scatter_add(0, index, ones).tolist() == [4096]
    assert x.index_add(0, index, ones, alpha=2).tolist() == [8192]
    assert x.scatter_reduce(0, index, ones, "mean", include_self=False).tolist() == [1]


def test_numbers_and_rank_0():
    x = tft.tensor([1, 2, 3])
    assert x.scatter(0, [2, 0], 7).tolist() == x.scatter(0, [2, 0], value=7).tolist() == [7, 2, 7]
    assert x.scatter(0, [2, 2], 2, reduce="multiply").tolist() == [1, 2, 12]
    assert x.scatter(0, [2, 2], 2, reduce="add").tolist() == [1, 2, 7]
    assert x.index_add(0, tft.tensor(1), [5]).tolist() == [1, 7, 3]
    assert tft.tensor(1.0).scatter_add(0, tft.tensor(0), tft.tensor(2.0)).tolist() == 3


def test_operands_may_overlap_the_target():
    x = tft.tensor([1, 2, 0])
    assert x.clone().scatter_(0, x, x).tolist() == [0, 1, 2]
    assert x.scatter_add_(0, x, x).tolist() == [1, 3, 2]
    assert x.index_copy_(0, [2, 1, 0], x).tolist() == [2, 3, 1]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "axis", "count"),
    [
        ((5,), 0, 9),
        ((4, 67), 0, 7),
        ((67, 4), -1, 7),
        ((2, 3, 5), 1, 2),
        ((3, 2), 0, 0),
        ((3, 0), 0, 2),
    ],
)
def test_slices(shape, axis, count, dtype, layout):
    rng, source_shape = np.random.default_rng(2), [*shape]
    source_shape[axis] = count
    x, a = laid_out(sample(rng, shape, dtype), layout)
    source, b = laid_out(sample(rng, source_shape, dtype), layout)
    index, positions = laid_out(rng.integers(0, shape[axis], count, "int32"), layout)
    added, copied = a.copy(), a.copy()
    for i, position in enumerate(positions):
        part = np.moveaxis(b, axis, 0)[i : i + 1]
        np.moveaxis(added, axis, 0)[position : position + 1] += 2 * part
        np.moveaxis(copied, axis, 0)[position : position + 1] = part
    assert_same(x.index_add(axis, index, source, alpha=2), added)
    assert_same(tft.index_copy(x, axis, index, source), copied)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("x.scatter_(1, [[0, 3]], v)", IndexError, "3 is out of range for axis 1"),
        ("x.scatter_add_(0, [[0, -3]], v)", IndexError, "-3 is out of range"),
        ("x.scatter_reduce_(1, [[0, 3]], v, 'mean', include_self=False)", IndexError, "3 is out"),
        ("x.index_add_(0, [0, 2], v)", IndexError, "2 is out of range"),
        ("x.index_copy_(0, [0.0, 1.0], v)", IndexError, "must be integers"),
        ("x.scatter_(2, [[0]], v)", IndexError, "axis 2"),
        ("x.scatter_(1, [0], v)", tft.ShapeError, "must have the rank"),
        ("x.scatter_(1, [[0]] * 3, 1)", tft.ShapeError, "no longer"),
        ("x.scatter_(1, [[0] * 4], v)", tft.ShapeError, "do not cover"),
        ("x.index_add_(0, [0], v)", tft.ShapeError, r"shape \(1, 3\), not \(2, 3\)"),
        ("x.index_copy_(0, [[0, 1]], v)", tft.ShapeError, "must be a vector"),
        ("x.scatter_(1, [[0]], v / 2)", TypeError, "float32"),
        ("x.index_add_(0, [0, 1], v, alpha=0.5)", TypeError, "float32"),
        ("x.scatter_(1, [[0]])", TypeError, "src or value"),
        ("x.scatter_(1, [[0]], v, reduce='sum')", ValueError, "'add' or 'multiply'"),
        ("x.scatter_reduce_(1, [[0]], v, 'max')", ValueError, "amax"),
        ("x[:1].expand(2, 3).scatter_(1, [[0]], v)", ValueError, "overlap"),
        ("one_hot([0, -1])", IndexError, "-1 is negative"),
        ("one_hot([0, 3], 3)", IndexError, "3 is out of range for 3 classes"),
        ("one_hot([0.0])", IndexError, "must be integers"),
        ("one_hot([0], -2)", ValueError, "classes is -2"),
        ("one_hot(x[:0])", tft.ShapeError, "empty"),
        ("one_hot(x.reshape(6, *[1] * 7))", tft.RankError, "one_hot"),
    ],
)
def test_errors_write_nothing(source, error, message):
    x = tft.arange(6).reshape(2, 3)
    with pytest.raises(error, match=message):
        eval(source, {"x": x, "v": x + 10, "one_hot": one_hot})
    assert x.tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64"])
@pytest.mark.parametrize("shape", [(), (0, 2), (67,), (3, 5), (2,) * 7])
def test_one_hot(shape, dtype, layout):
    x, a = laid_out(np.asarray(np.random.default_rng(3).integers(0, 5, shape, dtype)), layout)
    assert_same(one_hot(x, 7), np.eye(7, dtype="int64")[a])
    if a.size:
        assert_same(one_hot(x), np.eye(a.max() + 1, dtype="int64")[a])


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("zeros", range(6))
def test_every_derivative_of_a_product_with_zeros(zeros, own):
    """Differentiating by each factor in turn leaves the product of the rest."""
    values = np.array([2.0, 3.0, -5.0, 7.0, 0.5])
    values[:zeros] = 0
    leaves = [tft.tensor(value, dtype=tft.float64, requires_grad=True) for value in values]
    x, other = tft.stack(leaves[:1] * 2)[None], tft.tensor(0.0, dtype=tft.float64)
    src = tft.stack([leaves[1], other, *leaves[2:]])[None]
    found = x.scatter_reduce(1, [[1, 0, -1, 1, 1]], src, "prod", include_self=own)[0, 1]
    for i in range(not own, 5):
        (plain,) = tft.autograd.grad(found, leaves[i], retain_graph=True)
        (found,) = tft.autograd.grad(found, leaves[i], create_graph=True)
        assert plain.item() == found.item() == values[i + 1 :].prod()
