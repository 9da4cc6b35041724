"""Ranks 5 to 8, against NumPy."""

import pickle

import numpy as np
import pytest
from high_rank_cases import EXACT, ROUNDED, SHAPES, check, scrambled, source
from support import assert_same

import tftensor as tft


@pytest.mark.parametrize("case", EXACT + ROUNDED)
def test_operations(case, rng):
    for shape in SHAPES:
        check(case, rng, shape, "cpu")


@pytest.mark.parametrize("case", EXACT[:4] + EXACT[24:32])
def test_sizes_that_take_threads_tiles_and_fusion(case, rng):
    for shape in (3, 2, 33, 2, 3, 65), (40, 2, 3, 2, 2, 3, 2, 40):
        check(case, rng, shape, "cpu")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "complex128"])
def test_copies_under_any_order_of_axes(dtype, rng):
    for _ in range(60):
        values = rng.integers(0, 100, rng.choice([1, 2, 2, 3, 7], rng.integers(5, 9))).astype(dtype)
        order = rng.permutation(values.ndim).tolist()
        view, target = tft.tensor(values).permute(order), tft.zeros(values.shape, dtype=dtype)
        assert_same(view.contiguous(), values.transpose(order))
        target.permute(order).copy_(view.contiguous() + 1)
        assert_same(target, values + 1)


def through_file(suffix):
    def round_trip(x, folder):
        tft.save(folder / f"x.{suffix}", {"x": x} if suffix in ("npz", "safetensors") else x)
        loaded = tft.load(folder / f"x.{suffix}")
        return loaded["x"] if isinstance(loaded, dict) else loaded

    return pytest.param(round_trip, id=suffix)


@pytest.mark.parametrize(
    "round_trip",
    [
        lambda x, _: tft.Tensor.frombytes(x.tobytes()),
        lambda x, _: tft.ppx.decode(tft.ppx.encode(x)),
        lambda x, _: tft.from_dlpack(np.from_dlpack(x)),
        lambda x, _: tft.from_numpy(x.numpy()),
        lambda x, _: tft.tensor(x.tolist(), dtype="float64"),
        lambda x, _: pickle.loads(pickle.dumps(x)),
        *map(through_file, ["npy", "npz", "safetensors", "ppx"]),
    ],
)
def test_formats(round_trip, rng, tmp_path):
    for shape in SHAPES:
        stored = source(rng, shape)
        assert_same(round_trip(scrambled(tft.tensor(stored)), tmp_path), scrambled(stored))


def test_gradients_need_no_spare_axis(rng):
    values = rng.standard_normal(SHAPES[-1])
    x = tft.tensor(values, requires_grad=True)
    (x @ tft.ones((3, 2), dtype="float64")).sum().backward()
    tft.tile(x * x, (2,) * 8).sum().backward()
    np.testing.assert_allclose(x.grad.numpy(), 2 + 2**9 * values)


def test_the_four_dims_of_a_cshape_stay():
    shape = tft.CShape(2, 3, 4, 5, 6)
    assert (shape.x1, shape.x4, shape.original_shape) == (2, 5, 5)
    assert (list(shape.c_array), repr(shape)) == ([2, 3, 4, 5, 6], "CShape(2, 3, 4, 5, 6)")
    assert list(tft.CShape(7).c_array) == [7, 1, 1, 1]


def test_sizes_that_overflow():
    with pytest.raises(tft.ShapeError, match="too large"):
        tft.empty([256] * 8)
    with pytest.raises(tft.ShapeError, match="negative"):
        tft.empty([-(2**63)] * 8)
    column = tft.ones(1).expand(256, 1, 256, 1, 256, 1, 256, 1)
    with pytest.raises(tft.ShapeError, match="too large"):
        column + column.T
