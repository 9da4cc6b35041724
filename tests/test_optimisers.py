"""The optimisers' settings, precision and state. tests/ecosystem puts their steps to PyTorch."""

import pickle

import numpy as np
import pytest
from support import LAYOUTS, Growth, assert_same, laid_out

import tftensor as tft
from tftensor import optim

SETTINGS = [
    ("SGD", {"weight_decay": 0.1, "maximize": True}),
    ("SGD", {"momentum": 0.9, "dampening": 0.3}),
    ("SGD", {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1}),
    ("Adam", {}),
    ("Adam", {"amsgrad": True, "maximize": True, "weight_decay": 0.1, "betas": (0.9, 0.5)}),
    ("Adam", {"decoupled_weight_decay": True, "weight_decay": 0.1}),
]


def by_definition(name, settings, value, gradients):
    option = {"lr": 0.1, "betas": (0.9, 0.999), **settings}.get
    lr, decay, momentum = option("lr"), option("weight_decay", 0), option("momentum", 0)
    (beta1, beta2), mean, square, peak = option("betas"), 0, 0, 0
    for step, g in enumerate(gradients, 1):
        g = -g if option("maximize") else g
        if option("decoupled_weight_decay"):
            value = value * (1 - lr * decay)
        else:
            g = g + decay * value
        if name == "SGD":
            mean = g if step == 1 else momentum * mean + (1 - option("dampening", 0)) * g
            change = g + momentum * mean if option("nesterov") else mean
        else:
            mean, square = beta1 * mean + (1 - beta1) * g, beta2 * square + (1 - beta2) * g * g
            peak = np.maximum(peak, square) if option("amsgrad") else square
            change = mean / (1 - beta1**step) / (np.sqrt(peak / (1 - beta2**step)) + 1e-8)
        value = value - lr * change
    return value


def take_steps(optimizer, parameter, gradients):
    for gradient in gradients:
        parameter.grad = gradient
        optimizer.step()
    return parameter.detach()


@pytest.mark.parametrize("shape", [(), (0, 3), (5, 7), (131, 257)])
@pytest.mark.parametrize("as_group", [False, True])
@pytest.mark.parametrize(("name", "settings"), SETTINGS)
def test_steps_follow_the_definition(rng, name, settings, as_group, shape):
    start, *gradients = rng.standard_normal((5, *shape))
    w, make = tft.tensor(start, requires_grad=True), getattr(optim, name)
    optimizer = make([{"params": w, **settings}], 0.1) if as_group else make([w], 0.1, **settings)
    found = take_steps(optimizer, w, map(tft.tensor, gradients))
    np.testing.assert_allclose(found, by_definition(name, settings, start, gradients), atol=1e-13)


@pytest.mark.parametrize("gradient_layout", LAYOUTS)
@pytest.mark.parametrize("layout", LAYOUTS[:-1])
@pytest.mark.parametrize(("name", "settings"), [SETTINGS[1], SETTINGS[4]])
def test_any_strides(rng, name, settings, layout, gradient_layout):
    start, *gradients = rng.standard_normal((4, 150, 300))
    w = laid_out(start, layout)[0].requires_grad_()
    tensors, arrays = zip(*(laid_out(g, gradient_layout) for g in gradients), strict=True)
    found = take_steps(getattr(optim, name)([w], 0.1, **settings), w, tensors)
    np.testing.assert_allclose(found, by_definition(name, settings, start, arrays), atol=1e-13)


@pytest.mark.parametrize("gradient_of", [lambda w: w, lambda w: w[::-1], lambda w: w * 2])
def test_a_gradient_may_show_its_parameter(rng, gradient_of):
    start = rng.standard_normal(40_000)
    w = tft.tensor(start, requires_grad=True)
    optimizer = optim.SGD([w], lr=0.1, momentum=0.9)
    found = take_steps(optimizer, w, [gradient_of(w.detach())])
    assert_same(found, start - 0.1 * gradient_of(start))
    assert_same(optimizer.state[w]["momentum_buffer"], gradient_of(start))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(("name", "settings"), SETTINGS)
def test_half_precision_computes_in_float32_and_rounds_once(rng, name, settings, dtype):
    """The squares of these gradients vanish in float16, and so does eps."""
    values = rng.standard_normal((6, 500)) * [[1], [1e-4], [0], [1e-4], [0], [1]]
    start, *gradients = tft.tensor(values).astype(dtype)
    w, twin = start.clone().requires_grad_(), start.float().requires_grad_()
    optimizer, twin_optimizer = (getattr(optim, name)([p], 0.1, **settings) for p in (w, twin))
    for gradient in gradients:
        expected = take_steps(twin_optimizer, twin, [gradient.float()])
        expected.copy_(expected.astype(dtype))
        assert_same(take_steps(optimizer, w, [gradient]).float(), expected.numpy())
    assert w.detach().isfinite().all()
    optimizer.load_state_dict(optimizer.state_dict())
    for key, value in optimizer.state_dict().items():
        assert_same(value, twin_optimizer.state_dict()[key].numpy())


def test_averages_that_were_pickled_in_half_precision_are_widened():
    w = tft.ones(3, dtype="float16", requires_grad=True)
    optimizer = optim.AdamW([w])
    optimizer.state[w] = {"step": 1, "exp_avg": w.detach() * 0, "exp_avg_sq": w.detach() * 0}
    state = next(iter(pickle.loads(pickle.dumps(optimizer)).state.values()))
    assert state["exp_avg"].dtype == state["exp_avg_sq"].dtype == tft.float32


@pytest.mark.parametrize("size", [3, 40_000])
@pytest.mark.parametrize(("name", "settings"), SETTINGS[1:])
def test_a_state_dict_is_a_snapshot(rng, name, settings, size):
    start, *gradients = tft.tensor(rng.standard_normal((5, size)))
    w = start.clone().requires_grad_()
    optimizer = getattr(optim, name)([w], **settings)
    resumed = take_steps(optimizer, w, gradients[:2]).clone().requires_grad_()
    held = optimizer.state_dict()
    for value in optimizer.state_dict().values():
        value.fill_(7)
    expected = take_steps(optimizer, w, gradients[2:])
    optimizer = getattr(optim, name)([resumed], **settings)
    optimizer.load_state_dict(held)
    assert_same(take_steps(optimizer, resumed, gradients[2:]), expected.numpy())


def test_a_step_allocates_nothing_but_its_averages():
    w, gradient = tft.ones(10_000, requires_grad=True), tft.ones(10_000)
    optimizer = optim.Adam([w], weight_decay=0.1)
    grown = Growth()
    take_steps(optimizer, w, [gradient] * 3)
    assert grown() == 2 * 4 * w.size


def test_a_step_that_fails_changes_nothing():
    w = tft.ones(1).expand(3).requires_grad_()
    optimizer = optim.Adam([w])
    with pytest.raises(ValueError, match="overlaps itself"):
        take_steps(optimizer, w, [tft.ones(3)])
    assert not any(value.any() for value in optimizer.state_dict().values())


@pytest.mark.parametrize("wrap", [lambda given: given, lambda given: [{"params": given}]])
@pytest.mark.parametrize("kind", [set, frozenset])
@pytest.mark.parametrize("make", [optim.SGD, optim.AdamW])
def test_a_set_of_parameters_warns(make, kind, wrap):
    with pytest.warns(UserWarning, match="no order") as caught:
        make(wrap(kind([tft.ones(2, requires_grad=True)])))
    assert [warning.filename for warning in caught] == [__file__]


class Averaging(optim.Optimizer):
    def __init__(self, params):
        super().__init__(params, {"lr": 0.1})

    @tft.no_grad()
    def step(self, closure):
        tft.enable_grad(closure)()
        for parameter in self.param_groups[0]["params"]:
            state = self.state[parameter]
            state["step"] = state.get("step", 0) + 1
            state["total"] = state.get("total", 0) + parameter.grad
            parameter -= 0.01 * state["total"] / state["step"]


def descend(optimizer, w, steps):
    def closure():
        optimizer.zero_grad()
        loss = (w.cumsum(0) - 1).cosh().sum()
        loss.backward()
        return loss

    for _ in range(steps):
        optimizer.step(closure)
    return closure().item()


@pytest.mark.parametrize(
    "make",
    [
        optim.Adamax, optim.NAdam, optim.RAdam, optim.Adagrad, optim.Adadelta, Averaging,
        lambda params: optim.RMSprop(params, momentum=0.5, centered=True),
        lambda params: optim.LBFGS(params, max_iter=3, line_search_fn="strong_wolfe"),
    ],
)  # fmt: skip
def test_each_descends_and_resumes_from_a_file_or_a_pickle(make, tmp_path):
    w = tft.zeros(20, requires_grad=True)
    optimizer = make([w])
    start, midway = descend(optimizer, w, 0), descend(optimizer, w, 5)
    tft.save(tmp_path / "state.safetensors", optimizer.state_dict())
    twin, unpickled = w.detach().clone().requires_grad_(), pickle.loads(pickle.dumps(optimizer))
    resumed = make([twin])
    resumed.load_state_dict(tft.load(tmp_path / "state.safetensors"))
    end = descend(optimizer, w, 3)
    assert end < midway < start
    assert descend(resumed, twin, 3) == end
    assert descend(unpickled, unpickled.param_groups[0]["params"][0], 3) == end


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("Adam(p, differentiable=True)", NotImplementedError, "differentiable"),
        ("RMSprop(p, alpha=-1)", ValueError, "alpha"),
        ("Adadelta(p, rho=2)", ValueError, "rho"),
        ("LBFGS(p, line_search_fn='exact')", ValueError, "exact"),
        ("LBFGS(p).step()", TypeError, "closure"),
        ("LBFGS([{'params': p}, {'params': []}])", ValueError, "one group"),
        ("StepLR(p, 1)", TypeError, "needs an Optimizer"),
        ("StepLR(SGD(p), 1, last_epoch=3)", KeyError, "initial_lr"),
        ("LambdaLR(SGD(p), [abs, abs])", ValueError, "needs 1 of lr_lambda"),
        ("OneCycleLR(SGD(p), 0.1)", ValueError, "total_steps"),
        ("OneCycleLR(SGD(p), 0.1, 10).step(11)", ValueError, "past"),
        ("CyclicLR(Adagrad(p), 0.1, 1)", ValueError, "momentum"),
        ("SequentialLR(SGD(p), [StepLR(SGD(p), 1)], [])", ValueError, "one optimiser"),
        ("ChainedScheduler([ReduceLROnPlateau(SGD(p))])", ValueError, "metric"),
    ],
)
def test_bad_settings(source, error, message):
    names = {**vars(optim), **vars(optim.lr_scheduler), "p": [tft.ones(1, requires_grad=True)]}
    with pytest.raises(error, match=message):
        eval(source, names)
