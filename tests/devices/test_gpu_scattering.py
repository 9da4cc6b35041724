"""Scatters, einsum, topk and sampling give on a GPU what they give on the CPU."""

import pytest

import tftensor as tft

SOURCES = [
    "x.scatter(1, i, x + 1)",
    "x.clone().flip(0, 1).scatter_(0, i[:, 1:], x)",
    "x.scatter(0, i[:, :2], 3)",
    "x.scatter_add(1, i.cpu(), x)",
    "x.scatter_reduce(1, i, x, 'prod')",
    "x.scatter_reduce(0, i, x, 'amin', include_self=False)",
    "(x * 12).scatter_reduce(1, i[:, :3], x * 12, 'mean')",
    "x.index_add(1, i[0], x, alpha=2)",
    "x.index_copy(0, i[:, 0], x)",
    "tft.nn.functional.one_hot(i)",
    "tft.einsum('ij,kj,kl->li', x, x, x)",
    "tft.einsum('ii,ij->j', x[:, :4], x)",
    "x.topk(2, 0).values",
    "x.kthvalue(3).indices",
    "tft.randint(9, (4, 5), seed=1, dtype=x.dtype, device=x.device)",
    "tft.randperm(99, seed=1, device=x.device)",
    "(x.float().abs() / 2).bernoulli(seed=1)",
    "(x.float() + 3).multinomial(3, seed=1)",
]


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
@pytest.mark.parametrize("source", SOURCES)
def test_values_and_gradients(source, dtype, device):
    found = []
    for place in ("cpu", device):
        x = tft.randint(-2, 3, (4, 5), seed=2, dtype=dtype, device=place)
        x.requires_grad_(dtype == "float32")
        i = tft.randint(4, (4, 5), seed=3, device=place)
        out = eval(source, {"tft": tft, "x": x, "i": i})
        assert out.device == place
        if out.requires_grad:
            out.sum().backward()
        found.append((out.dtype, out.tolist(), None if x.grad is None else x.grad.tolist()))
    assert found[0] == found[1]
