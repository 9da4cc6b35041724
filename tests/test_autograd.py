"""`tft.autograd`, hooks, writes into plain tensors, and the cost of a pass through many slices."""

import gc
import weakref

import numpy as np
import pytest

import tftensor as tft
from tftensor.autograd import functional, grad, gradcheck, gradgradcheck


def leaf(*values):
    return tft.tensor(values or [1.0, 2.0, 3.0], dtype="float64", requires_grad=True)


def test_derivatives_of_any_order():
    x = leaf(0.5)
    found = [x.sin() * x.exp()]
    for _ in range(4):
        found += grad(found[-1], x, create_graph=True)
    assert found[4].item() == pytest.approx(-4 * found[0].item(), rel=1e-13)
    assert x.grad is None


def test_backward_can_record_into_grad():
    x = leaf()
    (x**3).sum().backward(create_graph=True)
    slope, x.grad = x.grad, None
    slope.sum().backward()
    assert (slope.tolist(), x.grad.tolist()) == ([3, 12, 27], [6, 12, 18])


def test_a_gradient_penalty_reaches_the_weights():
    tft.manual_seed(0)
    model = tft.nn.Sequential(tft.nn.Linear(3, 4), tft.nn.Tanh(), tft.nn.Linear(4, 1)).to("float64")
    x = tft.randn((5, 3), dtype="float64", requires_grad=True)
    (slopes,) = grad(model(x).sum(), x, create_graph=True)
    slopes.square().sum().backward()
    w, b, v = (t.detach().numpy() for t in (model[0].weight, model[0].bias, model[2].weight))
    gate = 1 - np.tanh(x.detach().numpy() @ w.T + b) ** 2
    expected = 2 * ((((gate * v) @ w) @ w.T) * gate).sum(0, keepdims=True)
    np.testing.assert_allclose(model[2].weight.grad, expected, rtol=1e-12)


def test_grad_of_intermediates_and_several_outputs():
    x, unused = leaf(), leaf()
    y = x * 2
    found = grad([y.sum(), y * y], [y, x, unused], [None, tft.ones(3)], allow_unused=True)
    assert [found[0].tolist(), found[1].tolist(), found[2]] == [[5, 9, 13], [10, 18, 26], None]
    assert grad(x.sum(), unused, materialize_grads=True)[0].tolist() == [0, 0, 0]
    with pytest.raises(RuntimeError, match="allow_unused"):
        grad(x.sum(), unused)
    with pytest.raises(RuntimeError, match="does not require"):
        grad(x.sum(), tft.ones(3))


def test_results_of_grad_share_no_memory():
    x, y = leaf(), leaf()
    by_x, by_y = grad(x + y, [x, y], tft.ones(3))
    by_x.zero_()
    assert by_y.tolist() == [1, 1, 1]


def test_backward_to_chosen_inputs_frees_no_other_branch():
    x, y = leaf(), leaf()
    other = y.exp()
    (x * 2 + other).sum().backward(inputs=[x])
    assert (x.grad.tolist(), y.grad) == ([2, 2, 2], None)
    other.sum().backward()


def test_hooks_run_in_order_and_can_be_removed():
    x, seen = leaf(), []
    y = x * 2
    y.register_hook(lambda g: g * 10)
    y.register_hook(lambda g: seen.append(g.tolist()))
    with x.register_hook(lambda g: g + 1):
        (y[0] + y.sum()).backward(retain_graph=True)
    assert (seen, x.grad.tolist()) == ([[20, 10, 10]], [41, 21, 21])
    y.sum().backward()
    assert x.grad.tolist() == [61, 41, 41]


def test_a_hook_must_give_the_same_kind_of_tensor():
    x = leaf()
    x.register_hook(lambda g: g[:1])
    with pytest.raises(RuntimeError, match="hook"):
        x.sum().backward()
    assert x.grad is None


def test_grad_fn_and_detach_():
    x = leaf()
    y = (x * 2).exp()
    assert (x.grad_fn, y.grad_fn.name()) == (None, "ExpBackward")
    assert [repr(node) for node, _ in y.grad_fn.next_functions] == ["<MulBackward>"]
    assert y.detach_() is y
    assert (y.requires_grad, y.grad_fn, y.is_leaf) == (False, None, True)


def test_inference_mode():
    with tft.inference_mode():
        assert not (leaf() * 2).requires_grad
    assert not tft.inference_mode(lambda x: x * 2)(leaf()).requires_grad
    assert tft.inference_mode(False)(lambda x: x * 2)(leaf()).requires_grad


def test_jacobian_and_hessian():
    x, y = tft.tensor([1.0, 2.0]), tft.tensor(3.0)
    assert functional.jacobian(lambda a: a * a.sum(), x).tolist() == [[4, 1], [2, 5]]
    (by_x, by_y), (none, one) = functional.jacobian(lambda a, b: (a * b, b + 1), (x, y))
    assert [t.tolist() for t in (by_x, by_y, none, one)] == [[[3, 0], [0, 3]], [1, 2], [0, 0], 1]
    assert functional.hessian(lambda a: a.prod() * a[0], x).tolist() == [[4, 2], [2, 0]]
    assert gradcheck(lambda a: functional.hessian(tft.logsumexp, a, create_graph=True), leaf())
    with pytest.raises(RuntimeError, match="strict"):
        functional.jacobian(lambda a: y * 2, x, strict=True)


class Cube(tft.autograd.Function):
    @staticmethod
    def forward(ctx, x, factor):
        ctx.save_for_backward(x)
        ctx.factor = factor
        return x * x * x

    @staticmethod
    def backward(ctx, g):
        return g * ctx.factor * ctx.saved_tensors[0].square(), None


class Exp(tft.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        out = x.exp()
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensors[0]


def test_gradcheck_tells_right_rules_from_wrong_ones():
    assert gradcheck(Cube.apply, (leaf(), 3))
    assert gradgradcheck(Cube.apply, (leaf(), 3))
    assert gradgradcheck(Exp.apply, leaf())
    assert not gradcheck(Cube.apply, (leaf(), 2), raise_exception=False)
    with pytest.raises(tft.autograd.GradcheckError, match="finite differences"):
        gradgradcheck(lambda x: x * x.detach().square(), leaf())


def test_any_function_of_the_class_takes_a_recorded_tensor():
    w = leaf()
    assert tft.Tensor.clone(w).requires_grad
    assert tft.Tensor.softmax(w, 0).requires_grad
    assert type(w) is type(w * 2) is tft.Tensor


def test_writes_into_plain_tensors_are_recorded():
    x, out = leaf(), tft.zeros((2, 3), dtype="float64")
    column, unrelated = out[:, 1], out.detach()
    for i in (0, 1, 0):
        out[i] += x * (i + 1)
    out.T[2] *= x[0]
    assert (out.requires_grad, column.requires_grad, unrelated.requires_grad) == (True, True, False)
    assert grad(column.sum(), x, retain_graph=True)[0].tolist() == [0, 4, 0]
    assert grad(out.sum(), x)[0].tolist() == [16, 4, 4]


def test_a_write_into_numpys_memory_is_recorded():
    x, array = leaf(), np.zeros(6)
    out = tft.from_numpy(array[::-2])
    out[1:] += x[:2] * x[:2]
    assert array.tolist() == [0, 4, 0, 1, 0, 0]
    assert grad(out.sum(), x)[0].tolist() == [2, 4, 0]


def filled_by_rows(x):
    out = tft.zeros(x.shape)
    for i in range(len(x)):
        out[i] = x[i]
    return out


def added_by_rows(x):
    out = tft.zeros(x.shape)
    for i, row in enumerate(x):
        out[i] += row
    return out


def filled_by_indices(x):
    out = tft.zeros(x.shape)
    for i in tft.arange(len(x))[:, None]:
        out[i] = x[i]
    return out


@pytest.mark.parametrize(
    "through",
    [
        lambda x: tft.stack(x.unbind(0)),
        lambda x: tft.concat(x.split(1)),
        lambda x: tft.stack(list(x.T.T)),
        lambda x: tft.stack([x[:, None][i, 0] for i in range(len(x))]),
        lambda x: tft.stack([x.reshape(-1, 2, 4)[i] for i in range(len(x))]),
        filled_by_rows,
        added_by_rows,
        filled_by_indices,
    ],
)
def test_backward_through_slices_fills_few_whole_buffers(through, monkeypatch):
    x, sizes = tft.ones((64, 8), requires_grad=True), []
    total = (through(x) * 2).sum()
    for name in ("new_zeros", "clone", "__add__", "add_", "copy_"):

        def noted(*args, method=getattr(tft.Tensor, name), **options):  # noqa: B008
            sizes.append((made := method(*args, **options)).size)
            return made

        monkeypatch.setattr(tft.Tensor, name, noted)
    total.backward()
    assert x.size <= sum(sizes) <= 10 * x.size
    assert x.grad.tolist() == [[2] * 8] * 64


def test_a_graph_goes_with_its_last_tensor_and_needs_no_collector():
    gc.disable()
    try:
        x = leaf()
        y = x.exp()
        y[0] *= y[1]
        (slope,) = grad(y.sum(), x, create_graph=True)
        held, before = weakref.ref(x), tft.memory_stats()["live_arrays"]
        del x, y, slope
        assert held() is None
        assert tft.memory_stats()["live_arrays"] < before - 3
    finally:
        gc.enable()


def test_swapping_through_data_warns():
    p, q = leaf(1.0), leaf(2.0)
    with pytest.warns(UserWarning, match="earlier .data"):
        p.data, q.data = q.data, p.data
    saved = p.data
    with pytest.warns(UserWarning, match="clone"):
        p.data = q.data * 2
    del saved


@pytest.mark.filterwarnings("error")
def test_the_usual_uses_of_data_do_not_warn():
    p = leaf(1.0)
    saved = p.data.clone()
    p.data -= 1
    p.data = p.data * 2 + 5
    assert p.item() == 5
    p.data = saved
    assert p.item() == 1


def test_a_long_chain_of_views():
    x = rest = tft.ones(3000, requires_grad=True)
    for _ in range(1500):
        rest = rest[1:].T
    rest.sum().backward()
    assert x.grad.tolist() == [0] * 1500 + [1] * 1500


@pytest.mark.parametrize(("part", "expected"), [(slice(2), [2, 2, 1]), (slice(3), [2, 2, 2])])
def test_a_base_gets_the_gradient_of_a_view_that_was_written(part, expected):
    y = leaf() * 2
    y.retain_grad()
    view = y[part].mul_(3)
    view.sum().backward(retain_graph=True)
    assert (y.grad + 1).tolist() == expected
    assert grad(view.sum() + y.sum(), y)[0].tolist() == expected


def test_a_view_of_the_whole_has_a_gradient_of_its_own():
    y = leaf() * 2
    view = y.view(3)
    y.add_(1)
    by_base, by_view = grad((y * 2 + view * 3).sum(), [y, view])
    assert (by_base.tolist(), by_view.tolist()) == ([5] * 3, [3] * 3)


def test_no_write_with_a_gradient_reaches_a_leaf_unseen():
    w, x, before, flat = leaf(1.0), leaf(), tft.zeros(3), tft.zeros(3)
    with tft.no_grad():
        unrecorded = x[:2]
    earlier = before[:2]
    leaves = before.requires_grad_(), flat[:2].requires_grad_()
    for target in (unrecorded, unrecorded[1:], earlier, flat):
        with pytest.raises(RuntimeError, match="a leaf"):
            target.add_(w)
    assert [each.tolist() for each in (x, *leaves)] == [[1, 2, 3], [0, 0, 0], [0, 0]]
    unrecorded.zero_()
    del leaves
    assert flat.add_(w).requires_grad


def test_a_frozen_leaf_keeps_its_views():
    x, w = leaf(), leaf()
    view = x[:2]
    x.requires_grad_(False).add_(w)
    assert grad(view.sum(), w)[0].tolist() == [1, 1, 0]


def test_a_view_made_without_recording_counts_as_plain():
    y = leaf() * 2
    with tft.no_grad():
        view = y[:2]
    assert view.tobytes() == y.detach()[:2].tobytes()
    assert tft.full(1, view[0]).tolist() == [2]


def test_a_result_that_a_function_keeps_as_an_attribute_has_its_history():
    class Kept(tft.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.out = x.exp()
            return ctx.out

        @staticmethod
        def backward(ctx, g):
            return g * ctx.out

    assert gradgradcheck(lambda x: Kept.apply(x) * x, leaf())
