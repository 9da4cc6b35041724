"""Tensors as Dask's chunks, against arrays as its chunks; in this process and on a cluster."""

import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from dask.sizeof import sizeof
from support import ROOT, assert_same, run

import tftensor as tft

WORK = {
    "identity": lambda x: x,
    "arithmetic": lambda x: (2 * x - x[0]) / (1 + x * x),
    "ufuncs": lambda x: da.where(x > 0, da.exp(-x), np.abs(x)),
    "astype": lambda x: x.astype("float64"),
    "sum": lambda x: x.sum(),
    "sum0": lambda x: x.sum(axis=0, split_every=2),
    "mean": lambda x: x.mean(),
    "mean1": lambda x: x.mean(axis=1, keepdims=True, split_every=2),
    "var": lambda x: x.var(),
    "var0": lambda x: x.var(axis=0, ddof=1, split_every=2),
    "std": lambda x: x.std(axis=1),
    "max": lambda x: x.max(axis=0),
    "any": lambda x: (x > 4).any(axis=1),
    "argmax": lambda x: x.argmax(),
    "argmax0": lambda x: x.argmax(axis=0, split_every=2),
    "argmin1": lambda x: x.argmin(axis=1),
    "matmul": lambda x: x @ x.T,
    "matvec": lambda x: x @ x[0],
    "tensordot": lambda x: da.tensordot(x, x, axes=(0, 0)),
    "transpose": lambda x: x.T,
    "rechunk": lambda x: x.rechunk((7, 2), method="tasks"),
    "reshape": lambda x: x.reshape(-1),
    "slice": lambda x: x[2:11:3, ::-1],
    "take": lambda x: x[[7, 0, 3]],
    "concatenate": lambda x: da.concatenate([x, da.stack([x[0], x[1]])]),
    "cumsum": lambda x: x.cumsum(axis=0),
}


@pytest.fixture(autouse=True)
def _threads_that_end():
    """A thread of Dask's own pool could still hold its last chunk when leaks are counted."""
    with ThreadPoolExecutor(2) as pool, dask.config.set(pool=pool):
        yield


def assert_agrees(name, array, chunks=(5, 4)):
    actual = WORK[name](da.from_array(tft.tensor(array), chunks=chunks)).compute()
    expected = WORK[name](da.from_array(array, chunks=chunks)).compute(scheduler="synchronous")
    assert isinstance(actual, tft.Tensor)
    close = 100 * np.finfo(array.dtype).eps
    np.testing.assert_allclose(actual.tolist(), expected, close, close)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", WORK)
def test_on_threads(name, dtype, rng):
    assert_agrees(name, rng.standard_normal((12, 10)).astype(dtype))


@pytest.mark.parametrize("shape", [(3, 3, 3, 3), (3, 3, 2, 3, 3), (3, 3, 1, 2, 1, 3, 3)])
@pytest.mark.parametrize("name", ["var", "var0", "std", "matmul"])
def test_work_that_adds_an_axis(name, shape, rng):
    assert_agrees(name, rng.standard_normal(shape), chunks=2)


@pytest.mark.parametrize("name", WORK)
def test_libtensor_computes(name, rng, monkeypatch):
    """No tensor with more than one element reaches NumPy."""
    x = WORK[name](da.from_array(tft.randn((12, 10)), chunks=(5, 4)))
    sizes, export = [0], tft.Tensor.numpy
    monkeypatch.setattr(tft.Tensor, "numpy", lambda t: (sizes.append(t.size), export(t))[1])
    x.compute(scheduler="synchronous")
    assert max(sizes) <= 1


def test_integers_reduce_to_numpys_dtypes():
    x = da.from_array(tft.arange(12, dtype="int16"), chunks=5)
    results = dask.compute(x.sum(), x.mean(), x.var())
    assert [each.dtype for each in results] == ["int64", "float64", "float64"]
    assert [each.item() for each in results] == pytest.approx([66, 5.5, 143 / 12])


def test_a_tensor_beside_a_dask_array_stays_lazy():
    x, t = da.ones(4, chunks=2), tft.arange(4.0)
    for total in (x + t, t + x, np.add(t, x)):
        assert isinstance(total, da.Array)
        assert total.compute().tolist() == [1, 2, 3, 4]


def test_the_axis_that_dask_adds_limits_the_rank():
    x = da.from_array(tft.ones(2, 2, 2, 2), chunks=1)
    assert x.var().compute().item() == (x @ x).var().compute().item() == 0
    x = da.from_array(tft.ones(2, 1, 1, 1, 1, 2, 2, 2), chunks=1)
    assert x[0].var().compute().item() == (x[0] @ x[0]).var().compute().item() == 0
    for work in (lambda: x.var(), lambda: x @ x):
        with pytest.raises(tft.RankError):
            work().compute(scheduler="synchronous")


def test_automatic_chunks():
    with dask.config.set({"array.chunk-size": 400}):
        x = da.from_array(tft.ones(20, 20))
    assert (x.chunksize, x.sum().compute().item()) == ((10, 10), 400)


def test_size_and_token():
    t = tft.ones(100, 50)
    assert [sizeof(each) for each in (t, t[::2], t[0].expand(9, 50))] == [20_000, 10_000, 200]
    assert dask.base.tokenize(t) == dask.base.tokenize(t.clone()) != dask.base.tokenize(t * 2)


def test_on_a_cluster(rng, tmp_path, caplog):
    # pytest would keep the tracebacks that a closing cluster logs, and with them its tensors.
    caplog.set_level("CRITICAL", "distributed")
    array = rng.standard_normal((12, 10)).astype("float32")
    dask.config.set(pool=None)  # the configuration is pickled for the workers
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=str(tmp_path),
    )  # fmt: skip
    with cluster, Client(cluster) as client:
        for name in WORK:
            assert_agrees(name, array)
        # Made on the workers, so that a failure's traceback keeps no tensor in this process.
        rows = da.from_array(array, chunks=(1, 10)).map_blocks(tft.tensor)
        peer_to_peer = rows.rechunk((12, 1), method="p2p")
        if sys.version_info >= (3, 12):
            assert_same(peer_to_peer.compute(), array)
        else:
            with pytest.raises(RuntimeError, match="P2P"):
                peer_to_peer.compute()
        first, second = client.scheduler_info()["workers"]
        made = client.submit(tft.ones, 1_000_000, workers=[first])
        changed = client.submit(tft.Tensor.add_, made, 1, workers=[second])
        assert changed.result().sum().item() == 2_000_000
        assert client.nbytes(summary=False)[made.key] == 4_000_000


def test_the_example():
    printed = run(sys.executable, ROOT / "examples/dask_cluster.py", PYTHONPATH=str(ROOT))
    assert "400,000 rows came back as a Tensor of (16, 16)" in printed
    assert "correlate by 0.71; column 15 varies most" in printed
