"""Gradients and values at zeros, infinities, masked rows and the ends of the range of floats."""

import math

import numpy as np
import pytest
from gradient_cases import CASES, gradients

import tftensor as tft

INF, NAN = math.inf, math.nan
F = tft.nn.functional


def gradient(source, values, dtype="float64", order=1):
    x = tft.tensor(values, dtype=dtype, requires_grad=True)
    found = eval(source, {"tft": tft, "F": F, "x": x, "inf": INF, "linalg": tft.linalg})
    for _ in range(order):
        (found,) = tft.autograd.grad(found.sum(), x, create_graph=True, materialize_grads=True)
    return found.detach().double().numpy()


MASKED = [[-INF, -INF], [0, -INF]]
EDGES = [
    ("F.gelu(x)", [INF, -INF, 1e200], [1, 0, 1]),
    ("F.gelu(x, 'tanh')", [INF, -INF, 1e200], [1, 0, 1]),
    ("F.silu(x)", [INF, -INF, 0], [1, 0, 0.5]),
    ("x.sigmoid() + x.tanh() + x.erf() + x.atan() + x.asinh()", [INF, -INF], [0, 0]),
    ("x.hypot(0.0)", [0, INF, -INF], [0, 1, -1]),
    ("x.hypot(inf)", [0, 5], [0, 0]),
    ("x.atan2(0.0) + x.atan2(inf) + tft.atan2(0.0, x)", [0, INF], [0, 0]),
    ("x.logaddexp(x)", [-INF, INF, 0], [0, 1, 1]),
    ("x.logaddexp(-inf)", [-INF, INF, 0], [0, 1, 1]),
    ("x ** tft.zeros(3)", [0, INF, 2], [0, 0, 0]),
    ("0.0 ** x + inf ** -x", [1, 2], [0, 0]),
    ("x.logsumexp(1)", [*MASKED, [INF, INF], [INF, 0]], [[0, 0], [1, 0], [0.5, 0.5], [1, 0]]),
    ("x.softmax(1)[1, 0]", MASKED, [[0, 0], [0, 0]]),
    ("x.log_softmax(1)[1, 0]", MASKED, [[0, 0], [0, 0]]),
    ("F.cross_entropy(x, [-100, 0])", MASKED, [[0, 0], [0, 0]]),
    ("F.cross_entropy(x, x.new_tensor([1, 0, 0]))", [0, 0, -INF], [-0.5, 0.5, 0]),
    ("x.prod()", [0, 2, 3], [6, 0, 0]),
    ("x.prod()", [INF, 2, 3], [6, INF, INF]),
    ("x.prod()", [1e-200, 1e-200], [1e-200, 1e-200]),
    ("x.cumprod(0)[-1]", [1e-200, 1e-200], [1e-200, 1e-200]),
    ("x.cumprod(0)", [2, 0, 3, 0, 5], [1, 8, 0, 0, 0]),
    ("x.std()", [3, 3], [0, 0]),
    ("x.norm() + x.norm(3) + x.norm(0.5) + x.norm(-2) + x.norm(inf)", [0, 0], [0, 0]),
    ("x.norm(0.5)", [0, 4], [0, 1]),
    ("x.norm() + x.norm(3)", [-INF, 4], [-2, 0]),
    ("x.norm()", [3e200, 4e200], [0.6, 0.8]),
    ("x.norm()", [3e-200, 4e-200], [0.6, 0.8]),
    ("x.norm(2000)", [-3, 4], [0, 1]),
    ("linalg.det(x)", [[1, 2], [3, 6]], [[6, -3], [-2, 1]]),
    ("linalg.det(x)", [[[0, 0], [0, 0]], [[2, 0], [0, 3]]], [[[0, 0], [0, 0]], [[3, 0], [0, 2]]]),
    ("linalg.det(x)", [[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[-3, 6, -3], [6, -12, 6], [-3, 6, -3]]),
    ("linalg.det(x)", [[0]], [[1]]),
    ("linalg.det(x)", [[1e-200, 0], [0, 1e-200]], [[1e-200, 0], [0, 1e-200]]),
]


@pytest.mark.parametrize(("source", "values", "expected"), EDGES, ids=str)
def test_gradients_at_edges(source, values, expected):
    x = tft.tensor(values, dtype="float64", requires_grad=True)
    eval(source, {"tft": tft, "F": F, "x": x, "inf": INF, "linalg": tft.linalg}).sum().backward()
    scale = np.abs(np.nan_to_num(expected, posinf=0)).max()
    for found in (x.grad.numpy(), gradient(source, values)):
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-13 * scale)


@pytest.mark.parametrize(
    ("source", "values", "expected"),
    [
        ("x.prod()", [0, 0, 3], [3, 3, 0]),
        ("x.cumprod(0)[-1]", [0, 0, 3], [3, 3, 0]),
        ("linalg.det(x)", [[1, 2], [3, 6]], [[1, -1], [-1, 1]]),
        ("linalg.det(x)", [[0, 0], [0, 0]], [[1, -1], [-1, 1]]),
        ("x ** tft.tensor([0, 1, 2])", [0, 0, 0], [0, 0, 2]),
        ("x.norm() + x.std() + x.hypot(0.0) + x.atan2(0.0)", [0, 0], [0, 0]),
        ("x ** 1 + x ** 0 + x ** 2", [0], [2]),
    ],
)
def test_second_order_at_edges(source, values, expected):
    np.testing.assert_allclose(gradient(source, values, order=2), expected, atol=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "bfloat16"])
@pytest.mark.parametrize("order", [2, 3, 0.5, 100, -2, -100])
def test_norms_keep_within_range(dtype, order):
    limits, unit = tft.finfo(dtype), np.array([[3.0, 4.0], [1.0, 1.0]])
    for scale in (2.0 ** (math.frexp(limits.max)[1] - 8), limits.tiny * 8, 1.0):
        found = tft.tensor(unit * scale, dtype=dtype).norm(order, 1).double().numpy()
        expected = np.linalg.norm(unit, order, axis=1) * scale
        np.testing.assert_allclose(found, expected, rtol=4 * limits.eps)


def test_norms_of_what_is_not_finite():
    rows = tft.tensor([[INF, 1], [NAN, INF], [0, 0], [3e20, 4e20]])
    np.testing.assert_allclose(rows.norm(dim=1), [INF, NAN, 0, 5e20], rtol=1e-6)
    assert tft.linalg.matrix_norm(rows[3:]).item() == pytest.approx(5e20)


LINALG = "cholesky det slogdet inv qr svd svdvals eig eigvals eigh eigvalsh pinv".split()


@pytest.mark.parametrize("bad", [INF, -INF, NAN])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("name", [*LINALG, "solve"])
def test_a_matrix_that_is_not_finite_gives_nan_and_spares_its_batch(name, dtype, bad):
    good = np.array([[9, 2, 3], [2, 8, 1], [3, 1, 10]], dtype)

    def parts(matrices):
        right_side = [np.ones(3, dtype)] * (name == "solve")
        made = getattr(tft.linalg, name)(matrices, *right_side)
        return [part.numpy() for part in (made if isinstance(made, tuple) else [made])]

    for position in ((0, 0), (2, 1)):
        spoiled = good.copy()
        spoiled[position] = bad
        assert all(np.isnan(part).all() for part in parts(spoiled))
        for part, expected in zip(parts(np.stack([good, spoiled])), parts(good), strict=True):
            np.testing.assert_allclose(part[0], expected, rtol=1e-6)
            assert np.isnan(part[1]).all()


def test_other_linear_algebra_of_what_is_not_finite():
    matrix = tft.tensor([[2.0, INF], [1.0, 3.0]])
    with pytest.raises(tft.linalg.LinAlgError, match="matrix_rank"):
        tft.linalg.matrix_rank(matrix)
    assert tft.linalg.matrix_norm(matrix, ord=2).isnan()
    assert tft.linalg.matrix_power(matrix, -2).isnan().all()
    assert tft.linalg.eigvalsh(matrix).isfinite().all()  # only the lower triangle is read
    np.testing.assert_array_equal(tft.linalg.solve(tft.eye(2), matrix), [[2, NAN], [1, NAN]])


# ---- Half precision ----


def half(values, dtype="float16"):
    return tft.tensor(values, dtype=dtype)


@pytest.mark.parametrize(
    ("source", "values", "expected"),
    [
        ("F.layer_norm(x, (3,))[0]", [400, -400, 0], [5.103e-4, 5.103e-4, -1.0206e-3]),
        ("x.std()", [400, -400], [0.5, -0.5]),
        ("x.norm()", [30000, 40000], [0.6, 0.8]),
        ("x.atan()", [300], [1.111e-5]),
        ("x.rsqrt() * 1e-4", [2**-12], [-13.107]),
        ("F.mse_loss(x, x.new_zeros(4))", [300, 0, 0, 0], [150, 0, 0, 0]),
        ("x.tanh() * 1000", [5], [0.18158]),
    ],
)
def test_half_gradients_survive_what_half_intermediates_would_not(source, values, expected):
    np.testing.assert_allclose(gradient(source, values, "float16"), expected, rtol=4e-3)


def test_half_losses_are_rounded_once():
    labels = tft.zeros(30000, dtype="int64")
    labels[0] = -100
    loss = F.cross_entropy(tft.zeros((30000, 10), dtype="float16"), labels)
    assert (loss.dtype, loss.item()) == (tft.float16, np.float16(math.log(10)))
    loss = F.mse_loss(half([300, 0]), half([0, 0]))
    assert (loss.dtype, loss.item()) == (tft.float16, np.float16(45000))
    assert tft.linalg.cross(half([300, 301, 0]), half([300, 300, 0])).tolist() == [0, 0, -300]


def test_shares_of_a_half_gradient_are_added_in_float32():
    x = tft.ones(1, dtype="bfloat16", requires_grad=True)
    tft.stack([x * 1 for _ in range(512)]).sum().backward()
    assert x.grad.item() == 512  # in bfloat16, 256 + 1 is 256


ONE_OPERATION = [
    case
    for case in CASES
    if case.smooth and case.source.count("(") <= 2 and case.source.startswith(("xp.", "F."))
    if not any(word in case.source for word in ("+", "*", "matrix_norm", "softmax(1)", "@"))
]


@pytest.mark.parametrize("case", ONE_OPERATION, ids=str)
@pytest.mark.parametrize("dtype", [tft.float16, tft.bfloat16])
def test_a_half_rule_is_the_float32_rule_rounded_once(case, dtype, monkeypatch):
    def rounded(values):
        return tft.tensor(values, dtype=dtype).double().numpy()

    monkeypatch.setattr(
        "gradient_cases.weights_for", lambda shape: rounded(np.random.default_rng(3).random(shape))
    )
    arrays = [rounded(array) for array in case.arrays()]
    wide = gradients(case.source, tft, arrays, dtype=tft.float32)[1]
    for found, exact in zip(gradients(case.source, tft, arrays, dtype=dtype)[1], wide, strict=True):
        limits = tft.finfo(dtype)
        np.testing.assert_allclose(found, exact, rtol=limits.eps * 0.51, atol=1e-6)


def test_a_given_gradient_is_never_shared_and_may_be_a_grad():
    a, b = (tft.zeros(3, requires_grad=True) for _ in range(2))
    given = tft.ones(3)
    (a + b).backward(given)
    given.fill_(7)
    (a + b).backward(a.grad)
    (a + b).backward(b.grad)
    assert (a.grad.tolist(), b.grad.tolist(), given.tolist()) == ([4] * 3, [4] * 3, [7] * 3)
