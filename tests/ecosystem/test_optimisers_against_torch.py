"""The dialect's optimisers and schedulers beside PyTorch's, and checkpoints between the two."""

import copy
import importlib
import inspect
import pickle

import numpy as np
import pytest
import torch

import tftensor.torch as dialect

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # PyTorch's, on the order of steps

DIRECTIONS = [(torch, dialect), (dialect, torch), (dialect, dialect)]
COMMON = {"weight_decay": 0.1, "maximize": True, "foreach": True}
DECOUPLED = {"weight_decay": 0.2, "decoupled_weight_decay": True, "betas": (0.8, 0.9)}
NAMES = "SGD Adam AdamW Adamax NAdam RAdam RMSprop Adagrad Adadelta".split()
OPTIMISERS = [
    *((name, settings) for name in NAMES for settings in ({}, COMMON)),
    *((name, DECOUPLED) for name in ("Adam", "NAdam", "RAdam")),
    ("SGD", {"momentum": 0.9, "dampening": 0.3}),
    ("SGD", {"momentum": 0.9, "nesterov": True, **COMMON}),
    ("AdamW", {"amsgrad": True, "betas": (0.9, 0.5)}),
    ("NAdam", {"momentum_decay": 0.1}),
    ("RMSprop", {"momentum": 0.5, "alpha": 0.9}),
    ("RMSprop", {"centered": True}),
    ("RMSprop", {"momentum": 0.5, "centered": True, "eps": 0.1}),
    ("Adagrad", {"lr_decay": 0.1, "initial_accumulator_value": 2.0}),
    ("Adadelta", {"rho": 0.5, "eps": 0.01}),
]


def moved(value, xp):
    if isinstance(value, torch.Tensor | dialect.Tensor):
        return xp.tensor(value.detach().numpy())
    if type(value) is dict:
        return {key: moved(item, xp) for key, item in value.items()}
    return [moved(item, xp) for item in value] if type(value) is list else copy.deepcopy(value)


def assert_alike(ours, theirs, rtol=1e-9):
    if isinstance(theirs, torch.Tensor):
        assert isinstance(ours, dialect.Tensor)
        ours, theirs = ours.detach().numpy(), theirs.detach().numpy()
        np.testing.assert_allclose(ours, theirs, rtol, 1e-12, strict=True)
    elif isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key, item in theirs.items():
            assert_alike(ours[key], item, rtol)
    elif isinstance(theirs, list | tuple):
        assert type(ours) is type(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, rtol)
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs, rel=rtol, abs=1e-15)
    else:
        assert ours == theirs


def parameters(xp):
    values = np.random.default_rng(0).standard_normal((4, 2, 3))
    return [xp.tensor(each, requires_grad=True) for each in values]


def train(optimizer, weights, steps):
    """The third has a gradient only now and then, and the last never."""
    for step in steps:
        optimizer.zero_grad()
        loss = (weights[0] * weights[1] + step).sin().sum()
        (loss + weights[2].exp().sum() if step % 3 == 1 else loss).backward()
        optimizer.step()


def started(xp, name, settings):
    weights = parameters(xp)
    groups = [{"params": weights[0], "lr": 0.05, "label": "first"}, {"params": weights[1:]}]
    return getattr(xp.optim, name)(groups, **settings), weights


def arguments(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", [*NAMES, "LBFGS"])
def test_optimisers_have_the_same_arguments_and_text(name):
    ours, theirs = getattr(dialect.optim, name), getattr(torch.optim, name)
    assert arguments(ours) == arguments(theirs)
    assert repr(ours(parameters(dialect))) == repr(theirs(parameters(torch)))
    assert issubclass(ours, dialect.optim.Optimizer)


@pytest.mark.parametrize(("first", "second"), DIRECTIONS)
@pytest.mark.parametrize(("name", "settings"), OPTIMISERS)
def test_training_goes_on_in_either_library(name, settings, first, second):
    unbroken, expected = started(torch, name, settings)
    train(unbroken, expected, range(9))
    before, early = started(first, name, settings)
    train(before, early, range(4))
    after, weights = started(second, name, {})
    for weight, values in zip(weights, early, strict=True):
        weight.data = moved(values, second)
    after.load_state_dict(moved(before.state_dict(), second))
    train(after, weights, range(4, 9))
    assert_alike(moved(weights, dialect), expected, 1e-6 if name == "NAdam" else 1e-9)
    if second is dialect:  # NAdam's product of momenta is float32
        assert_alike(after.state_dict(), unbroken.state_dict(), 1e-6 if name == "NAdam" else 1e-9)


def minimise(xp, settings, steps, start=None):
    point = [xp.tensor(v, dtype=xp.float64, requires_grad=True) for v in ([-1.2, 1, 0.5], 2.0, 0.0)]
    optimizer, losses = xp.optim.LBFGS(point, **settings), []
    if start:
        for weight, values in zip(point, start[0], strict=True):
            weight.data = moved(values, xp)
        optimizer.load_state_dict(moved(start[1], xp))

    def closure():
        optimizer.zero_grad()
        x, y, _ = point
        loss = (10 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum() + (y - x[0]).cosh()
        loss.backward()
        losses.append(loss.item())
        return loss

    firsts = [optimizer.step(closure).item() for _ in range(steps)]
    return point, optimizer.state_dict(), losses, firsts


@pytest.mark.parametrize("line_search_fn", [None, "strong_wolfe"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lr": 0.3, "max_iter": 5, "history_size": 3},
        {"lr": 1e-3, "max_iter": 4, "max_eval": 30},
        {"lr": 1e-3, "max_eval": 3},
        {"lr": 1.5, "max_iter": 1},
        {"tolerance_grad": 0.1},
        {"tolerance_change": 0.01},
    ],
)
def test_lbfgs_tries_the_same_points(settings, line_search_fn):
    settings = {**settings, "line_search_fn": line_search_fn}
    ours, theirs = minimise(dialect, settings, 3), minimise(torch, settings, 3)
    assert_alike([ours[0], *ours[2:]], [theirs[0], *theirs[2:]], 1e-6)
    for first, second in DIRECTIONS:
        resumed = minimise(second, {}, 2, minimise(first, settings, 1))
        assert_alike(moved(resumed[0], dialect), theirs[0], 1e-6)


def custom(xp):
    required = importlib.import_module(f"{xp.__name__}.optim.optimizer").required

    class Signs(xp.optim.Optimizer):
        def __init__(self, params, lr=required, eps=(1e-30, 1e-3), decay=None):
            super().__init__(params, {"lr": lr, "eps": eps, "weight_decay": decay})

        def __setstate__(self, state):
            super().__setstate__(state)
            for group in self.param_groups:
                group.setdefault("restored", True)

        @xp.no_grad()
        def step(self, closure=None):
            for group in self.param_groups:
                for p in (p for p in group["params"] if p.grad is not None):
                    state = self.state[p]
                    if len(state) == 0:
                        state.update(step=0, mean=xp.zeros_like(p), history=[])
                    state["step"] += 1
                    state["history"].append(p.grad.sum())
                    p.add_(state["mean"].lerp_(p.grad, 0.1).sign(), alpha=-group["lr"])

    weights, events = parameters(xp), []
    with pytest.raises(ValueError, match="required"):
        Signs(weights)
    group = {"params": [("a", weights[0])]}
    optimizer = Signs([group], lr=0.1)
    optimizer.add_param_group({"params": zip("bcd", weights[1:], strict=True), "lr": 0.2})
    group["lr"] = 0.3
    handle = optimizer.register_step_pre_hook(lambda o, args, kwargs: events.append(len(args)))
    optimizer.register_step_post_hook(lambda o, args, kwargs: events.append(len(o.state)))
    optimizer.register_state_dict_pre_hook(lambda o: events.append("saving"))
    optimizer.register_state_dict_pre_hook(lambda o: events.append("sooner"), prepend=True)
    optimizer.register_state_dict_post_hook(lambda o, saved: {**saved, "extra": 1})
    optimizer.register_load_state_dict_pre_hook(lambda o, saved: events.append(saved["extra"]))
    optimizer.register_load_state_dict_post_hook(lambda o: events.append("loaded"))
    train(optimizer, weights, range(2))
    handle.remove()
    optimizer.load_state_dict(optimizer.state_dict())
    train(optimizer, weights, range(2))
    return weights, optimizer.state_dict(), events, copy.deepcopy(optimizer).state_dict()


def test_a_custom_optimiser_with_hooks():
    assert_alike(custom(dialect), custom(torch))


def edited(xp):
    weights = parameters(xp)
    optimizer = xp.optim.Adam([*weights, weights[0]], lr=xp.tensor(0.125, dtype=xp.float64))
    scheduler = xp.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)
    train(optimizer, weights, range(2))
    scheduler.step()
    optimizer.state[weights[0]]["step"] += 3
    optimizer.state[weights[1]]["step"] = xp.tensor(7.0)
    del optimizer.state[weights[2]]
    optimizer = pickle.loads(pickle.dumps(optimizer))
    weights = optimizer.param_groups[0]["params"]
    train(optimizer, weights, range(2))
    return weights, optimizer.state_dict(), scheduler.get_last_lr()


def test_a_rate_in_a_tensor_a_duplicate_and_edits_of_the_state():
    assert_alike(edited(dialect), edited(torch))


class Halving:
    def __init__(self):
        self.calls = 0

    def __call__(self, epoch):
        self.calls += 1
        return 0.5**epoch


SCHEDULES = [
    "LambdaLR(o, lambda e: 1 / (1 + e))",
    "LambdaLR(o, [Halving(), lambda e: e])",
    "MultiplicativeLR(o, Halving())",
    "StepLR(o, 3, 0.5)",
    "MultiStepLR(o, [0, 2, 7, 7], 0.5)",
    "ConstantLR(o, total_iters=8)",
    "LinearLR(o, 0.1, 0.9, 8)",
    "ExponentialLR(o, 0.9)",
    "PolynomialLR(o, 9, 2.0)",
    "CosineAnnealingLR(o, 4, 0.001)",
    "CosineAnnealingWarmRestarts(o, 3)",
    "CosineAnnealingWarmRestarts(o, 2, 2, 0.001)",
    "CyclicLR(o, 0.01, [0.1, 0.2], 2, 3)",
    "CyclicLR(o, 0.01, 0.1, 2, mode='triangular2', cycle_momentum=False)",
    "CyclicLR(o, 0.01, 0.1, 3, mode='exp_range', gamma=0.9)",
    "CyclicLR(o, 0.01, 0.1, 2, scale_fn=lambda x: 1 / (1 + x), scale_mode='iterations')",
    "OneCycleLR(o, [0.1, 0.2], 14)",
    "OneCycleLR(o, 0.1, epochs=3, steps_per_epoch=5, anneal_strategy='linear', three_phase=True)",
    "ReduceLROnPlateau(o, patience=1, cooldown=1, min_lr=[0.002, 0])",
    "ReduceLROnPlateau(o, 'max', 0.5, 0, 0.3, 'abs', eps=0.01)",
    "SequentialLR(o, [LinearLR(o, 0.1, 1, 3), CosineAnnealingLR(o, 5), StepLR(o, 2)], [3, 9])",
    "SequentialLR(o, [ConstantLR(o), CosineAnnealingWarmRestarts(o, 3)], [4])",
    "SequentialLR(o, [ConstantLR(o), ExponentialLR(o, 0.5)], [0])",
    "ChainedScheduler([ConstantLR(o, 0.5, 7), ExponentialLR(o, 0.9), CosineAnnealingLR(o, 20)])",
]


def scheduled(xp, source, name):
    optimizer, _ = started(xp, name, {})
    return eval(source, {**vars(xp.optim.lr_scheduler), "o": optimizer, "Halving": Halving})


def follow(scheduler, epochs):
    seen = []
    for epoch in epochs:
        scheduler.step(*[1 + np.sin(epoch)] * hasattr(scheduler, "patience"))
        seen.append([scheduler.get_last_lr(), scheduler.optimizer.state_dict()["param_groups"]])
    return seen


@pytest.mark.parametrize("name", torch.optim.lr_scheduler.__all__)
def test_schedulers_have_the_same_arguments(name):
    ours, theirs = (getattr(xp.optim.lr_scheduler, name) for xp in (dialect, torch))
    assert arguments(ours) == arguments(theirs)


@pytest.mark.parametrize("name", ["SGD", "Adam"])
@pytest.mark.parametrize("source", SCHEDULES)
def test_a_schedule_goes_on_in_either_library(source, name):
    unbroken = scheduled(torch, source, name)
    expected = follow(unbroken, range(14))
    for first, second in DIRECTIONS:
        before, after = scheduled(first, source, name), scheduled(second, source, name)
        early = follow(before, range(5))
        after.optimizer.load_state_dict(before.optimizer.state_dict())
        after.load_state_dict(copy.deepcopy(before.state_dict()))
        assert_alike(early + follow(after, range(5, 14)), expected)
        assert_alike(after.state_dict(), unbroken.state_dict())


@pytest.mark.parametrize("source", SCHEDULES[:17])
def test_a_schedule_jumps_to_an_epoch_and_starts_from_one(source):
    def rates(xp):
        scheduler, seen = scheduled(xp, source, "SGD"), []
        for epoch in (7, 2, None, 11, 6.5 if "Restarts" in source else 6):
            scheduler.step(epoch)
            seen.append(scheduler.get_last_lr())
        names = {**vars(xp.optim.lr_scheduler), "o": scheduler.optimizer, "Halving": Halving}
        return seen, follow(eval(source[:-1] + ", last_epoch=6)", names), range(3))

    assert_alike(rates(dialect), rates(torch))


def test_a_custom_scheduler():
    def rates(xp):
        class Warmup(xp.optim.lr_scheduler._LRScheduler):
            def get_lr(self):
                return [rate * min(1, self._step_count / 3) for rate in self.base_lrs]

        return follow(Warmup(started(xp, "SGD", {})[0]), range(4))

    assert_alike(rates(dialect), rates(torch))


@pytest.mark.parametrize(
    ("average", "schedule"),
    [
        ("", "0.01, 3"),
        ("use_buffers=True", "0.01, 0"),
        ("multi_avg_fn=get_ema_multi_avg_fn(0.9), use_buffers=True", "[0.5], 3, 'linear'"),
        ("avg_fn=get_ema_avg_fn(0.5)", "0.01"),
    ],
)
def test_averaged_weights(average, schedule):
    def results(xp):
        swa, rng = xp.optim.swa_utils, np.random.default_rng(0)
        model = xp.nn.Sequential(xp.nn.Linear(3, 2), xp.nn.BatchNorm1d(2)).double()
        for parameter in model.parameters():
            parameter.data = xp.tensor(rng.standard_normal(tuple(parameter.shape)))
        batches = list(xp.tensor(rng.standard_normal((5, 4, 3))))
        optimizer = xp.optim.SGD(model.parameters(), 0.1)
        source = f"AveragedModel(model, {average}), SWALR(o, {schedule})"
        averaged, scheduler = eval(source, {**vars(swa), "model": model, "o": optimizer})
        for batch in batches:
            optimizer.zero_grad()
            model(batch).exp().sum().backward()
            optimizer.step()
            scheduler.step()
            averaged.update_parameters(model)
        assert isinstance(averaged, xp.nn.Module)
        before = copy.deepcopy(averaged.state_dict())
        swa.update_bn(batches, averaged.eval())
        return before, averaged.state_dict(), averaged(batches[0]), scheduler.state_dict()

    assert_alike(results(dialect), results(torch))
