"""Views and in-place writes: seeded random programs beside NumPy, and the rules by example."""

import itertools

import numpy as np
import pytest
from support import assert_same, laid_out, sample

import tftensor as tft


def random_key(rng, shape):
    def bound(dim):
        return None if rng.random() < 0.4 else int(rng.integers(-dim - 2, dim + 3))

    key = []
    for dim in shape:
        if dim and rng.random() < 0.15:
            key.append(int(rng.integers(-dim, dim)))
        else:
            key.append(slice(bound(dim), bound(dim), rng.choice([None, 1, -1, 2, -3])))
    cut = int(rng.integers(len(key) + 1))
    return (*key[:cut], ..., *key[cut + int(rng.integers(2)) :])


def random_view(rng, tensor, array):
    choice = rng.integers(5)
    if choice == 0:
        axes = rng.permutation(array.ndim).tolist()
        return tensor.permute(axes), array.transpose(axes)
    if choice == 1 and array.ndim < 4:
        axis = int(rng.integers(-array.ndim - 1, array.ndim + 1))
        return tensor.unsqueeze(axis), np.expand_dims(array, axis)
    if choice == 2 and array.size:
        dims = [d for d in range(1, array.size + 1) if array.size % d == 0]
        shape = rng.permutation([rng.choice(dims), -1, 1])[: rng.integers(3, 4)].tolist()
        return tensor.reshape(shape), array.reshape(shape)
    key = random_key(rng, array.shape)
    return tensor[key], array[key]


@pytest.mark.parametrize("seed", range(200))
def test_views_show_and_write_what_numpy_does(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 9, rng.integers(1, 5))
    whole = np.arange(shape.prod()).reshape(shape)
    base = tft.tensor(whole)
    tensor, array = base, whole
    for _ in range(4):
        tensor, array = random_view(rng, tensor, array)
        assert_same(tensor, array)
        assert tensor.is_contiguous() == array.flags.c_contiguous
        tensor += 1000
        array += 1000
        assert_same(base, whole)  # so a reshape is a view exactly when NumPy's is


@pytest.mark.parametrize("seed", range(150))
def test_overlapping_writes_act_on_copies(seed):
    rng = np.random.default_rng(seed)
    side = int(rng.choice([4, 9, 150]))
    whole = rng.integers(-99, 99, (2 * side, 2 * side)).astype(rng.choice(["int16", "float64"]))
    shared = whole.copy()
    # Two tensors over one NumPy array have separate storages, and overlap all the same.
    bases = [tft.tensor(whole)] * 2 if seed % 2 else [tft.from_numpy(shared) for _ in range(2)]

    def window():
        steps = rng.choice([1, -1, 2], 2)
        starts = [int(rng.integers(0, 2)) + (side if step < 0 else 0) for step in steps]
        key = tuple(slice(start, None, step) for start, step in zip(starts, steps, strict=True))
        turn = rng.random() < 0.3
        return lambda x: x[key][:side, :side].T if turn else x[key][:side, :side]

    target, source = window(), window()
    rows = slice(0, 1 if seed % 5 == 0 else None)
    if seed % 3:
        target(bases[0]).sub_(source(bases[1])[rows])
        target(whole)[...] -= source(whole)[rows].copy()
    else:
        target(bases[0])[...] = source(bases[1])[rows]
        target(whole)[...] = source(whole)[rows].copy()
    assert_same(bases[0], whole)


@pytest.mark.parametrize("side", [3, 300])
def test_named_overlaps(side, rng):
    x = rng.integers(-5, 5, (side, side)).astype("float32")
    a, b, c = (tft.tensor(x) for _ in range(3))
    a -= a[:, :1]
    b += b.T
    c.addmm_(c, c)
    assert_same(a, x - x[:, :1])
    assert_same(b, x + x.T)
    assert_same(c, x + x @ x)


def test_self_overlap_is_judged_exactly():
    for strides in itertools.product(range(7), repeat=3):
        tensor = tft.zeros(1).new_empty_strided((3, 2, 2), strides)
        offsets = {np.dot(index, strides) for index in np.ndindex(3, 2, 2)}
        if len(offsets) == 12:
            assert_same(
                tensor.copy_(tft.arange(12).reshape(3, 2, 2)).flatten(),
                np.arange(12, dtype="float32"),
            )
        else:
            with pytest.raises(ValueError, match="overlaps itself"):
                tensor.fill_(0)


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda t: t.expand(2, 3).add_(1), ValueError),
        (lambda t: t.add_(tft.ones((2, 3), dtype="int64")), tft.ShapeError),
        (lambda t: t.add_(tft.ones((1, 3), dtype="int64")), tft.ShapeError),
        (lambda t: t.__itruediv__(2), TypeError),
        (lambda t: t.add_(0.5), TypeError),
        (lambda t: t.acos_(), TypeError),
        (lambda t: t.addmv_(tft.ones((3, 3)), tft.ones(3)), TypeError),
        (lambda t: t.copy_([1, 2]), tft.ShapeError),
        (lambda t: t.copy_(1j), TypeError),
        (lambda t: t.set_by_slicing([(0, 2, 1)], [7, 8], [1, 2]), tft.ShapeError),
        (lambda t: t.set_by_slicing([(0, 2, 1)], [7, 8, 9], [2]), tft.ShapeError),
        (lambda t: t.set_by_slicing([(0, 2, 1)], [7, 2**64], [2]), OverflowError),
        (lambda t: t.reshape_(2, 2), tft.ShapeError),
    ],
)
def test_a_refused_write_changes_nothing(attempt, error):
    t = tft.arange(3)
    with pytest.raises(error):
        attempt(t)
    assert t.tolist() == [0, 1, 2]


def test_assignment_casts_and_broadcasts():
    t = tft.zeros((2, 3), dtype="int32")
    t[0] = 2.9
    t[1, ::2] = [[5, 6]]
    t[:, 1] += tft.tensor([10, 20], "int64")
    t[1, 0] = np.float64(-7.5)
    assert t.tolist() == [[2, 12, 2], [-7, 20, 6]]


def test_slicing_by_triples():
    t = tft.arange(12).reshape(3, 4)
    view = t.get_by_slicing([(None, None, -2), (1, 99, None)])
    assert view.tolist() == [[9, 10, 11], [1, 2, 3]]
    t.set_by_slicing([(0, 1, 1), (1, 3, 1)], [-1, -2], [1, 2])
    assert view.tolist() == [[9, 10, 11], [-1, -2, 3]]


def test_huge_slice_bounds_clamp():
    t, values = tft.arange(5), list(range(5))
    bounds = [None, 2**32 + 1, -(2**63), 2**70, -(2**70), np.int8(2)]
    for key in itertools.starmap(slice, itertools.product(bounds, repeat=3)):
        assert t[key].tolist() == values[key]


def test_shape_methods():
    t = tft.zeros((2, 1, 3, 4))
    assert t.strides == [12, 12, 4, 1]
    assert t.T.shape == t.transpose().shape == (4, 3, 1, 2)
    assert t.transpose(0, -1).shape == t.transpose([3, 1, 2, 0]).shape == (4, 1, 3, 2)
    assert t.squeeze().shape == t.squeeze(1).shape == t.squeeze((0, 1)).shape == (2, 3, 4)
    assert (t.flatten().shape, t.flatten(1, 2).shape, t.sum().flatten().shape) == (
        (24,),
        (2, 3, 4),
        (1,),
    )
    assert t.expand(-1, 5, 3, -1).strides == (12, 0, 4, 1)
    assert t[0, 0, None, ..., None].shape == (1, 3, 4, 1)
    other = t[:]
    assert t.reshape_(6, -1) is t
    assert (t.shape, other.shape, len(t), len(list(t))) == ((6, 4), (2, 1, 3, 4), 6, 6)


def test_memory_formats():
    t = tft.zeros((2, 3, 4, 5))
    last = t.contiguous(memory_format=tft.channels_last)
    assert last.strides == last.clone().strides == (last + 1).strides == (60, 1, 15, 3)
    assert last.is_contiguous(memory_format=tft.channels_last)
    assert not last.is_contiguous()
    assert (
        last.clone(memory_format=tft.contiguous_format).strides == (last + t).strides == t.strides
    )
    assert t.contiguous() is t
    with pytest.raises(tft.ShapeError, match="rank 4"):
        t[0].clone(memory_format=tft.channels_last)


@pytest.mark.parametrize("count", [2, 40_000])
def test_complex_parts_are_views(count):
    z = tft.full([count], 1 + 2j) * 1
    assert ((z.imag + z.real) == 3).all()
    z.imag[...] = 5
    assert (z == 1 + 5j).all()
    assert (tft.ones(count).imag == 0).all()


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("length", [1, 3, 16, 63, 255, 1023])
def test_copies_of_a_short_row_repeated(rng, dtype, length):
    for layout in ("contiguous", "reversed"):
        row, values = laid_out(sample(rng, length, dtype), layout)
        for times in (7, 8, 100, 1501):
            assert_same(row.tile(times), np.tile(values, times))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(9001, 2, 2), (3001, 2, 3, 2), (7, 900, 3, 2), (300, 2, 50)])
def test_copies_of_many_small_slabs(rng, dtype, shape):
    """No two axes merge, since each is cut from a longer one."""
    key = tuple(slice(n) for n in shape)
    whole = sample(rng, [n + 1 for n in shape], dtype)
    tensor, values = tft.tensor(whole), sample(rng, shape, dtype)
    assert_same(tensor[key].clone(), whole[key])
    assert_same(tensor[key] + tft.tensor(values), whole[key] + values)
    tensor[key] = tft.tensor(values)
    whole[key] = values
    assert_same(tensor, whole)
