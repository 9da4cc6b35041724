"""Factorisations and solvers, judged by their residuals as LAPACK's own tests judge them.

A residual is divided by the size, the norms of what went into it and the epsilon. A stable method
keeps that ratio small, however ill-conditioned the matrix is.
"""

import math

import numpy as np
import pytest

import tftensor as tft
from tftensor import linalg
from tftensor.errors import ShapeError

DTYPES = ["float32", "float64", "complex64", "complex128"]
MOST_RATIO = 30  # LAPACK's threshold
KINDS = ["plain", "ill-conditioned", "huge", "tiny", "graded"]


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.full) for value in values]


# One in lanes, a batch in lanes, and blocked ones whose ends are ragged.
SQUARES = [(11, 5, 5), (37, 37)]
SQUARES += slow(*((n, n) for n in (1, 2, 16, 17, 32, 33, 64, 65, 128, 139, 257, 600)))
SQUARES += slow((1001, 4, 4), (11, 19, 19), (9, 48, 48), (3, 3, 49, 49))
RECTANGLES = [(9, 7, 3), (3, 7), (50, 35), (35, 50)]
RECTANGLES += slow((300, 1), (1, 300), (700, 8), (20, 600), (500, 290), (290, 500), (450, 400))


def drawn(rng, shape, dtype):
    parts = rng.standard_normal((2, *shape))
    return parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def matrices(rng, shape, dtype, kind="plain", definite=False):
    limits, count = np.finfo(dtype), min(shape[-2:])
    a = drawn(rng, shape, dtype)
    if definite or kind == "ill-conditioned":
        left = np.linalg.qr(a[..., :count]).Q
        right = left if definite else np.linalg.qr(adjoint(a)[..., :count]).Q
        least = limits.eps * (30 if definite else 10) if kind == "ill-conditioned" else 0.1
        a = left * np.geomspace(1, least, count) @ adjoint(right)
    if kind == "graded":
        a = a * np.geomspace(1, limits.eps, shape[-1])
        a = a * np.geomspace(1, limits.eps, shape[-2])[:, None]
    edge = float(limits.tiny / limits.eps) * 2**8
    return (a * {"huge": 1 / edge, "tiny": edge}.get(kind, 1)).astype(dtype)


def wide(x):
    array = np.asarray(x)
    return array.astype(np.result_type(array, "float64"))


def size_of(x):
    return np.abs(x).sum(-2).max(-1)


def assert_small(residual, a, *scales):
    ratio = size_of(residual)
    for scale in scales:
        ratio = ratio / size_of(wide(scale))
    assert (ratio / max(a.shape[-2:]) / np.finfo(a.dtype).eps).max() < MOST_RATIO


def each_kind(rng, shape, dtype, **options):
    return [matrices(rng, shape, dtype, kind, **options) for kind in KINDS]


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_residuals_of_square_matrices(rng, shape, dtype):
    identity = np.eye(shape[-1])
    for a, sides in zip(each_kind(rng, shape, dtype), (1, 3, 17, 150, 5), strict=True):
        b = drawn(rng, (*shape[:-1], sides), dtype).astype(dtype)
        b = b * np.abs(a).max(-1, keepdims=True)
        for x in (linalg.solve(a, b), linalg.lu_solve(linalg.lu_factor(a), b)):
            assert (x.dtype, x.shape) == (dtype, b.shape)
            assert_small(wide(a) @ wide(x) - b, a, a, x)
    for a in each_kind(rng, shape, dtype)[:2]:
        inverse = linalg.inv(a)
        assert_small(wide(a) @ wide(inverse) - identity, a, a, inverse)
    for i, a in enumerate(each_kind(rng, shape, dtype, definite=True)):
        upper = i % 2 == 1
        unread = (np.tril if upper else np.triu)(np.full(shape, np.nan), -1 if upper else 1)
        factor = wide(linalg.cholesky((a + unread).astype(dtype), upper=upper))
        lower = adjoint(factor) if upper else factor
        assert not np.triu(lower, 1).any()
        assert not (lower * identity).imag.any()
        assert_small(lower @ adjoint(lower) - a, a, a)


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [*SQUARES, *RECTANGLES], ids=str)
def test_residuals_of_lu_and_qr(rng, shape, dtype):
    for i, a in enumerate(each_kind(rng, shape, dtype)):
        order, lower, upper = map(wide, linalg.lu(a))
        assert np.abs(lower).max() <= (math.sqrt(2) if "complex" in dtype else 1) + 1e-6
        assert_small(order @ lower @ upper - a, a, a)
        q, r = map(wide, linalg.qr(a, "complete" if i == 1 else "reduced"))
        assert not np.tril(r, -1).any()
        assert_small(q @ r - a, a, a)
        assert_small(adjoint(q) @ q - np.eye(q.shape[-1]), a)


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_residuals_of_triangular_solves(rng, shape, dtype):
    n = shape[-1]
    for lower, unit, sides in [
        (True, True, 1),
        (True, False, 140),
        (False, True, 7),
        (False, False, 33),
    ]:
        kept = np.tri(n, k=-unit, dtype=bool) if lower else np.tri(n, k=-unit, dtype=bool).T
        a = (drawn(rng, shape, dtype) / n**0.5 + 4 * np.eye(n)).astype(dtype)
        b = drawn(rng, (*shape[:-1], sides), dtype).astype(dtype)
        x = linalg.solve_triangular(np.where(kept, a, np.nan), b, lower=lower, unit_diagonal=unit)
        triangle = np.where(kept, a, 0) + unit * np.eye(n)
        assert_small(triangle @ wide(x) - b, a, triangle, x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_determinants_and_signs_are_numpys(rng, shape, dtype):
    tolerance = 1e4 * np.finfo(dtype).eps
    for kind in ("plain", "huge", "tiny"):
        a = matrices(rng, shape, dtype, kind)
        for ours, theirs in zip(linalg.slogdet(a), np.linalg.slogdet(a), strict=True):
            assert ours.dtype == theirs.dtype
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    a = (np.linalg.qr(drawn(rng, shape, dtype)).Q * 1.01).astype(dtype)
    np.testing.assert_allclose(linalg.det(a), np.linalg.det(a), rtol=tolerance)
    a = matrices(rng, shape, dtype)
    np.testing.assert_allclose(linalg.qr(a).R, np.linalg.qr(a).R, atol=tolerance)


@pytest.mark.full
def test_the_widest_bands(rng):
    a, x = tft.tensor(rng.standard_normal((2530, 2530)), dtype="float32"), tft.ones((2530, 1))
    definite = a @ a.T + tft.eye(2530)
    lower, (q, r) = linalg.cholesky(definite), linalg.qr(a)
    assert_small(wide(lower @ (lower.T @ x) - definite @ x), a.numpy(), definite, x)
    assert_small(wide(q @ (r @ x) - a @ x), a.numpy(), a, x)
    inverse = linalg.inv(a)
    assert_small(wide(a @ (inverse @ x) - x), a.numpy(), a, inverse, x)


def test_a_cholesky_factor_of_several_bands(rng):
    for dtype in ("float32", "complex128"):
        a = matrices(rng, (139, 139), dtype, definite=True)
        lower = wide(linalg.cholesky(a))
        assert_small(lower @ adjoint(lower) - a, a, a)


@pytest.mark.parametrize("n", [4, 40])
def test_a_determinant_does_not_overflow_on_the_way(n):
    diagonal = np.repeat([2.0**1000, -(2.0**-1000)], n // 2)
    assert linalg.det(np.diag(diagonal)).item() == 1
    assert linalg.det(np.eye(n) * 1e300).item() == math.inf
    assert linalg.det(np.eye(n) * 5e-324).item() == 0
    assert linalg.slogdet(np.eye(n) * 5e-324).logabsdet.item() == pytest.approx(
        n * math.log(5e-324)
    )


@pytest.mark.parametrize("rows", [4, 300])
def test_qr_of_columns_that_are_zero_or_far_apart_in_size(rng, rows):
    a = rng.standard_normal((rows, 4)) * [1e-300, 0, 1e300, 1e-310]
    q, r = map(np.asarray, linalg.qr(a))
    assert (np.abs(q @ r - a) <= 1e-12 * np.abs(a).max(0)).all()
    np.testing.assert_allclose(q.T @ q, np.eye(4), atol=1e-14)
    assert linalg.qr(np.triu(a)).R.tolist() == np.triu(a)[:4].tolist()


def test_small_float32_matrices_are_rounded_once():
    a = tft.tensor([[1.0, 2.0], [3.0, 4.0]])
    assert (linalg.det(a).item(), linalg.inv(a).tolist()) == (-2, [[-2, 1], [1.5, -0.5]])


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(40, 5, 5), (200, 200), *slow((9, 70, 70), (700, 700))], ids=str)
def test_results_do_not_depend_on_the_threads(rng, shape, dtype):
    a = tft.tensor(drawn(rng, shape, dtype), dtype=dtype)
    definite = a @ a.conj().mT + shape[-1] * tft.eye(shape[-1])
    found, before = set(), tft.get_num_threads()
    try:
        for threads in (1, 2, 5):
            tft.set_num_threads(threads)
            made = [linalg.inv(a), *linalg.qr(a), *linalg.slogdet(a), linalg.cholesky(definite)]
            found.add(b"".join(x.tobytes() for x in made))
    finally:
        tft.set_num_threads(before)
    assert len(found) == 1


# ---- Batches, and matrices that have no answer ----


@pytest.mark.parametrize("n", [3, 50])
@pytest.mark.parametrize(
    ("of_a", "of_b"), [((), (9, 2)), ((9,), ()), ((9,), (1,)), ((3, 1), (4, 2)), ((1, 1), (2,))]
)
def test_batches_broadcast(rng, n, of_a, of_b):
    a, b = rng.standard_normal((*of_a, n, n)), rng.standard_normal((*of_b[:-1], n, *of_b[-1:]))
    expected, flipped = np.linalg.solve(a, b), tft.tensor(a.swapaxes(-1, -2).copy()).mT
    for found in (linalg.solve(flipped, b), linalg.lu_solve(linalg.lu_factor(a), b)):
        assert found.shape == expected.shape
        np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("n", [2, 60, *slow(300)])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_the_first_singular_matrix_is_named(n, dtype):
    a = np.tile(np.eye(n, dtype=dtype), (12, 1, 1))
    a[[9, 11], -1, -1] = 0
    a[3, 0, 0] = np.nan  # which is no error
    for call in (linalg.inv, lambda x: linalg.solve_triangular(x, np.ones(n))):
        with pytest.raises(np.linalg.LinAlgError, match="Singular matrix, at position 9 "):
            call(a)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite, at position 9 "):
        linalg.cholesky(a)
    with pytest.raises(np.linalg.LinAlgError, match=r"not positive definite$"):
        linalg.cholesky(a[9])
    sign, size = linalg.slogdet(a)
    assert (linalg.det(a)[9].item(), sign[9].item(), size[9].item()) == (0, 0, -math.inf)
    assert linalg.lu(a).U[9].tolist() == a[9].tolist()


@pytest.mark.parametrize(
    "rows", [[[1, 2], [3, 6]], [[49, 7], [49, 7]], [[2, 4, 6], [2, 0, 2], [4, 8, 12]]]
)
def test_rows_in_proportion_are_exactly_singular(rows):
    with pytest.raises(np.linalg.LinAlgError, match=r"inv: Singular matrix$"):
        linalg.inv(rows)


@pytest.mark.parametrize("n", [5, 70])
@pytest.mark.parametrize("bad", [math.nan, -math.inf])
def test_what_is_not_finite_spoils_only_its_own_matrix_or_column(rng, n, bad):
    good = matrices(rng, (10, n, n), "float64", definite=True)
    a, b = good.copy(), np.ones((10, n, 3))
    a[8, -1, 0] = b[2, -1, 1] = bad
    for call in (
        linalg.inv,
        linalg.cholesky,
        linalg.det,
        lambda x: linalg.qr(x).Q,
        lambda x: linalg.lu_factor(x).LU,
    ):
        expected = np.array(call(good))
        expected[8] = math.nan
        np.testing.assert_array_equal(call(a), expected)
    for call in (linalg.solve, lambda *x: linalg.solve_triangular(*x, lower=True)):
        expected = np.array(call(good, np.ones_like(b)))
        expected[8] = expected[2, :, 1] = math.nan
        np.testing.assert_array_equal(call(a, b), expected)


@pytest.mark.parametrize("n", [5, 70])
def test_an_overflow_on_the_way_leaves_the_pivots_in_range(rng, n):
    a = rng.choice([-1.7e308, 1.7e308], (n, n))
    factors, pivots = linalg.lu_factor(a)
    assert not factors.isfinite().all()
    assert ((pivots >= tft.arange(n)) & (pivots < n)).all()


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0), (3, 0), (400, 0), (0, 400)], ids=str)
def test_empty_matrices(shape):
    a = np.zeros(shape)
    for mode in ("reduced", "complete"):
        for ours, theirs in zip(linalg.qr(a, mode), np.linalg.qr(a, mode), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)
    order, lower, upper = linalg.lu(a)
    assert (order @ lower @ upper).shape == shape
    if shape[-1] == shape[-2]:
        for name in ("det", "inv", "cholesky"):
            ours, theirs = (getattr(module, name)(a) for module in (linalg, np.linalg))
            np.testing.assert_array_equal(ours, theirs, strict=True)


# ---- NumPy's other names ----


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("shape", "rank"),
    [
        ((30, 6), 6),
        ((30, 6), 4),
        ((6, 30), 6),
        ((6, 30), 3),
        ((5, 5), 5),
        ((4, 3), 0),
        ((0, 3), 0),
        ((3, 0), 0),
    ],
    ids=str,
)
def test_least_squares_are_numpys(rng, shape, rank, dtype):
    """Whole numbers keep the rank exact in every precision."""
    left, right = (drawn(rng, s, dtype).round() for s in ((shape[0], rank), (rank, shape[1])))
    a = (left @ right).astype(dtype)
    for sides, rcond in [((), None), ((2,), None), ((2,), 0.5)]:
        b = drawn(rng, (shape[0], *sides), dtype).astype(dtype)
        found = zip(linalg.lstsq(a, b, rcond), np.linalg.lstsq(a, b, rcond), strict=True)
        for ours, theirs in found:
            assert ours.shape == theirs.shape
            assert ours.dtype.kind == "i" or ours.dtype == theirs.dtype
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-11)


def test_least_squares_leave_a_small_residual_when_ill_conditioned():
    t = np.linspace(0, 1, 60)
    for degree in (14, 30):
        x = linalg.lstsq(np.vander(t, degree), np.sin(t)).solution.numpy()
        assert np.abs(np.vander(t, degree) @ x - np.sin(t)).max() < 1e-13


@pytest.mark.parametrize(
    "source",
    [
        "norm(t)", "norm(t, keepdims=True)", "norm(m[0], 1)", "norm(m, 1)", "norm(m, 'nuc')",
        "norm(t, np.inf, 1)", "norm(t, None, (0, 2))", "norm(t, -1, (2, 0), True)", "norm(m[0, 0])",
        *(f"cond(m, {p!r})" for p in (None, 1, -1, 2, -2, "fro")), "cond(t)", "cond(m, np.inf)",
        "cond(np.stack([m, m * 0]), 1)", "cond(m * 0)", "multi_dot([m, m.T])",
        "multi_dot([m[0], m, m[:, :3], t[0], m[1]])", "multi_dot((t[0], m, m, m[0]))",
        "tensorinv(m.reshape(2, 2, 4))", "tensorinv(m.reshape(4, 2, 2), 1)",
        "tensorsolve(m.reshape(4, 2, 2), m[0])", "tensorsolve(m.reshape(2, 4, 2), m[0], (2, 0))",
        "eigvalsh(m, 'U')", "eigh(m, UPLO='U')[0]", "svd(t, compute_uv=False)", "svd(t, False)[2]",
        "pinv(t, 0.5)", "pinv(t, rcond=0.5)", "matrix_rank(t, 1.5)", "matrix_rank(t, tol=[1, 3])",
        "qr(t, 'r')", "qr(np.tile(m, (9, 1)) + np.eye(36, 4), mode='r')",
        "pinv(m + m.T, hermitian=True)", "matrix_rank(m + m.T, None, True)",
    ],
)  # fmt: skip
def test_numpys_names(rng, source):
    names = {"np": np, "m": rng.standard_normal((4, 4)), "t": rng.standard_normal((2, 3, 4))}
    ours, theirs = (eval(f"L.{source}", names | {"L": L}) for L in (linalg, np.linalg))
    np.testing.assert_allclose(ours.numpy(), theirs, rtol=1e-10, strict=True)


def test_r_alone_has_its_gradient(rng):
    x = tft.tensor(rng.standard_normal((4, 3)), requires_grad=True)
    assert tft.autograd.gradcheck(lambda a: linalg.qr(a, "r"), (x,))


def test_a_status_for_each_matrix():
    a = tft.torch.tensor([[[4.0, 0], [0, 1]], [[1, 1], [1, 1]], [[1, 0], [0, math.nan]]])
    factors, info = tft.torch.linalg.cholesky_ex(a)
    assert (factors[0].tolist(), info.tolist()) == ([[2, 0], [0, 1]], [0, 2, 2])
    assert factors[1:].isnan().all()
    with pytest.raises(linalg.LinAlgError, match="pivot 2"):
        tft.torch.linalg.inv_ex(a, check_errors=True)


def test_every_name_of_numpys_is_there():
    assert set(np.linalg.__all__) <= set(linalg.__all__)


def test_multi_dot_takes_the_cheapest_order():
    column = tft.ones((300, 1))
    with tft.profile() as recorded:
        linalg.multi_dot([column, column.T, column, column.T, column]).eval()
    assert "300,300" not in str(recorded)
    assert "300,1" in str(recorded)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("lstsq(m, m[:2])", ShapeError, "lstsq: .* rows"),
        ("solve_triangular(m[:2], m)", ShapeError, "solve_triangular: needs square"),
        ("lu_factor(m[0])", ShapeError, "lu_factor: needs matrices"),
        ("lu_solve((m, [0, 1]), m)", ShapeError, "pivots of shape"),
        ("lu_solve((m, [0, 1, 3]), m)", IndexError, "pivot 3"),
        ("lu_solve((m, m[0]), m)", TypeError, "integers"),
        ("norm(m[None], 1)", ShapeError, "norm"),
        ("cond(m[:2], 1)", ShapeError, "cond"),
        ("cond(m[:0])", np.linalg.LinAlgError, "cond"),
        ("multi_dot([m])", ShapeError, "multi_dot"),
        ("multi_dot([m, m[0], m])", ShapeError, "multi_dot"),
        ("tensorinv(m, 0)", ValueError, "ind"),
        ("eigh(m, 'X')", ValueError, "UPLO"),
        ("pinv(m, 0.1, rtol=0.1)", ValueError, "only one"),
    ],
)
def test_bad_input(source, error, message):
    with pytest.raises(error, match=message):
        eval(f"linalg.{source}", {"linalg": linalg, "m": tft.eye(3)})


# ---- Gradients that do not exist ----


@pytest.mark.parametrize("source", ["qr(x, 'complete').Q", "svd(x).U", "svd(x.T).Vh"])
def test_the_rest_of_a_basis_has_no_gradient(rng, source):
    x = tft.tensor(rng.standard_normal((4, 2)), requires_grad=True)
    with pytest.raises(RuntimeError, match="not unique"):
        eval(f"linalg.{source}", {"linalg": linalg, "x": x}).sum().backward()


def test_vectors_of_equal_eigenvalues_have_no_finite_gradient():
    x = tft.eye(2, requires_grad=True)
    values, vectors = linalg.eigh(x)
    assert tft.autograd.grad(values.sum(), x, retain_graph=True)[0].tolist() == [[1, 0], [0, 1]]
    assert not tft.autograd.grad(vectors[0, 1], x)[0].isfinite().all()
