"""Small graphs that together hold every kind of command. They seed the fuzzer, and as a script this
writes them as fixtures."""

import ctypes
import struct
import sys
from pathlib import Path

import numpy as np

import tftensor as tft
from tftensor import nn

FIXTURES = Path(__file__).parent / "fixtures/graphs-1"

# In each source, a is a regular 6 x 6 matrix, i has positions in it, and w() gives a weight.
FAMILIES = {
    "elementwise": [
        "tft.where(a > 0, a.exp() * w(6), a.T.tanh() - 2)",
        "(a * 9).astype('int16') // 3 % (i.astype('int16') + 1), (a * 2j).astype('complex64')",
        "tft.concat([a.flip(0), a[::2].half().to(a.dtype), tft.zeros(1, 6, dtype=a.dtype)])",
        "tft.arange(3, 9) * a, tft.linspace(0, 1, 6) + a",
        "a.sum(0), a.argmax(1), a.T.prod(1), (a > 0).any(0), a.var(), tft.nanmax(a, 0)",
        "a.cumsum(0), i.cumprod(0), a.T.cumsum(1)",
        "tft.count_nonzero((a[0, :1] > 0).expand(66000).clone().eval())",
        "F.softmax(a.tile(1, 9), 1), F.layer_norm(a, [6], w(6), w(6)), F.rms_norm(a * 2, [6])",
    ],
    "random": [
        "a + tft.rand(6), tft.randn([5], seed=3), tft.randint(2, 9, [4])",
        "tft.multinomial(a.abs(), 2), tft.multinomial(a.abs(), 9, replacement=True)",
        "tft.random.gamma(a.abs()), tft.random.poisson(3.0, 5), tft.random.binomial(i, 0.3)",
    ],
    "products": [
        "F.linear(a, w(9, 6), w(9)).relu() @ w(9, 2), a[0] @ a, a @ a.T",
        "F.gelu(a.view(2, 3, 6) @ w(6, 6)) + a[:3], tft.addbmm(a, w(2, 6, 3), a.view(2, 3, 6))",
        "a.bfloat16() @ w(6, 4).bfloat16(), i[None] @ i[:, None], ((a * 1j) @ a).imag",
        "quantised(a.tile(1, 6)[:3, :32].float(), 'q8_0')",
        "quantised(a.tile(1, 11)[:, :64].float(), 'q4_0')",
    ],
    "convolutions": [
        "F.conv2d(F.conv2d(a[None, None], w(8, 1, 3, 3), w(8), padding=1).relu(), w(2, 8, 3, 3))",
        "F.conv2d(a.view(1, 4, 3, 3), w(4, 1, 3, 3), padding=1, groups=4).clip(0, 6)",
        "F.conv2d(F.conv2d(a.view(1, 9, 2, 2), w(16, 9, 1, 1)), w(4, 16, 3, 3), padding=1)",
        "grads(lambda x, k: F.conv1d(x, k, stride=2, dilation=2), a.view(2, 2, 9), w(3, 2, 2))",
        "F.conv_transpose3d(a.view(1, 2, 2, 3, 3), w(2, 1, 2, 2, 2), stride=2)",
    ],
    "images": [
        "grads(lambda x, k: F.group_norm(x, 2, k), a.view(2, 6, 3), w(6))",
        "grads(lambda x: F.batch_norm(x, None, None, training=True), a.view(3, 2, 6))",
        "F.batch_norm(F.conv1d(a[None], w(8, 6, 2)), w(8), w(8).abs())",
        "grads(lambda x: F.max_pool2d(x, 3, 2, 1), a[None, None]), F.avg_pool1d(a[None], 2)",
        "grads(lambda x: F.interpolate(x, (7, 4), mode='bilinear'), a[None, None])",
        "ndi.gaussian_filter(a, 0.7), ndi.sobel(a), ndi.correlate(a, w(2, 3), mode='wrap')",
        "ndi.uniform_filter(a, 3), ndi.median_filter(a, 3), ndi.maximum_filter(a, (2, 5))",
        "ndi.rank_filter(a, 1, footprint=np.eye(3)), ndi.gaussian_filter1d(a, 1, order=1)",
        "ndi.map_coordinates(a, a[:2] * 2, order=1), ndi.affine_transform(a, w(2, 2), order=0)",
    ],
    "sequences": [
        "grads(lambda q, k: attend(q, k, k, is_causal=True), a.view(1, 2, 3, 6), w(1, 2, 3, 6))",
        "attend(a.view(2, 6, 3), w(2, 5, 3), w(2, 5, 4), w(6, 5) > -0.5)",
        "grads(lambda x: layer(nn.LSTM, x, proj_size=1), a.view(3, 4, 3))",
        "grads(lambda x: layer(nn.GRU, x), a.view(3, 4, 3))",
        "layer(nn.RNN, a.view(6, 2, 3), bidirectional=True)",
    ],
    "signals": [
        "abs(tft.fft.fft(a * 1j, 7)), tft.fft.irfft2(tft.fft.rfft2(a) * 2)",
        "tft.signal.convolve(a, w(2, 3), method='direct')",
        "tft.signal.oaconvolve(a.flatten().tile(240), w(5))[::97].clone()",
        "tft.signal.correlate(i, i[:3], 'valid', method='direct')",
    ],
    "linalg": [
        "la.solve(a, w(6, 2)), la.inv(a.view(4, 3, 3))",
        "la.det(a), la.slogdet(a * 1j)[1]",
        "la.lu_solve(la.lu_factor(a), w(6, 1)), la.cholesky(a @ a.T), la.qr(a[:, :4])",
        "in_c('lstsq', 1, a[:, :3], w(6, 2), ctypes.c_double(0))",
        "[abs(x) for x in in_c('svd', 3, a[:4], False)]",
        "[abs(x) for x in in_c('eigh', 2, a + a.T)], abs(in_c('eig', 2, a)[0]).sum()",
    ],
    "indexing": [
        "a[i], a[i, i], F.embedding(i, w(6, 2)), a.T[:, i[:2]]",
        "put(a.clone(), i, w(6)), put(a.clone(), a > 1, w(1)), grads(lambda x: x[i], a)",
        "a.scatter_reduce(1, i.expand(6, 6), a.T, 'amax'), F.one_hot(i, 7)",
    ],
    "sorting": [
        "tft.sort(a), a.argsort(0), a.topk(2), tft.isin(a, a[:5])",
        "tft.searchsorted(tft.sort(a[0]), a), tft.partition(a, 2)[:, 2]",
        "tft.argpartition(a, [1, 4])[:, 1], tft.quantile(a, [0.2, 0.5], 1), tft.median(a)",
        "tft.histogram(a, 4, (-2, 5))[0], tft.histogram(a, 3, (-1, 1), weights=a)[0]",
    ],
}


def grads(function, *inputs):
    leaves = [x.detach().requires_grad_() for x in inputs]
    value = function(*leaves)
    return value.detach(), tft.autograd.grad((value * value).sum(), leaves)


def put(target, key, value):
    target[key] = value
    return target


def in_c(name, results, *arguments):
    """For the C functions that Python's own do not call."""
    library, outs = ctypes.CDLL(tft.info()["library"]), [ctypes.c_void_p() for _ in range(results)]
    given = [getattr(each, "handle", each) for each in arguments]
    assert getattr(library, f"tft_{name}")(*map(ctypes.byref, outs), *given) == 0
    made = [tft.Tensor.from_handle(out) for out in outs]
    for out in outs:
        library.tft_release(out)
    return made


def quantised(x, format):
    weight = tft.quantize(x, format)
    return weight.dequantize(), grads(lambda x: nn.functional.linear(x, weight), x)


def flat(value):
    return [value] if isinstance(value, tft.Tensor) else [x for each in value for x in flat(each)]


def inputs(dtype="float32"):
    a = np.random.default_rng(1).uniform(-1, 1, (6, 6)) + 3 * np.eye(6)
    return tft.tensor(a, dtype), tft.tensor([4, 0, 3, 5, 1, 2])


def function_of(sources, dtype="float32"):
    pool = tft.tensor(np.random.default_rng(2).uniform(-1, 1, 600), dtype)

    def w(*shape):
        return pool[: int(np.prod(shape))].view(shape)

    def layer(kind, x, **options):
        made = kind(3, 2, **options).to(dtype).requires_grad_(False)
        return made(x)[0]

    names = globals() | {"w": w, "layer": layer, "F": nn.functional, "la": tft.linalg}
    names |= {"ndi": tft.ndimage, "attend": nn.functional.scaled_dot_product_attention}
    return lambda a, i: flat([eval(source, names | {"a": a, "i": i}) for source in sources])


def kinds_in(path):
    data = path.read_bytes()
    [count] = struct.unpack_from("<q", data, 40)
    return {data[48 + 32 * k : 80 + 32 * k].rstrip(b"\0").decode() for k in range(count)}


def write_fixture(name):
    """The answers are those of the function itself."""
    function, given = function_of(FAMILIES[name]), inputs()
    tft.export(FIXTURES / f"{name}.tftg", function, *given)
    tft.manual_seed(0)
    stored = {f"input {k}": x for k, x in enumerate(given)}
    stored |= {f"output {k}": x for k, x in enumerate(function(*given))}
    tft.save(FIXTURES / f"{name}.safetensors", stored)


if __name__ == "__main__":
    FIXTURES.mkdir(exist_ok=True)
    for family in sys.argv[1:] or FAMILIES:
        if not (FIXTURES / f"{family}.tftg").exists():
            write_fixture(family)
