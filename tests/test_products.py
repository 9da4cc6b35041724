import itertools
import math

import numpy as np
import pytest
from support import DTYPES, INTEGERS, LAYOUTS, NUMBERS, assert_close, assert_same, laid_out, sample

import tftensor as tft

pytestmark = pytest.mark.kernels

# (rows, depth, columns): ragged tiles, each way of packing, thin shapes, several blocks, slices.
SIZES = [
    (1, 1, 1), (3, 4, 5), (8, 8, 8), (7, 33, 16), (13, 70, 67), (64, 64, 64), (50, 129, 1),
    (50, 129, 3), (1, 99, 150), (8, 70, 333), (55, 530, 300), (1100, 9, 20), (3, 9001, 2),
    (9, 8200, 9), (31, 802, 101), (1, 5000, 1), (0, 3, 2), (3, 0, 2),
]  # fmt: skip


def small(rng, shape, dtype):
    """Whole numbers, so that floats are exact too."""
    values = rng.integers(-3, 4, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return np.asarray(values > 2 if dtype == "bool" else values).astype(dtype)


def exact_product(x, y):
    if x.dtype.kind in "fc":
        return x @ y
    signed = [v.astype(v.dtype.str.replace("u", "i")).astype("float64") for v in (x, y)]
    return (signed[0] @ signed[1]).astype("int64").astype(x.dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_matmul(size, dtype, rng):
    left, right = small(rng, size[:2], dtype), small(rng, size[1:], dtype)
    pairs = [
        *itertools.product(LAYOUTS[:2], repeat=2),
        *zip(LAYOUTS[2:], LAYOUTS[:1:-1], strict=True),
    ]
    for first, second in pairs:
        (a, x), (b, y) = laid_out(left, first), laid_out(right, second)
        assert_same(a @ b, exact_product(x, y))


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "complex64"])
@pytest.mark.parametrize("shape", [(48, 49), (3, 530, 101), (60, 1500), (8300, 50)], ids=str)
def test_a_matrix_times_its_own_transpose(shape, dtype, threads, rng):
    tft.set_num_threads(threads)
    a, x = laid_out(small(rng, shape, dtype), "contiguous")
    assert_same(a.mT @ a, exact_product(x.mT, x))
    assert_same(
        a[..., :99, :] @ a[..., :99, :].mT, exact_product(x[..., :99, :], x[..., :99, :].mT)
    )
    if len(shape) == 3:  # other matrices of the same memory
        assert_same(a.mT @ a[0], exact_product(x.mT, x[0]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [(1, 1, 1), (3, 3, 3), (4, 4, 4), (3, 3, 1), (1, 8, 5), (7, 2, 5)])
def test_batches_of_tiny_matrices(size, layout, dtype, rng):
    a, x = laid_out(small(rng, (2, 133, *size[:2]), dtype), layout)
    b, y = laid_out(small(rng, (133, *size[:0:-1]), dtype), "contiguous")
    assert_same(a @ b.mT, x @ y.mT)
    assert_same(b @ a.mT, y @ x.mT)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("size", [*SIZES, (100, 66, 97), (100, 2, 97), (5, 130, 41)], ids=str)
def test_halves_are_summed_in_float32_and_rounded_once(size, dtype, rng):
    x, y, bias = [small(rng, s, "float32") for s in (size[:2], size[1:], size[2:])]
    for first, second in itertools.product(LAYOUTS[:2], repeat=2):
        a, b = laid_out(x, first)[0].astype(dtype), laid_out(y, second)[0].astype(dtype)
        found = tft.tensor(bias).astype(dtype).addmm(a, b, beta=0.5, alpha=3)
        for product, exact in (a @ b, x @ y), (found, 0.5 * bias + 3 * (x @ y)):
            assert product.dtype == dtype
            assert_same(product.float(), tft.tensor(exact).astype(dtype).float())


@pytest.mark.parametrize("rows", [1, 7, 100])
@pytest.mark.parametrize("width", [68, 69])
@pytest.mark.parametrize("start", [0, 1, 2])
def test_bfloat16_at_any_alignment(start, width, rows, rng):
    x, y = small(rng, (3, rows, width), "float32"), small(rng, (3, 99, width), "float32")
    window = np.s_[..., start : start + 66]
    a, b = [tft.tensor(v).astype("bfloat16").eval()[window] for v in (x, y)]
    for ours, exact in (a @ b.mT, x[window] @ y[window].mT), (b @ b.mT, y[window] @ y[window].mT):
        assert_same(ours.float(), tft.tensor(exact).astype("bfloat16").float())


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_products_wrap(dtype, rng):
    x, y = sample(rng, (20, 90), dtype), sample(rng, (90, 70), dtype)
    assert_same(tft.matmul(x, y), x @ y)
    assert_same(tft.matmul(x, y[:, 0]), x @ y[:, 0])


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_rounding_and_thread_counts(dtype, rng):
    for m, k, n in [
        (150, 700, 260),
        (2000, 300, 1),
        (1, 300, 2000),
        (5, 20_000, 7),
        (1, 100_000, 1),
    ]:
        x, y = sample(rng, (m, k), dtype), sample(rng, (k, n), dtype)
        results = set()
        for threads in (1, 2, 5):
            tft.set_num_threads(threads)
            results.add(tft.matmul(x, y).tobytes())
        assert len(results) == 1
        wide = np.result_type(dtype, "float64")
        assert_close(
            tft.matmul(x, y), x.astype(wide) @ y.astype(wide), dtype, 4, np.abs(x) @ np.abs(y)
        )


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ("int8", "float32", "float32"),
        ("float64", "int16", "float64"),
        ("uint8", "int8", "int16"),
        ("float32", "complex64", "complex64"),
        ("complex64", "float64", "complex128"),
        ("bool", "int32", "int32"),
    ],
)
def test_mixed_dtypes(first, second, result, rng):
    for (m, k, n), layout in itertools.product(
        [(60, 70, 50), (40, 70, 1), (1, 2000, 1), (2, 70, 90)], LAYOUTS
    ):
        (a, x), (b, y) = (
            laid_out(small(rng, (m, k), first), layout),
            laid_out(small(rng, (k, n), second), layout),
        )
        assert_same(a @ b, x.astype(result) @ y.astype(result))


@pytest.mark.parametrize(
    ("left", "right"),
    [((5,), (5,)), ((5,), (5, 3)), ((4, 5), (5,)), ((2, 4, 5), (5,)), ((5,), (2, 5, 3)),
     ((2, 4, 5), (5, 3)), ((4, 5), (2, 5, 3)), ((2, 4, 5), (2, 5, 3)), ((2, 3, 4, 5), (5, 6)),
     ((2, 3, 1, 5), (5, 6)), ((4, 5), (2, 3, 5, 6)), ((5,), (2, 3, 5, 6)), ((2, 3, 4, 40), (40,)),
     ((3, 4, 40), (3, 40, 1)), ((40, 3), (2, 3, 1)), ((2, 1, 4, 5), (3, 5, 6)),
     ((0, 4, 5), (1, 5, 3)), ((2, 3, 2, 4, 5), (2, 3, 1, 5, 6)), ((5,), (2, 1, 2, 3, 2, 2, 5, 3)),
     ((2, 1, 3, 1, 2, 3, 4, 5), (3, 1, 2, 2, 1, 5, 2)), ((2, 3, 2, 1, 2, 2, 4, 5), (5,)),
     ((2, 0, 3, 4, 5), (2, 1, 1, 5, 3)), ((2, 3, 2, 4, 0), (3, 1, 0, 3))],
)  # fmt: skip
def test_batches_and_dot(left, right, rng):
    for layout in LAYOUTS:
        (a, x), (b, y) = (laid_out(small(rng, shape, "float32"), layout) for shape in (left, right))
        assert_same(a.matmul(b), x @ y)
        if np.dot(x, y).ndim <= 8:
            assert_same(a.dot(b), np.dot(x, y))
        else:
            with pytest.raises(tft.RankError):
                a.dot(b)


def test_dot_with_scalars_and_other_operands():
    m = tft.tensor([[1, 2], [3, 4]])
    assert m.dot(2).tolist() == tft.dot(tft.tensor(2), m).tolist() == [[2, 4], [6, 8]]
    assert ([1, 1] @ m).tolist() == [4, 6]
    view = m[:]
    m @= m
    assert view.tolist() == [[7, 10], [15, 22]]


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize(
    "size", [(5, 4, 3), (20, 300, 37), (40, 50, 1), (2, 50, 40), (4, 8300, 3), (3, 0, 2)], ids=str
)
def test_addmm_family(size, dtype, rng):
    m, k, n = size
    factors = [(1, 1), (2, 3), (0, 2)] + [(1j, 2 - 1j)] * ("complex" in dtype)
    batch = 17 if k == 300 else 2
    x, y = small(rng, (batch, m, k), dtype), small(rng, (batch, k, n), dtype)
    products = exact_product(x, y)
    table = [
        ("addmm", x[0], y[0], products[0]),
        ("addbmm", x, y, products.sum(0, dtype=dtype)),
        ("addmv", x[0], y[0, :, 0], products[0, :, 0]),
    ]
    for (name, left, right, product), (beta, alpha) in itertools.product(table, factors):
        for shape, layout in [
            (product.shape, "contiguous"),
            (product.shape, "transposed"),
            (product.shape[-1:], "reversed"),
            ((), "contiguous"),
        ]:
            tensor, array = laid_out(small(rng, shape, dtype), layout)
            expected = beta * array + alpha * product
            assert_same(getattr(tft, name)(tensor, left, right, beta=beta, alpha=alpha), expected)
            if shape == product.shape:
                assert getattr(tensor, name + "_")(left, right, beta=beta, alpha=alpha) is tensor
                assert_same(tensor, expected)


def test_addbmm_over_a_long_batch(rng):
    x, y, z = (
        small(rng, (999, 4, 9), "float32"),
        small(rng, (999, 9, 5), "float32"),
        small(rng, 5, "float32"),
    )
    assert_same(tft.addbmm(z, x, y, beta=2, alpha=3), 2 * z + 3 * (x @ y).sum(0))


def test_beta_zero_ignores_nan():
    nan, ones = tft.full((3, 3), math.nan), tft.ones((3, 3))
    assert (nan.addmm(ones, ones, beta=0) == 3).all()
    assert (nan[0].addmv(ones, ones[0], beta=0) == 3).all()
    assert (nan.addmm(ones[:, :0], ones[:0], beta=0) == 0).all()
    assert (ones.addbmm(tft.ones((0, 3, 2)), tft.ones((0, 2, 3)), beta=0.5) == 0.5).all()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda z: z(2, 3) @ z(2, 3), r"matmul: shapes \(2, 3\) and \(2, 3\).*inner"),
        (lambda z: z(2, 2, 2) @ z(3, 2, 2), "batch"),
        (lambda z: z(()) @ z(2), "rank 0"),
        (lambda z: z(3).addmm(z(2, 2), z(2, 2)), "addmm: .*broadcast"),
        (lambda z: z(2).addmm_(z(2, 2), z(2, 2)), "target"),
        (lambda z: z(2).addmv(z(2, 2), z(2, 2)), "a matrix and a vector"),
        (lambda z: z(2, 2).addbmm(z(1, 2, 2), z(3, 2, 2)), "one length"),
    ],
)
def test_mismatched_shapes(attempt, message):
    with pytest.raises(tft.ShapeError, match=message):
        attempt(tft.zeros)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("size", [(16, 16), (37, 70), (20, 9000), (3000, 17)], ids=str)
def test_a_complex_matrix_and_a_vector_with_factors(size, dtype, rng):
    for layout, (alpha, beta) in itertools.product(LAYOUTS, [(2 - 1j, 3), (1, 0), (1j, 2j)]):
        matrix, m = laid_out(small(rng, size, dtype), layout)
        vector, v = laid_out(small(rng, size[1], "float32" if beta else dtype), layout)
        addend = small(rng, size[0], dtype)
        expected = (beta * addend + alpha * (m @ v)).astype(dtype)
        factors = {"alpha": alpha, "beta": beta}
        assert_same(tft.addmv(addend, matrix, vector, **factors), expected)
        assert_same(tft.addmm(addend, vector[None], matrix.T, **factors), expected[None])


def test_a_product_that_does_not_fit_its_target():
    target = tft.ones(2, 2, dtype="int32")
    with pytest.raises(TypeError, match="matmul: a result of dtype float32"):
        target @= tft.ones(2, 2)
    assert target.tolist() == [[1, 1], [1, 1]]
