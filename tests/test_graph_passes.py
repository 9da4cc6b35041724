"""What the passes make of a graph, as its listing and a profile show."""

import numpy as np
import pytest

import tftensor as tft
from tftensor import nn
from tftensor.nn import functional as F

pytestmark = pytest.mark.filterwarnings("error")


@tft.no_grad()
def replayed(function, *shapes):
    """The graph, and the kernels of a replay that agrees with an eager call on new inputs."""
    compiled = tft.compile(function)
    for _ in range(2):
        compiled(*map(tft.randn, shapes))
    inputs = [tft.randn(shape).eval() for shape in shapes]
    with tft.profile() as profile:
        profiled = compiled(*inputs)
    wanted = function(*inputs)
    for made in profiled, compiled(*inputs):
        np.testing.assert_allclose(made, wanted, rtol=1e-4, atol=1e-4, strict=True)
        assert made.strides == wanted.strides
    (graph,) = compiled.graphs()
    assert graph.commands == len(profile.events)
    return graph, [event.kernel for event in profile.events]


@pytest.mark.parametrize("size", [1, 7, 5000, 100_000])
def test_maps_fuse_at_any_size(size):
    assert replayed(lambda x, y: (x.sin() * y + 1).relu() - x, [size], [size])[1] == ["map"]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "complex64", "float16"])
@pytest.mark.parametrize("shape", [(1, 3, 1), (2, 4, 4), (3, 8, 31), (2, 9, 15), (17, 2, 5)])
def test_short_reductions_give_the_eager_bits(dtype, shape):
    def f(x, y):
        views = x, x * y, x.permute(2, 0, 1)[::-1], x[:, :1] + y[:1]
        names = ["sum", "prod", "max"][: 2 + (dtype != "complex64")]
        return [getattr(v, name)(axis) for v in views for name in names for axis in (0, 1, 2, None)]

    compiled = tft.compile(f)
    for _ in range(2):
        given = [(tft.randn(shape) * 2).to(dtype) for _ in "xy"]
        for found, wanted in zip(compiled(*given), f(*given), strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("sizes", [(4, 4, 4), (1, 31, 3), (16, 1, 70), (13, 7, 1), (7, 8, 32)])
def test_short_products_give_the_eager_bits(dtype, sizes):
    def f(a, b, c):
        turned = a.T.contiguous().T, b.T.contiguous().T
        made = a @ b, turned[0] @ turned[1], a[::-1] @ b[:, ::-1], (a @ (b + 1)).tanh() * c
        return *made, tft.addmm(c, a, b), tft.addmm(c[0], a, b).relu(), c.clone().addmm_(a, b)

    compiled, (rows, depth, columns) = tft.compile(f), sizes
    for _ in range(2):
        shapes = [rows, depth], [depth, columns], [rows, columns]
        given = [tft.randn(shape, dtype=dtype) for shape in shapes]
        for found, wanted in zip(compiled(*given), f(*given), strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)


def test_dead_and_repeated_work_goes():
    def f(x):
        x.cumsum(0).sort()
        return x.softmax(0) * x.clone().softmax(0)

    assert replayed(f, [9])[1] == ["rows", "map"]


def test_equal_draws_stay_apart():
    f = tft.compile(lambda: tft.rand([9]) - tft.rand([9]))
    assert all(f().any() for _ in range(3))


def test_work_on_weights_is_done_once():
    weight = tft.randn([5])
    graph, kernels = replayed(lambda x: x @ (weight.exp() + tft.arange(5.0)), [3, 5])
    assert len(kernels) == 1
    assert "once" in str(graph)


def test_a_layer_is_one_command():
    layer = nn.Linear(40, 40)
    assert replayed(lambda x: F.gelu(layer(x)) + x, [30, 40])[1] == ["matmul"]


def block(inputs, outputs, size, **options):
    norm = nn.BatchNorm2d(outputs)
    for each in (*norm.parameters(), norm.running_mean, norm.running_var):
        each.detach().uniform_(0.5, 1.5)
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, **options), norm, nn.ReLU()).eval()


def test_norms_and_residuals_go_into_convolutions():
    first, second = block(3, 16, 3), block(16, 16, 3, padding=1)
    kernels = replayed(lambda x: (second(h := first(x)) + h).sum((2, 3)), [2, 3, 9, 9])[1]
    assert kernels == ["conv", "conv", "reduce"]


USES = {
    "pool": lambda h: F.max_pool2d(h, 2) + F.avg_pool2d(h, 2),
    "global pool": lambda h: F.adaptive_avg_pool2d(h, 1),
    "mean": lambda h: h.mean((2, 3)),
    "channel sum": lambda h: h.sum(1),
    "argmax": lambda h: h.flatten(1).argmax(1),
    "flatten": lambda h: h.flatten(1) @ h.new_ones(16 * 36, 2).cumsum(0).sin(),
    "tokens": lambda h: F.layer_norm(h.flatten(2).mT, 16),
    "concat": lambda h: F.max_pool2d(tft.concat([h, h[:, 4:12] * 2], 1), 2),
    "gate": lambda h: h * h.mean((2, 3), keepdims=True).sigmoid(),
    "shuffle": lambda h: F.pixel_shuffle(h, 2),
    "resize": lambda h: F.interpolate(h, scale_factor=2, mode="bilinear"),
    "pad": lambda h: F.pad(h, (1, 2, 0, 1), "reflect"),
    "group norm": lambda h: F.group_norm(h, 4),
    "softmax": lambda h: h.softmax(1),
    "write": lambda h: (h[:, 3].zero_(), h[..., ::-2] + 1)[1],
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_any_use_of_an_image_follows_its_layout(use):
    layers = nn.Sequential(block(3, 16, 3), block(16, 16, 3, groups=16), block(16, 16, 1))
    replayed(lambda x: use(layers(x)) + 0, [2, 3, 10, 10])


def test_temporaries_share_memory():
    def f(x):
        for _ in range(20):
            x = x.cumsum(0) / 1000
        return x

    assert replayed(f, [1000])[0].working_bytes <= 4 * 4096


@tft.no_grad()
def test_one_graph_serves_every_position_of_a_cache():
    def decoder():
        cache = tft.zeros([2, 1, 2, 40, 8])

        def step(x, position):
            cache[:, :, :, position] = tft.stack([x, -x])
            mask = tft.arange(40) <= position
            return F.scaled_dot_product_attention(x[:, :, None], cache[0], cache[1], mask[None])

        return step

    compiled, eager = tft.compile(decoder()), decoder()
    for position in range(40):
        given = tft.randn([1, 2, 8]), tft.tensor(position)
        np.testing.assert_array_equal(compiled(*given), eager(*given))
    assert len(compiled.graphs()) == 1
