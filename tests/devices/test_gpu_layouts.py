"""Every form of kernel on seeded random shapes and layouts, against the CPU. Sizes lie about the
edges of groups, tiles and rounds, where members of a group have unequal work."""

import math

import numpy as np
import pytest

import tftensor as tft
from tftensor._ops.indexing import add_at

SIZES = [1, 1, 2, 3, 7, 16, 17, 31, 32, 33, 64, 65, 129, 255, 256, 257, 1025, 2049, 16385]


def random_shape(rng, rank):
    while math.prod(shape := rng.choice(SIZES, rank).tolist()) > 100_000:
        pass
    return shape


def scattered(rng, shape, device, may_repeat=True):
    """Small integers, with the axes permuted, reversed, strided and broadcast at random."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, -1, 2], len(shape)).tolist()
    repeats = may_repeat & (rng.random(len(shape)) < 0.1)
    stored = np.where(repeats, 1, shape) * np.abs(steps)
    tensor = tft.tensor(rng.integers(-5, 6, stored[order]), device=device)
    key = tuple(slice(None, None, step) for step in steps)
    return tensor.permute(np.argsort(order).tolist())[key].expand(shape)


def written(write):
    def case(make, shape, axis, rng):
        rows = rng.integers(-shape[axis], shape[axis], 5)
        target, values = make(shape, False), make([*shape[:axis], 5, *shape[axis + 1 :]])
        write(target, (slice(None),) * axis + (rows,), values)
        return target

    return case


def product(make, shape, axis, rng):
    *_, rows, depth, columns = [1, 1, *shape]
    left, right = ([int(rng.choice([1, 2])), int(rng.choice([1, 3]))] for _ in range(2))
    return make([*left, rows, depth][axis:]) @ make([*right, depth, columns][rng.integers(3) :])


CASES = {
    "sum": lambda make, shape, axis, rng: make(shape).sum(tuple(range(axis + 1))),
    "sum of one axis": lambda make, shape, axis, rng: make(shape).sum(axis),
    "argmax": lambda make, shape, axis, rng: make(shape).argmax(axis or None),
    "cumsum": lambda make, shape, axis, rng: make(shape).cumsum(axis),
    "add_": lambda make, shape, axis, rng: make(shape, False).add_(make(shape)),
    "log_softmax": lambda make, shape, axis, rng: make(shape).log_softmax(axis),
    "mask": lambda make, shape, axis, rng: make(shape)[make(shape) > 3],
    "write": written(tft.Tensor.__setitem__),
    "add_at": written(add_at),
    "matmul": product,
}


@pytest.mark.parametrize(
    ("ranks", "trials"), [([2], 60), pytest.param([1, 2, 3, 4], 400, marks=pytest.mark.full)]
)
@pytest.mark.parametrize("name", CASES)
def test_random_layouts(device, name, ranks, trials):
    def outcome(place, seed):
        rng = np.random.default_rng(seed)
        shape = random_shape(rng, rng.choice(ranks))

        def make(shape, may_repeat=True):
            return scattered(rng, shape, place, may_repeat)

        return CASES[name](make, shape, int(rng.integers(len(shape))), rng).cpu().numpy()

    for seed in range(trials):
        actual, expected = outcome(device, seed), outcome("cpu", seed)
        tolerance = 1e-5 * (expected.dtype.kind == "f")
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=f"seed {seed}")
