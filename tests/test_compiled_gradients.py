"""Compiled training steps, and differentiating a compiled forward pass."""

import copy
import types

import numpy as np
import pytest

import tftensor as tft
import tftensor.torch as torch
from tftensor import nn
from tftensor.nn import functional as F
from tftensor.optim import swa_utils

pytestmark = pytest.mark.filterwarnings("error")


def assert_close(found, wanted):
    for ours, theirs in zip(found, wanted, strict=True):
        assert (ours is None) == (theirs is None)
        if ours is not None:
            np.testing.assert_allclose(ours.detach(), theirs.detach(), 1e-5, 1e-6, strict=True)


def network(xp=tft):
    tft.manual_seed(0)
    layers = xp.nn.Linear(4, 8, bias=False), xp.nn.BatchNorm1d(8), xp.nn.Tanh(), xp.nn.Dropout(0.2)
    return xp.nn.Sequential(*layers, xp.nn.Linear(8, 3))


def train(xp, make_optimizer, wrap, between=None, steps=8, repeats=1):
    """The losses and all state after some steps, and how often the step's Python ran."""
    model, calls = network(xp), []
    optimizer = make_optimizer(xp.optim, model.parameters())

    def step(x, labels):
        calls.append(1)
        for _ in range(repeats):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(x), labels)
            loss.backward()
            xp.nn.utils.clip_grad_norm_(model.parameters(), 0.7)
            optimizer.step()
        return loss

    step, seen = wrap(step), []
    for number in range(steps):
        seen.append(step(xp.randn([6, 4]), xp.randint(0, 3, [6])).detach())
        optimizer.param_groups[0]["lr"] *= 0.8
        if between and number == 3:
            between(model, optimizer)
    states = [v for state in optimizer.state.values() for _, v in sorted(state.items())]
    seen += [*model.state_dict().values(), *[p.grad for p in model.parameters()]]
    return [*seen, *map(tft.asarray, states)], len(calls)


OPTIMIZERS = {
    "SGD": (lambda optim, p: optim.SGD(p, 0.1), 1),
    "momentum": (lambda optim, p: optim.SGD(p, 0.1, 0.9, weight_decay=0.1), 2),
    "Adam": (lambda optim, p: optim.Adam(p, 0.1, amsgrad=True), 1),
    "AdamW": (lambda optim, p: optim.AdamW(p, 0.1), 1),
    "NAdam": (lambda optim, p: optim.NAdam(p, 0.1), 1),
    "RAdam": (lambda optim, p: optim.RAdam(p, 0.1), 2),
    "Adagrad": (lambda optim, p: optim.Adagrad(p, 0.1, 0.5), 1),
    "RMSprop": (lambda optim, p: optim.RMSprop(p, 0.01, momentum=0.5), 1),
}


@pytest.mark.parametrize("xp", [tft, torch], ids=["core", "dialect"])
@pytest.mark.parametrize(("make", "captures"), OPTIMIZERS.values(), ids=OPTIMIZERS)
def test_a_whole_step(xp, make, captures):
    found, calls = train(xp, make, xp.compile)
    assert_close(found, train(xp, make, lambda step: step)[0])
    assert calls == captures


BETWEEN = {
    "eval": lambda m, o: m.eval(),
    "freeze": lambda m, o: m[0].requires_grad_(False),
    "reload": lambda m, o: o.load_state_dict(copy.deepcopy(o.state_dict())),
    "forget": lambda m, o: o.state.clear(),
    "forget one": lambda m, o: o.state[m[0].weight].clear(),
    "decay": lambda m, o: o.param_groups[0].update(weight_decay=0.5),
    "betas": lambda m, o: o.param_groups[0].update(betas=(0.5, 0.6)),
    "amsgrad": lambda m, o: o.param_groups[0].update(amsgrad=False),
    "eager step": lambda m, o: o.step(),
    "hook": lambda m, o: m[0].weight.register_hook(lambda g: -g),
    "drop one": lambda m, o: o.param_groups[0]["params"].pop(),
}


@pytest.mark.parametrize("xp", [tft, torch], ids=["core", "dialect"])
@pytest.mark.parametrize("between", BETWEEN.values(), ids=BETWEEN)
def test_changes_between_steps(xp, between):
    make = OPTIMIZERS["Adam"][0]
    found, calls = train(xp, make, xp.compile, between)
    assert_close(found, train(xp, make, lambda step: step, between)[0])
    assert calls <= 2


def test_several_steps_in_one_graph():
    make = OPTIMIZERS["AdamW"][0]
    found, calls = train(tft, make, tft.compile, steps=3, repeats=3)
    assert_close(found, train(tft, make, lambda step: step, steps=3, repeats=3)[0])
    assert calls == 1


def test_an_optimiser_with_state_of_its_own_runs_eagerly():
    class Counting(tft.optim.Optimizer):
        @tft.no_grad()
        def step(self):
            for p in self.param_groups[0]["params"]:
                count = self.state[p]["count"] = self.state[p].get("count", 0) + 1
                p -= p.grad * self.param_groups[0]["lr"] / count

    def make(optim, parameters):
        return Counting(parameters, {"lr": 0.1})

    with pytest.warns(UserWarning, match="it changes"):
        assert_close(train(tft, make, tft.compile)[0], train(tft, make, lambda step: step)[0])


def test_gradients_accumulate():
    weight = tft.ones(2, requires_grad=True)
    f = tft.compile(lambda x: (weight * x).sum().backward())
    totals = []
    for value in range(1, 7):
        x = tft.full(2, float(value), requires_grad=True)
        f(x)
        totals.append(weight.grad[0].item())
        assert x.grad.tolist() == [1, 1]
        if value == 3:
            weight.grad = None
    assert totals == [1, 3, 6, 4, 9, 15]
    f(weight)
    assert weight.grad.tolist() == [17, 17]


def test_an_argument_that_becomes_a_leaf():
    @tft.compile
    def slope(x):
        x.requires_grad_().sin().sum().backward()
        return x.grad

    for value in range(3):
        x = tft.full(2, float(value))
        assert slope(x) is x.grad
        assert x.requires_grad
        assert_close([x.grad], [x.cos()])


def test_a_backward_pass_into_earlier_work_runs_eagerly():
    weight, f = tft.ones(1, requires_grad=True), tft.compile(lambda h: (h * h).sum().backward())
    with pytest.warns(UserWarning, match="before it was called"):
        f(weight * 1)
    f(weight * 2), f(weight * 3)
    assert weight.grad.item() == 2 * (1 + 4 + 9)


def test_the_gradient_mode():
    layer, x = nn.Linear(2, 2), tft.ones(2)
    compiled = tft.compile(layer)
    for mode in True, False, True, False:
        with tft.set_grad_enabled(mode):
            assert compiled(x).requires_grad == mode
    layer.requires_grad_(False)
    assert not compiled(x).requires_grad
    assert compiled(x.clone().requires_grad_()).requires_grad


def test_calls_that_wait_for_one_backward_pass():
    """Each keeps what it saved, although its input, its result and the weights are then written."""

    def run(wrap):
        model, first, seen = network(), nn.Linear(4, 4), []
        forward = wrap(lambda x: model(x * x).exp())
        for _ in range(3):
            inputs = [first(tft.randn([6, 4])) for _ in range(2)]
            outs = [forward(x) for x in inputs]
            inputs[0].mul_(3), outs[1].add_(1), model[4].weight.detach().mul_(0.5)
            (outs[0] * outs[1]).mean().backward()
            seen += [p.grad.clone() for p in (*model.parameters(), *first.parameters())]
        return seen

    assert_close(run(tft.compile), run(lambda f: f))


def test_results_that_are_unused_or_views():
    def run(wrap):
        tft.manual_seed(0)
        a, b, seen = nn.Linear(2, 4), nn.Linear(2, 2), []
        f = wrap(lambda x: (*a(x).chunk(2, 1), b(x), x[0], x.argmax(), b.bias))
        for _ in range(3):
            x = tft.randn([3, 2]).requires_grad_()
            left, right, _, row, position, bias = f(x)
            assert (bias is b.bias, position.requires_grad) == (True, False)
            left.mul_(2)
            (left * right * row).sum().backward()
            seen += [x.grad, a.weight.grad.clone(), b.weight.grad]
        return seen

    assert_close(run(tft.compile), run(lambda f: f))


def test_a_weight_that_also_made_the_argument():
    weight = tft.tensor([2.0], requires_grad=True)
    weight.register_hook(lambda g: g * 10)
    f = tft.compile(lambda h: h * weight)
    for _ in range(3):
        assert tft.autograd.grad(f(weight * weight), weight)[0].item() == 120
    assert tft.autograd.grad(f(weight), weight)[0].item() == 40


def test_second_derivatives_through_a_compiled_forward():
    def run(wrap):
        model = nn.Sequential(*network()[2:])
        forward, seen = wrap(model), []
        for _ in range(3):
            x = tft.randn([5, 8]).requires_grad_()
            (slope,) = tft.autograd.grad(forward(x).sum(), x, create_graph=True)
            seen += tft.autograd.grad(slope.square().sum(), [x, model[2].weight])
        return seen

    assert_close(run(tft.compile), run(lambda f: f))


def test_a_second_derivative_after_a_write_is_refused():
    f, x = tft.compile(tft.sin), tft.ones(1, requires_grad=True)
    f(x)
    y = f(x)
    x.detach().add_(1)
    with pytest.raises(RuntimeError, match="inside the compiled function"):
        tft.autograd.grad(y, x, create_graph=True)


def test_saved_tensors_are_freed():
    f, x = tft.compile(tft.sin), tft.ones(1, requires_grad=True)
    f(x)
    y = f(x)
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


def test_a_hook_on_a_tensor_within_runs_eagerly():
    seen = []

    def f(x):
        (h := x * 2).register_hook(lambda g: seen.append(g.item()))
        return h * 3

    compiled = tft.compile(f)
    with pytest.warns(UserWarning, match="is asked for"):
        compiled(tft.ones(1, requires_grad=True)).backward()
    for _ in range(2):
        compiled(tft.ones(1, requires_grad=True)).backward()
    assert seen == [3, 3, 3]


def test_the_dialect_wraps_a_module_as_pytorch_does():
    model = network(torch)
    compiled = torch.compile(model, mode="max-autotune", dynamic=True).eval()
    assert not model.training
    assert list(compiled.state_dict()) == [f"_orig_mod.{key}" for key in model.state_dict()]
    x = torch.randn(2, 4)
    for each in compiled, compiled, copy.deepcopy(compiled):
        assert type(each(x)) is torch.Tensor
        assert_close([each(x)], [model(x)])
    model.compile()
    assert_close([model(x)], [compiled(x)])
    assert torch.compile(abs, disable=True) is abs
    with pytest.raises(RuntimeError, match="no full graph"):
        torch.compile(fullgraph=True)(lambda x: x.sum().item())(x)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_attention_drops_other_weights_at_each_replay(dtype):
    def attend(query, key, value, p=0.5):
        return F.scaled_dot_product_attention(query, key, value, None, p, True, enable_gqa=True)

    compiled, seen = tft.compile(attend), set()
    for create_graph in False, False, True, True:
        query, key = tft.randn([4, 8, 3]).to(dtype), tft.randn([2, 8, 3]).to(dtype)
        value = tft.eye(8, dtype=dtype).expand(2, 8, 8).clone().requires_grad_()
        weights = compiled(query, key, value)
        wanted = attend(query, key, value, 0) * 2 * (weights != 0)
        (slope,) = tft.autograd.grad(weights.sum(), value, create_graph=create_graph)
        for ours, theirs in (weights, wanted), (slope[..., 0], weights.reshape(2, 16, 8).sum(1)):
            assert ours.dtype == theirs.dtype
            np.testing.assert_allclose(ours.detach().float(), theirs.detach().float(), 0.02)
        seen.add((weights != 0).tobytes())
    assert (len(seen), len(compiled.graphs())) == (4, 2)


SCHEDULES = {
    "cosine": lambda s, o: s.CosineAnnealingLR(o, 6),
    "restarts": lambda s, o: s.CosineAnnealingWarmRestarts(o, 3),
    "cycle": lambda s, o: s.OneCycleLR(o, 0.1, 10),
    "function": lambda s, o: s.LambdaLR(o, lambda epoch: 1 / (1 + epoch)),
    "sequence": lambda s, o: s.SequentialLR(o, [s.ConstantLR(o), s.StepLR(o, 2)], [3]),
}


def scheduled(wrap, make, is_early=False, report=lambda scheduler: 0.0):
    model, calls = network(), []
    optimizer = tft.optim.Adam(model.parameters(), 0.1)
    scheduler = make(tft.optim.lr_scheduler, optimizer)

    @wrap
    def step(x):
        calls.append(1)
        optimizer.zero_grad()
        model(x).square().mean().backward()
        for each in (scheduler, optimizer) if is_early else (optimizer, scheduler):
            each.step()
        return report(scheduler)

    seen = [[step(tft.randn([6, 4])), *scheduler.get_last_lr()] for _ in range(7)]
    return [tft.tensor(seen), *model.parameters()], len(calls)


@pytest.mark.parametrize("make", SCHEDULES.values(), ids=SCHEDULES)
def test_a_scheduler_steps_at_each_replay(make):
    found, calls = scheduled(tft.compile, make)
    assert_close(found, scheduled(lambda f: f, make)[0])
    assert calls == 1


@pytest.mark.parametrize(
    "options", [{"is_early": True}, {"report": lambda scheduler: scheduler.get_last_lr()[0]}]
)
def test_a_step_that_uses_the_new_rate_runs_eagerly(options):
    with pytest.warns(UserWarning, match="after its scheduler|it changes"):
        found, _ = scheduled(tft.compile, SCHEDULES["cosine"], **options)
    assert_close(found, scheduled(lambda f: f, SCHEDULES["cosine"], **options)[0])


@pytest.mark.parametrize("xp", [tft, torch], ids=["core", "dialect"])
@pytest.mark.parametrize("avg_fn", [None, swa_utils.get_ema_avg_fn(0.5)])
def test_an_averaged_model(xp, avg_fn):
    def run(wrap):
        model = network(xp)
        averaged = xp.optim.swa_utils.AveragedModel(model, avg_fn=avg_fn)
        update = wrap(averaged.update_parameters)
        for _ in range(4):
            model[0].weight.detach().normal_()
            update(model)
        return averaged.state_dict().values()

    assert_close(run(xp.compile), run(lambda f: f))


def test_a_backward_hook_sees_only_true_gradients():
    layer, seen = nn.Linear(1, 1), []
    layer.register_full_backward_hook(lambda _, given, taken: seen.append(taken[0].item()))
    compiled = tft.compile(layer)
    with pytest.warns(UserWarning, match="backward hook"):
        [(compiled(tft.ones(1, requires_grad=True)) * by).backward() for by in (1, 2, 3)]
    assert seen == [1, 2, 3]


def test_a_hook_that_keeps_a_weights_gradients():
    weight, seen = tft.ones(1, requires_grad=True), []
    weight.register_hook(lambda g: seen.append(g))
    f = tft.compile(lambda x: (weight * x).backward())
    with pytest.warns(UserWarning, match="it changes seen"):
        [f(tft.full(1, float(value))) for value in range(5)]
    assert [g.item() for g in seen] == [0, 1, 2, 3, 4]


def test_a_rule_that_keeps_its_gradient():
    class Keeping(tft.autograd.Function):
        latest = None

        @staticmethod
        def forward(context, x):
            return x * 1

        @staticmethod
        def backward(context, gradient):
            Keeping.latest = gradient
            return gradient

    f = tft.compile(lambda x: Keeping.apply(x))
    with pytest.warns(UserWarning, match="backward pass changes Keeping.latest"):
        results = [f(tft.ones(1, requires_grad=True)) for _ in range(3)]
    for by, made in enumerate(results):
        (made * by).backward()
        assert Keeping.latest.item() == by


def test_the_dialect_takes_a_numpy_argument():
    f = torch.compile(lambda state: torch.from_numpy(state).float().unsqueeze(0))
    assert [f(np.full(1, value)).tolist() for value in range(3)] == [[[0]], [[1]], [[2]]]


def test_a_trainers_own_records_cause_few_captures():
    class Trainer(nn.Module):
        def __init__(self):
            self.layer, self.losses, self._notes, self.scale = nn.Linear(1, 1), [], [], 1.0
            self.optimizer = tft.optim.SGD(self.layer.parameters(), 0.0)
            self.counts = types.SimpleNamespace(step=0)

        def learn(self, x):
            calls.append(self.counts is not None)
            self.layer(x).backward()
            self.optimizer.step()
            return x * self.scale

        def step(self, x):
            self.losses.append(learn(x))
            self._notes.append("done")
            self.counts.step += 1
            return sum(self.losses)

    trainer, calls = Trainer(), []
    learn = tft.compile(trainer.learn)
    assert [trainer.step(tft.ones(1)).item() for _ in range(6)] == [1, 2, 3, 4, 5, 6]
    assert len(calls) == 2
    trainer.scale = 4.0
    assert trainer.step(tft.ones(1)).item() == 10


def test_a_result_that_is_a_new_leaf():
    @tft.compile
    def descend(w):
        (slope,) = tft.autograd.grad(w.square(), w)
        return (w - slope / 4).detach().requires_grad_()

    w = tft.full(1, 8.0).requires_grad_()
    for value in 4, 2, 1:
        w = descend(w)
        assert (w.item(), w.is_leaf, w.requires_grad) == (value, True, True)
    both = tft.compile(lambda x: (y := (x + 1).requires_grad_(), y * y))
    with pytest.warns(UserWarning, match="is asked for"):
        leaf, square = [both(tft.ones(1)) for _ in range(2)][-1]
    square.backward()
    assert leaf.grad.item() == 4


def test_freezing_and_thawing_in_turn():
    layer, calls = nn.Linear(1, 1), []
    compiled = tft.compile(lambda x: (calls.append(1), layer(x))[1])
    for learns in [False, True] * 4:
        layer.requires_grad_(learns)
        assert compiled(tft.ones(1)).requires_grad == learns
    assert len(calls) == 2
