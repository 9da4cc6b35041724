"""Gradients of complex tensors against finite differences. The ecosystem tests ask PyTorch."""

import numpy as np
import pytest
from gradient_cases import CASES, COMPLEX, complex_arrays, evaluate

import tftensor as tft


def check(source, arrays, second_order):
    """Along one random direction, of a real loss or of a real function of its gradient."""
    rng, step = np.random.default_rng(5), 1e-6

    def like(array):
        return rng.uniform(-1, 1, array.shape) * np.exp(1j * rng.uniform(0, 6, array.shape))

    direction = [like(a) if a.dtype.kind == "c" else like(a).real for a in arrays]
    weights = like(evaluate(source, tft, map(tft.tensor, arrays)))
    turns = [like(array) for array in arrays]

    def loss(shift):
        moved = [np.asarray(a + shift * way) for a, way in zip(arrays, direction, strict=True)]
        leaves = [tft.tensor(array, requires_grad=True) for array in moved]
        total = (evaluate(source, tft, leaves) * weights).real.sum()
        if second_order:
            found = tft.autograd.grad(
                total.sin(), leaves, create_graph=True, materialize_grads=True
            )
            total = total + sum((g * turn).real.sum() for g, turn in zip(found, turns, strict=True))
        return total, leaves

    found = tft.autograd.grad(*loss(0), materialize_grads=True)
    assert [g.dtype for g in found] == [array.dtype for array in arrays]
    slope = sum(np.vdot(g.numpy(), way).real for g, way in zip(found, direction, strict=True))
    expected = (loss(step)[0].item() - loss(-step)[0].item()) / (2 * step)
    assert slope == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("case", COMPLEX, ids=str)
def test_the_table_of_complex_cases(case):
    check(case.source, complex_arrays(case), second_order=True)


@pytest.mark.full
@pytest.mark.parametrize("which", [None, 0, 1])
def test_every_real_case_is_right_for_complex_numbers_or_refuses_them(which):
    """With all inputs complex, or just one."""
    wrong, passed = [], 0
    for case in CASES:
        if not case.smooth or (which is not None and len(case.inputs) < 2):
            continue
        try:
            check(case.source, complex_arrays(case, which), second_order=True)
            passed += 1
        except AssertionError:
            wrong.append(case.source)
        except (TypeError, RuntimeError, ValueError):
            continue
    assert wrong == []
    assert passed > 50


def test_the_convention_and_the_need_for_a_real_loss():
    z = tft.tensor([3 + 4j], requires_grad=True)
    z.abs().square().backward()
    np.testing.assert_allclose(z.grad, [6 + 8j], rtol=1e-6)
    with pytest.raises(RuntimeError, match="real loss"):
        (z * z).backward()


def test_gradcheck_notices_a_missing_conjugate():
    class Square(tft.Function):
        @staticmethod
        def forward(ctx, z, conjugates):
            ctx.save_for_backward(z)
            ctx.conjugates = conjugates
            return z * z

        @staticmethod
        def backward(ctx, g):
            (z,) = ctx.saved_tensors
            return 2 * g * (z.conj() if ctx.conjugates else z), None

    z = tft.tensor([1 + 2j], dtype="complex128", requires_grad=True)
    assert tft.autograd.gradcheck(Square.apply, (z, True))
    assert tft.autograd.gradgradcheck(Square.apply, (z, True))
    assert not tft.autograd.gradcheck(Square.apply, (z, False), raise_exception=False)


@pytest.mark.parametrize("name", ["SGD", "Adam", "RMSprop"])
def test_an_optimiser_takes_each_part_as_a_parameter(name):
    z = tft.tensor([1 + 2j, -3j], requires_grad=True)
    pairs = tft.view_as_real(z).detach().clone().requires_grad_()
    optimiser = getattr(tft.optim, name)([z, pairs], lr=0.1)
    for _ in range(3):
        optimiser.zero_grad()
        sum((each * each - 1j).abs().sum() for each in (z, tft.view_as_complex(pairs))).backward()
        optimiser.step()
    assert tft.view_as_real(z).tolist() == pairs.tolist() != [[1, 2], [0, -3]]


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("tft.optim.LBFGS([z])", TypeError, "complex"),
        ("tft.view_as_real(z.real)", TypeError, "needs complex"),
        ("tft.view_as_real(z.reshape([1] * 7 + [2]))", tft.RankError, "rank 9"),
        ("tft.view_as_complex(tft.ones(2, 2).T)", tft.ShapeError, "strides"),
        ("tft.view_as_complex(tft.ones(2, 3)[:, :2])", tft.ShapeError, "strides"),
        ("tft.view_as_complex(tft.ones(3))", tft.ShapeError, "pairs"),
    ],
)
def test_refusals(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, {"tft": tft, "z": tft.ones(2, dtype="complex64", requires_grad=True)})
