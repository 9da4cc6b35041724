"""A compiled function never gives a stale answer, and says when it cannot be replayed."""

import collections
import copy
import dataclasses
import gc
import itertools
import pickle
import queue
import random
import sys
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tftensor as tft
from tftensor import nn

pytestmark = pytest.mark.filterwarnings("error")

SCALE = 2.0


def assert_same(found, wanted):
    np.testing.assert_array_equal(found.detach(), wanted.detach(), strict=True)


def compiled_and_calls(function):
    calls = []

    def counted(*args, **kwargs):
        calls.append(1)
        return function(*args, **kwargs)

    return tft.compile(counted), calls


def test_python_runs_once():
    f, calls = compiled_and_calls(lambda x, y: (x * y + 1).sum(0))
    pairs = [(tft.randn([3, 4]), tft.randn([4])) for _ in range(4)]
    results = [f(x, y) for x, y in pairs]
    for (x, y), made in zip(pairs, results, strict=True):  # so later calls overwrote nothing
        assert_same(made, (x * y + 1).sum(0))
    assert len(calls) == 1


def test_each_layout_has_its_graph():
    f, calls = compiled_and_calls(lambda x: x.reshape(-1)[1:] * 2)
    for _ in range(2):
        x = tft.randn([4, 4])
        for each in x, x.T, x[:2], x.double(), x[::-1], x[0].expand(4, 4), x[:0], x[2:]:
            assert_same(f(each), each.reshape(-1)[1:] * 2)
    assert len(calls) == 7  # the last is the third at another offset


def test_python_arguments_are_part_of_the_key():
    f = tft.compile(lambda x, by, *, shift=0: 1 / (x * by) + shift)
    x = tft.tensor([1, 2])
    for _ in range(2):
        for by in 1, 1.0, True, 0.0, -0.0, np.float32(3), float("nan"), 2j:
            assert_same(f(x, by), 1 / (x * by) + 0)
        assert_same(f(x, 2, shift=5), 1 / (x * 2) + 5)


def test_the_cache_is_bounded_and_stops_capturing():
    f, x = tft.compile(lambda x, by: x * by), tft.ones(2)
    with pytest.warns(UserWarning, match="keep changing") as caught:
        found = [f(x, by)[0].item() for by in range(200)]
    assert found == list(range(200))
    assert len(caught) == 1
    assert len(f.graphs()) == 32


def shift_into(a, b):
    a[1:] += b[:-1]
    b *= 2
    return a + b


def test_aliased_arguments():
    f = tft.compile(shift_into)
    ways = [np.s_[:4, 4:], np.s_[:4, :4], np.s_[:4, 1:5], np.s_[1:5, :4], np.s_[2:6, 2:6]]
    for first, second in ways * 2:
        ours, theirs = (x := tft.randn([8])), x.clone()
        assert_same(f(ours[first], ours[second]), shift_into(theirs[first], theirs[second]))
        assert_same(ours, theirs)


def test_arguments_that_share_memory_outside():
    f = tft.compile(shift_into)
    f(tft.ones(4, dtype="float64"), tft.ones(4, dtype="float64"))
    ours, theirs = np.arange(5.0), tft.arange(5, dtype="float64")
    with pytest.warns(UserWarning, match="borrowed twice"):
        assert_same(f(ours[:4], ours[1:]), shift_into(theirs[:4], theirs[1:]))


@pytest.mark.parametrize("order", [1, -1])
def test_an_argument_that_is_also_a_weight(order):
    weight = tft.ones(3)
    f = tft.compile(lambda x: x.add_(1) * weight)
    for x in [weight, tft.zeros(3), weight, tft.zeros(3)][::order]:
        wanted = (x + 1) * (weight + (x is weight))
        assert_same(f(x), wanted)


def test_results_that_are_arguments_or_views():
    f = tft.compile(lambda x: (x.mul_(2), x[1:], (y := x + 1), y[::-1]))
    for _ in range(2):
        x = tft.ones(3)
        same, view, y, reverse = f(x)
        view += 1
        y[0] = 0
        assert same is x
        assert (x.tolist(), reverse.tolist()) == ([2, 3, 3], [3, 3, 0])


def test_a_constant_result_is_new_each_time():
    f = tft.compile(lambda: (tft.tensor([1.0, 2.0]), tft.zeros(2)))
    for _ in range(3):
        assert [made.add_(1).tolist() for made in f()] == [[2, 3], [1, 1]]


Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Batch:
    x: tft.Tensor
    name: str


def test_nested_arguments_and_results():
    def f(batch, more):
        made = types.SimpleNamespace(total=batch.x + more["y"][0])
        return {"pair": Pair(batch.x * 2, [None, made]), "batch": Batch(-batch.x, batch.name)}

    compiled, calls = compiled_and_calls(f)
    for value in range(3):
        made = compiled(Batch(tft.full(1, value), "a"), {"y": [tft.full(1, 10)]})
        assert made["pair"].left.item() == 2 * value
        assert made["pair"].right[1].total.item() == value + 10
        assert (made["batch"].x.item(), made["batch"].name) == (-value, "a")
    assert len(calls) == 1


def network():
    layers = nn.Conv2d(2, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(32, 40)
    return nn.Sequential(*layers).eval()


CHANGES = {
    "write": lambda m: m[4].weight.detach().mul_(2),
    "write through numpy": lambda m: m[0].weight.detach().numpy().__imul__(2),
    "statistics": lambda m: m[1].running_var.add_(1),
    "new parameter": lambda m: setattr(m[0], "bias", nn.Parameter(tft.ones(8))),
    "no bias": lambda m: setattr(m[4], "bias", None),
    "new layer": lambda m: m.__setitem__(2, nn.Tanh()),
    "appended layer": lambda m: m.append(nn.Tanh()),
    "load": lambda m: m.load_state_dict(network().state_dict()),
    "assign": lambda m: m.load_state_dict(network().state_dict(), assign=True),
    "train": lambda m: m.train(),
    "setting": lambda m: setattr(m[1], "eps", 0.5),
    "hook": lambda m: m[2].register_forward_hook(lambda _, x, y: y + 1),
    "forward": lambda m: setattr(m[2], "forward", tft.tanh),
    "cast": lambda m: m.half().float(),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@tft.no_grad()
def test_changes_to_a_module(change):
    model, x = network(), tft.randn([20, 2, 4, 4])
    compiled = tft.compile(model)
    before = [compiled(x) for _ in range(3)][-1]
    change(model)
    for _ in range(3):
        np.testing.assert_allclose(compiled(x), model(x), rtol=1e-4, atol=1e-5)
    assert not np.array_equal(compiled(x), before)


@tft.no_grad()
def test_weights_that_numpy_keeps_writing():
    model, x = network(), tft.randn([20, 2, 4, 4])
    compiled, views = tft.compile(model), [p.detach().numpy() for p in model.parameters()]
    for view in views:
        view += 0.1
        np.testing.assert_allclose(compiled(x), model(x), rtol=1e-4, atol=1e-5)


def test_a_compiled_module_is_the_module():
    model = network()
    compiled = tft.compile(model).train()
    assert isinstance(compiled, nn.Sequential)
    assert model.training
    assert compiled.state_dict().keys() == model.state_dict().keys()
    assert compiled[4] is model[4]
    assert (len(compiled), bool(tft.compile(model[0]))) == (5, True)
    x, outer = tft.randn([3, 2, 4, 4]), nn.Sequential(compiled, nn.Tanh()).eval()
    assert len(list(outer.parameters())) == 6
    for each in outer, tft.compile(outer), copy.deepcopy(outer), pickle.loads(pickle.dumps(outer)):
        np.testing.assert_allclose(each(x).detach(), model(x).tanh().detach(), atol=1e-5)
    assert compiled.graphs()


def test_variables_and_attributes(monkeypatch):
    settings, shifts, array = types.SimpleNamespace(power=1), [tft.ones(1)], np.ones(1)

    class Layer:
        factor = 1

        def apply(self, x):
            return x * self.factor + float(array[0])

    layer, offset = Layer(), 0

    def f(x):
        return layer.apply(x * SCALE) ** settings.power + sum(shifts) + offset

    compiled, x = tft.compile(f), tft.full(1, 3.0)
    for change in [
        lambda: None,
        lambda: monkeypatch.setitem(globals(), "SCALE", 3.0),
        lambda: setattr(settings, "power", 2),
        lambda: shifts.append(tft.ones(1)),
        lambda: shifts.__setitem__(0, tft.zeros(1)),
        lambda: setattr(Layer, "factor", 2),
        lambda: setattr(layer, "factor", 5),
        lambda: array.fill(4),
        lambda: setattr(Layer, "apply", lambda self, x: x),
    ]:
        change()
        assert [compiled(x).item() for _ in "ab"] == [f(x).item()] * 2
    offset = 7
    assert compiled(x).item() == f(x).item()


def test_state_that_is_reached_indirectly():
    table, wrapped, layer = {"a": 1}, collections.UserDict(a=1), nn.LeakyReLU(1.0)
    proxy, reference = types.MappingProxyType(table), weakref.ref(layer)
    settings = types.SimpleNamespace(first=1, second=1, chosen="second", total=tft.zeros(1))

    def f(x, name):
        settings.total += 1
        x = reference()(x) * proxy["a"] * wrapped["a"] * getattr(f, "factor", 1)
        return x * getattr(settings, name) * getattr(settings, settings.chosen)

    compiled, x = tft.compile(f), -tft.ones(1)
    for change in [
        lambda: None,
        lambda: table.update(a=2),
        lambda: wrapped.update(a=2),
        lambda: setattr(layer, "negative_slope", 2.0),
        lambda: setattr(f, "factor", 2),
        lambda: setattr(settings, "first", 2),
        lambda: setattr(settings, "second", 2),
        lambda: setattr(settings, "total", tft.zeros(1)),
    ]:
        change()
        assert compiled(x, "first").item() == f(x, "first").item()
    assert settings.total.item() == 2


def test_what_it_does_not_read_may_change():
    class Model(nn.Module):
        def __init__(self):
            self.rate, self.epoch, self.calls = 0.5, 0, 0
            self.tokens = itertools.count()

        def forward(self, x):
            self.calls += 1
            if self.rate < 0:
                next(self.tokens)
            return x * self.rate

    model = Model()
    compiled = tft.compile(model)
    for epoch in range(4):
        model.epoch, model.rate = epoch, float("0.5")  # another object, but equal
        assert compiled(tft.ones(1)).item() == 0.5
    assert model.calls == 1


def test_the_default_dtype():
    f = tft.compile(lambda: tft.ones(1))
    assert f().dtype == f().dtype == tft.float32
    try:
        tft.set_default_dtype(tft.float64)
        assert f().dtype == tft.float64
    finally:
        tft.set_default_dtype(tft.float32)


def test_draws_are_those_of_eager_calls():
    def f(x):
        noise = nn.functional.dropout(x) + tft.randn([9]) + tft.rand([9]) - tft.rand([9])
        return noise + tft.randint(0, 9, [9]) + tft.randperm(9) + (x / 2).bernoulli()

    compiled, calls = compiled_and_calls(f)
    runs = []
    for each in f, compiled:
        tft.manual_seed(1)
        runs.append([tuple(each(tft.ones(9)).tolist()) for _ in range(4)])
    assert runs[0] == runs[1]
    assert (len(set(runs[1])), len(calls)) == (4, 1)


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda x, i: x[i], IndexError),
        (lambda x, i: x[i.int()], IndexError),
        (lambda x, i: (x[i], x)[1], IndexError),
        (lambda x, i: x.clone().__setitem__(i[0], 1.0), IndexError),
        (lambda x, i: nn.functional.embedding(i, x), IndexError),
        (lambda x, i: nn.functional.cross_entropy(x[:1], i), IndexError),
        (lambda x, i: nn.functional.one_hot(i, 3), IndexError),
        (lambda x, i: i.float().bernoulli(), ValueError),
        (lambda x, i: tft.distributions.Normal(x, 2.0 - i).sample(), ValueError),
    ],
)
def test_values_are_still_checked(function, error):
    f, calls = compiled_and_calls(function)
    x = tft.ones([3, 3])
    f(x, tft.tensor([1]))
    with pytest.raises(error):
        f(x, tft.tensor([3]))
    f(x, tft.tensor([0]))
    assert len(calls) == 1


READS = [
    lambda x: x * x.sum().item(),
    lambda x: x if x[0] > 1 else -x,
    lambda x: x[x > 1],
    lambda x: x.nonzero()[0],
    lambda x: tft.tensor(x.tolist()),
    lambda x: tft.tensor(x.numpy() * 2),
    lambda x: x[x.argmax()],
    lambda x: tft.unique_values(x),
    lambda x: x * len(str(x)),
]


@pytest.mark.parametrize("function", READS)
def test_reading_values_runs_eagerly_with_one_warning(function):
    f = tft.compile(function)
    inputs = [tft.tensor(v) for v in ([1.0, 2.0], [3.0, 0.0], [2.0, 2.0], [1.0, 5.0, 6.0])]
    with pytest.warns(UserWarning, match=f"line {function.__code__.co_firstlineno}") as caught:
        results = [f(x) for x in inputs]
    for x, made in zip(inputs, results, strict=True):
        assert_same(made, function(x))
    assert [each.filename for each in caught] == [__file__]


def test_reading_constants_is_fine():
    f, calls = compiled_and_calls(
        lambda x: x * sum(tft.arange(4).tolist(), tft.zeros(1).item()) + x.repeat_interleave(1)
    )
    assert [f(tft.full(1, v)).item() for v in (1, 2)] == [7, 14]
    assert len(calls) == 1


def with_state():
    state = types.SimpleNamespace(step=0, last=tft.zeros(1), log=[])
    generator, numbers = tft.Generator(), np.random.default_rng(0)
    random.seed(0)

    def counts(x):
        state.step += 1
        return x * state.step

    def remembers(x):
        state.last = state.last + x
        return state.last

    def logs(x):
        state.log.append(x * 2)
        return x

    def imports(x):
        from random import random

        return x * random()

    batches, count, waiting = iter(tft.arange(6.0).unbind()), itertools.count(), queue.Queue()
    for number in range(6):
        waiting.put(number)
    return state, [
        imports,
        lambda x: x * next(batches),
        lambda x: x * next(count),
        lambda x: x * waiting.get(),
        counts,
        remembers,
        logs,
        lambda x: x + tft.empty(1).normal_(generator=generator),
        lambda x: x * random.random(),
        lambda x: x * numbers.normal(),
    ]


@pytest.mark.parametrize("number", range(10))
def test_a_function_that_changes_python_state_runs_eagerly(number):
    state, functions = with_state()
    wanted = [functions[number](tft.ones(1)).item() for _ in range(6)], len(state.log)
    state, functions = with_state()
    f = tft.compile(functions[number])
    with pytest.warns(UserWarning, match="it changes") as caught:
        assert ([f(tft.ones(1)).item() for _ in range(6)], len(state.log)) == wanted
    assert len(caught) == 1


def test_state_that_only_the_first_call_prepares():
    cache = {}

    def f(x):
        if "table" not in cache:
            cache["table"] = tft.zeros(2)
        return cache["table"].add_(x) * 1

    compiled, calls = compiled_and_calls(f)
    assert [compiled(tft.ones(2))[0].item() for _ in range(5)] == [1, 2, 3, 4, 5]
    assert len(calls) == 2


def test_an_exception_leaves_no_capture_open():
    f = tft.compile(lambda x, y: x + y)
    with pytest.raises(tft.ShapeError):
        f(tft.ones(2), tft.ones(3))
    assert [f(tft.ones(1), tft.full(1, v)).item() for v in (1.0, 2.0)] == [2, 3]
    assert len(f.graphs()) == 1


def test_methods_and_nesting():
    class Scaler:
        def __init__(self, by):
            self.by = tft.full(1, by)

        @tft.compile
        def scale(self, x):
            return x * self.by

    two, three = Scaler(2.0), Scaler(3.0)
    both = tft.compile(lambda x: three.scale(two.scale(x)))
    for value in 1.0, 2.0:
        x = tft.full(1, value)
        assert [f(x).item() / value for f in (two.scale, three.scale, both)] == [2, 3, 6]
    three.by = tft.ones(1)
    assert both(x).item() == 4
    Scaler.scale = None


def test_threads_share_a_compiled_module():
    model, failures = network().requires_grad_(False), []
    compiled = tft.compile(model)

    def work(number):
        x = tft.randn([1 + number % 2, 2, 4, 4])
        wanted = model(x)
        failures.extend(1 for _ in range(50) if not np.allclose(compiled(x), wanted, atol=1e-5))

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures
    assert compiled.graphs()


@tft.no_grad()
def test_a_replaced_weight_is_let_go():
    layer, x = nn.Linear(512, 512), tft.ones(512)
    compiled, sizes = tft.compile(layer), []
    for _ in range(5):
        layer.weight = nn.Parameter(tft.randn([512, 512]))
        compiled(x), compiled(x)
        gc.collect()
        sizes.append(tft.memory_stats()["live_bytes"])
    assert sizes[-1] < sizes[0] + 100_000


def test_a_replay_runs_no_python_of_the_function():
    model, x, frames = network(), tft.randn([1, 2, 4, 4]), []
    compiled = tft.compile(model.requires_grad_(False))
    compiled(x)
    sys.setprofile(lambda frame, event, _: frames.append(1) if event == "call" else None)
    compiled(x)
    sys.setprofile(None)
    assert len(frames) < 12


def doubled_elsewhere(x):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(tft.add, x, x).result()


@pytest.mark.parametrize(
    ("function", "read"),
    [(doubled_elsewhere, lambda y: y), (lambda x: lambda *, y=x + x: y, lambda made: made())],
)
def test_results_that_a_replay_could_not_make(function, read):
    f = tft.compile(function)
    with pytest.warns(UserWarning, match="another thread|cannot be made again"):
        assert [read(f(tft.full(1, value))).item() for value in range(3)] == [0, 2, 4]


@tft.compile
def decorated(x):
    return x + 1


def test_a_decorated_function_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps(decorated)) is decorated
    assert (
        pickle.loads(pickle.dumps(tft.compile(doubled_elsewhere))).__wrapped__ is doubled_elsewhere
    )


def test_shapes_that_depend_on_constants():
    def f(x):
        (odd,) = (tft.arange(3) % 2).nonzero().unbind(1)
        (kept := tft.arange(4)[tft.arange(4) > 0])[0] = 7
        return (
            kept,
            x[tft.tril_indices(3)],
            x[odd],
            odd.add_(1),
            tft.unique_values(tft.tensor([2, 1, 2])),
        )

    compiled, calls = compiled_and_calls(f)
    for x in tft.randn([3, 3, 3]):
        for found, wanted in zip(compiled(x), f(x), strict=True):
            assert_same(found, wanted)
    assert len(calls) == 1
