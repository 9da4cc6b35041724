"""The tape: what is recorded, what is refused, and what is freed."""

import copy
import gc
import pickle

import numpy as np
import pytest
from support import SAVED_SIZES, assert_same, leaf, run_python

import tftensor as tft
from tftensor._ops import exponential


@pytest.mark.parametrize(
    "source",
    """tft.tensor([1.0],**o) tft.tensor(x,**o) tft.zeros(2,**o) tft.ones(2,**o) tft.empty(2,**o)
    tft.full(2,1.5,**o) tft.arange(2.0,**o) tft.linspace(0,1,2,**o) tft.eye(2,**o) tft.rand([2],**o)
    tft.randn([2],**o) tft.zeros_like(x,**o) tft.randn_like(x,**o) tft.full_like(x,2,**o)
    x.new_tensor(x*2,**o) x.new_full([2],1,**o) x.new_empty(2,**o) x.new_ones(2,**o)
    x.new_zeros(2,**o) x.new_empty_strided([2,2],[1,4],**o)""".split(),
)
def test_factories_make_leaves(source):
    x = leaf()
    assert not eval(source, {"tft": tft, "x": x, "o": {}}).requires_grad
    made = eval(source, {"tft": tft, "x": x, "o": {"requires_grad": True}})
    assert (made.requires_grad, made.is_leaf, made.grad) == (True, True, None)
    (made * 2).sum().backward()
    assert_same(made.grad, np.full(made.shape, 2, np.float32))
    assert x.grad is None


def test_a_tensor_keeps_its_class():
    class Tagged(tft.Tensor):
        def sum(self):
            return "mine", super().sum()

    typed, tagged = tft.Tensor_f64.ones(2).requires_grad_(), Tagged([1.0], [1]).requires_grad_()
    assert isinstance(typed * 2, tft.Tensor_f64)
    assert isinstance(tagged, Tagged)
    assert (tagged.sum()[0], tagged.sum()[1].requires_grad) == ("mine", True)
    assert typed.zeros(2).dtype == tft.float64
    assert not typed.zeros(2).requires_grad


def test_gradients_accumulate_in_place_until_reset():
    x = leaf()
    (x * x).sum().backward()
    first = x.grad
    (x * 10).backward([1.0, 0.0, 2.0])
    assert x.grad is first
    assert first.tolist() == [12, 4, 26]
    x.grad = None
    x.backward(tft.ones(3, dtype="int8"))
    assert (x.grad.tolist(), x.grad.requires_grad) == ([1, 1, 1], False)


@pytest.mark.parametrize("size", SAVED_SIZES)
def test_each_grad_has_memory_of_its_own(size):
    a, b, c = (tft.zeros(size, requires_grad=True) for _ in range(3))
    seed = tft.ones(size)
    (a + b + c.sum()).backward(seed)
    for scale, tensor in enumerate((a.grad, b.grad, c.grad, seed), 2):
        tensor *= scale
    assert [t[-1].item() for t in (a.grad, b.grad, c.grad, seed)] == [2, 3, 4 * size, 5]


def test_a_grad_lies_as_its_tensor_does():
    x, y = tft.ones(3, 4, requires_grad=True), tft.ones(4, 3).T.requires_grad_()
    ((x.T * 2).contiguous().T * y).sum().backward()
    assert (x.grad.strides, y.grad.strides) == (x.strides, y.strides)


def test_only_leaves_keep_a_grad_unless_asked():
    x = leaf()
    kept, dropped = x * 2, x * 3
    kept.retain_grad()
    kept += 1
    (kept * dropped).sum().backward()
    assert (kept.is_leaf, kept.grad.tolist(), dropped.grad) == (False, [3, 6, 9], None)


def test_a_frozen_leaf_gets_nothing():
    x, w = leaf(), leaf()
    loss = (x * w).sum()
    x.requires_grad = False
    loss.backward()
    assert (x.grad, w.grad.tolist(), (x * 2).requires_grad) == (None, [1, 2, 3], False)
    assert x.add_(1).numpy().tolist() == [2, 3, 4]


def test_a_leaf_may_be_frozen_for_part_of_a_computation():
    x = leaf()
    loss = (x * 2).sum() + (x.requires_grad_(False) * 10).sum() + (x.requires_grad_() * 3).sum()
    loss.backward()
    assert x.grad.tolist() == [5, 5, 5]
    with tft.no_grad():
        x.reshape_(3, 1)
    with pytest.raises(RuntimeError, match="changed its dtype, shape or device"):
        loss.backward()


@pytest.mark.parametrize("source", ["x + x[:2]", "x.sum(1)", "x @ x[:2]", "(x * 1).add_(x[:2])"])
def test_other_errors_are_the_usual_ones(source):
    with pytest.raises(ValueError) as caught:
        eval(source, {"x": leaf()})
    assert caught.value.__context__ is None


@pytest.mark.parametrize("source", ["x.mean()", "x.max()", "(x * signs).var() / 2"])
def test_float16_can_share_among_more_elements_than_it_can_count(source):
    x, signs = tft.ones(2**17, dtype="float16", requires_grad=True), tft.tensor([1, -1]).tile(2**16)
    eval(source, {"x": x, "signs": signs}).backward(1024)
    assert_same(x.grad, np.full(2**17, 2.0**-7, np.float16))


def test_detach_shares_memory_and_stops_the_gradient():
    x = leaf()
    (x * x.detach()).sum().backward()
    x.detach().numpy()[0] = 7
    assert (x.grad.tolist(), x.tolist()) == ([1, 2, 3], [7, 2, 3])


def test_a_second_backward_needs_the_graph_retained():
    x, unrelated = leaf(), leaf()
    loss = (x * x).sum()
    loss.backward(retain_graph=True)
    loss.backward()
    with pytest.raises(RuntimeError, match=r"mul saved.*retain_graph"):
        (loss + unrelated.sum()).backward()
    assert (x.grad.tolist(), unrelated.grad) == ([4, 8, 12], None)


def test_reading_numbers_and_text_is_allowed():
    x = leaf(1.5) * 2
    assert (x.item(), x.tolist(), float(x[0]), bool(x), f"{x[0]:.1f}") == (3, [3], 3, True, "3.0")
    assert repr(x) == "Tensor([3.], shape=(1,), dtype=float32, requires_grad=True)"
    exact = [
        x > 0,
        x.argmax(),
        x.long(),
        x.isnan(),
        x.nonzero(),
        x.argsort(),
        tft.isin(x, x),
        x.any(),
    ]
    assert not any(t.requires_grad for t in exact)
    assert tft.zeros(1, dtype="int8").copy_(x).tolist() == [3]
    assert x.eval() is x.contiguous() is x.to("cpu") is x.float() is tft.asarray(x) is x


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x.numpy()", "detach"),
        ("np.asarray(x)", "detach"),
        ("np.median(x)", "detach"),
        ("np.from_dlpack(x)", "detach"),
        ("np.zeros(3).__iadd__(x)", "detach"),
        ("x.tobytes()", "tobytes cannot pass a gradient on"),
        ("x.handle", "handle cannot"),
        ("tft.ppx.encode(x)", "encode cannot"),
        ("tft.tensor([x[0], x[1]])", "detach"),
        ("tft.Tensor(x, [3])", "detach"),
        ("tft.ones(2) * [x[0], x[1]]", "detach"),
        ("x * [x[0], x[1], x[2]]", "detach"),
        ("tft.full(2, x[0])", "full cannot"),
        ("tft.linspace(0, x[0], 3)", "linspace cannot"),
        ("x.add(x, alpha=x[0])", "add cannot"),
        ("x.pow_scalar(x[0])", "pow_scalar cannot"),
        ("x.addmv(x.outer(x), x, beta=x[0])", "addmv"),
        ("x.layer_norm(3, eps=x[0])", "layer_norm has no gradient"),
        ("tft.linalg.vector_norm(x, ord=x[1])", "vector_norm cannot"),
        ("tft.unique_values(x)", "unique_values cannot"),
        ("(x * 1j).scatter_reduce(0, tft.tensor([0]), x * 1j, 'prod')", "for complex numbers"),
        ("pickle.dumps(x * 2)", "not a leaf"),
        ("copy.deepcopy(x * 2)", "not a leaf"),
        ("x.add_(1)", "add: a leaf"),
        ("x.__imul__(2)", "a leaf"),
        ("x[1:].T.fill_(0)", "or a view of one"),
        ("x.__setitem__([0], 1)", "a leaf"),
        ("x.reshape_(3, 1)", "a leaf"),
        ("tft.arange(3).requires_grad_()", "int64"),
        ("(x * 2).requires_grad_(False)", "only a leaf"),
        ("plain.sum().backward()", "not computed from any"),
        ("plain.retain_grad()", "does not require"),
        ("(x * 2).backward()", r"shape \(3,\) needs a gradient"),
        ("(x * 2).backward(tft.ones(1))", r"shape \(1,\)"),
        ("setattr(x, 'grad', tft.ones(2))", r"float32 of shape \(3,\)"),
    ],
)
def test_what_would_lose_a_gradient_raises(source, message):
    x, plain = leaf(), tft.zeros(3)
    names = {"tft": tft, "np": np, "pickle": pickle, "copy": copy}
    with pytest.raises(RuntimeError, match=message):
        eval(source, names | {"x": x, "plain": plain})
    assert (x.tolist(), plain.tolist(), plain.requires_grad) == ([1, 2, 3], [0, 0, 0], False)


def test_an_operation_without_a_rule_raises(monkeypatch):
    y = leaf() * 1
    monkeypatch.setattr(exponential._EXP, "vjps", ())
    for attempt in (y.exp, y.exp_):
        with pytest.raises(RuntimeError, match="exp has no gradient"):
            attempt()
    assert y.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_a_copy_of_a_leaf_is_another_leaf(duplicate):
    x = leaf()
    twin = duplicate(x)
    twin.sum().backward()
    assert (twin.tolist(), twin.grad.tolist(), x.grad) == ([1, 2, 3], [1, 1, 1], None)


@pytest.mark.unsanitized
def test_a_long_chain_needs_no_recursion():
    run_python("""
        import gc, threading
        gc.disable()

        def work():
            x = tft.ones(1, dtype="float64", requires_grad=True)
            y = x
            for _ in range(100_000):
                y = y * 1.00001 + 0.0
            y.backward(retain_graph=True)
            del y
            results.extend([x.grad.item(), tft.memory_stats()["live_arrays"]])

        results = []
        threading.stack_size(1 << 20)
        thread = threading.Thread(target=work)
        thread.start(), thread.join()
        assert abs(results[0] / 1.00001**100_000 - 1) < 1e-9 and results[1] == 2, results
    """)


def test_graphs_go_without_the_cycle_collector():
    class Twice(tft.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.result = x * 2
            ctx.save_for_backward(ctx.result)
            return ctx.result

    gc.collect()
    gc.disable()
    try:
        before = tft.memory_stats()["live_arrays"]
        x, total = tft.ones(2000, requires_grad=True), tft.zeros(2)
        y = x.exp().softmax(0)
        y.retain_grad()
        y[:5].mul_(y[5:10])
        total[0] = tft.concat([y, x]).clip(0, 1).sum()
        total.sum().backward(retain_graph=True)
        z = Twice.apply(y)
        del x, y, z, total
        assert tft.memory_stats()["live_arrays"] == before
    finally:
        gc.enable()


def test_only_what_a_rule_needs_is_kept_and_backward_frees_it():
    def arrays_held():
        return round((tft.memory_stats()["live_bytes"] - before) / x.nbytes)

    x = tft.ones(100_000, requires_grad=True)
    before = tft.memory_stats()["live_bytes"]
    loss = (((x * x).eval() + 1).eval() * 2).eval().exp().sum()
    assert arrays_held() == 1  # the result of exp; x is saved without a copy
    loss.backward()
    assert arrays_held() == 1  # x.grad


def test_a_step_by_hand_as_in_older_pytorch():
    w = tft.tensor([1.0, 2.0], requires_grad=True)
    for _ in range(2):
        (w * w).sum().backward()
        w.data -= 0.25 * w.grad
        w.grad.zero_()
    assert (w.tolist(), w.grad.tolist(), w.is_leaf) == ([0.25, 0.5], [0, 0], True)
    with pytest.raises(RuntimeError, match=r"data: needs float32 of shape \(2,\)"):
        w.data = tft.ones(1)
