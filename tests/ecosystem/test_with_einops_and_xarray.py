"""einops, xarray and pandas on tensors, against their results on arrays."""

import sys

import einops
import einops.array_api
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import run

import tftensor as tft


def assert_agrees(actual, expected):
    assert isinstance(actual, tft.Tensor)
    np.testing.assert_allclose(actual.numpy(), expected, 1e-13, 1e-13, strict=True)


@pytest.mark.parametrize("module", [einops, einops.array_api])
@pytest.mark.parametrize(
    "call",
    [
        lambda e, x: e.rearrange(x, "b h w -> w (b h)"),
        lambda e, x: e.rearrange(x, "b (h p) w -> b p h w", p=2),
        lambda e, x: e.rearrange([x, x], "n b h w -> b (n h) w"),
        lambda e, x: e.reduce(x, "b (h p) w -> b h", "max", p=2),
        lambda e, x: e.reduce(x, "b h w -> h ()", "mean"),
        lambda e, x: e.reduce(x, "... w -> w", "prod"),
        lambda e, x: e.reduce(x > 0, "b h w -> b w", "any"),
        lambda e, x: e.repeat(x, "b h w -> b (h 2) w"),
        lambda e, x: e.rearrange(x, "b (h p) (w q) -> b (h w) (p q)", p=2, q=3),
        lambda e, x: e.rearrange(x, "(b c) (h p) (w q) -> b (h w) (p q c)", c=2, p=2, q=1),
        lambda e, x: e.reduce(x, "(b c) (h p) (w q) -> b c h w", "mean", c=1, p=2, q=3),
        lambda e, x: e.repeat(x, "b h w -> (b 2) (h 2 2) (w 2 3)"),
        lambda e, x: e.pack([x, x[:, 0]], "b * w")[0],
        lambda e, x: e.unpack(x, [[1], [3]], "b * w")[1],
    ],
)
def test_einops(call, module, rng):
    x = rng.standard_normal((2, 4, 3))
    assert_agrees(call(module, tft.tensor(x)), call(einops, x))


def test_the_rest_of_einops():
    x = tft.arange(6.0).reshape(2, 3)
    assert einops.parse_shape(x, "a b") == {"a": 2, "b": 3}
    assert einops.asnumpy(x).tolist() == x.tolist()
    assert_agrees(einops.einsum(x, x, "a b, c b -> a c"), x.numpy() @ x.numpy().T)
    pattern = "a b -> (a 2) (b 2 2)"
    assert_agrees(einops.repeat(x, pattern), einops.repeat(x.numpy(), pattern))
    with pytest.raises(tft.RankError):
        einops.repeat(x, "a b -> (a 2 2 2) (b 2 2 2 2)")


@pytest.mark.parametrize("first", ["tftensor", "einops, dask.array"])
def test_registration_in_either_order_of_imports(first):
    code = f"""if True:
        import sys, {first}
        assert ("dask" in sys.modules) != ("tftensor" in sys.modules)
        import tftensor as tft, einops, dask.array, dask.sizeof
        t = tft.ones(2, 500)
        print(einops.rearrange(t, "a b -> b a").shape, dask.sizeof.sizeof(t))
        print(type((dask.array.ones(500) + t).compute()).__name__)
    """
    assert run(sys.executable, "-c", code).split() == ["(500,", "2)", "4000", "Tensor"]


def labelled(data):
    return xr.DataArray(data, dims=("t", "x"), coords={"t": [10, 20, 30, 40], "x": list("abc")})


XARRAY = {
    "arithmetic": lambda a: (2 * a - a.isel(t=0)) / (1 + a * a),
    "ufunc": lambda a: np.exp(a),
    "sum": lambda a: a.sum("t"),
    "mean": lambda a: a.mean("x", skipna=False),
    "std": lambda a: a.std("t", skipna=False),
    "max": lambda a: a.max(skipna=False),
    "argmax": lambda a: a.argmax("t", skipna=False),
    "cumsum": lambda a: a.cumsum("t", skipna=False),
    "skipna": lambda a: a.where(a > -1, np.nan).mean("t") + a.where(a > -1, np.nan).std("t"),
    "defaults": lambda a: a.max("t") + a.argmin("t") + a.var("t", ddof=1) + a.cumsum("t"),
    "sel": lambda a: a.sel(t=slice(20, 40), x="b"),
    "isel": lambda a: a.isel(t=[3, 0]),
    "transpose": lambda a: a.T,
    "where": lambda a: a.where(a > 0, np.nan).fillna(7),
    "reindex": lambda a: a.reindex(t=[5, 10], fill_value=np.nan),
    "concat": lambda a: xr.concat([a, a], "run"),
    "stack": lambda a: a.stack(z=("t", "x")),
    "broadcast": lambda a: a.isel(x=0, drop=True) * a.isel(t=0, drop=True),
    "astype": lambda a: a.astype("float32"),
    "diff": lambda a: a.diff("t"),
    "roll": lambda a: a.roll(t=1),
    "copy": lambda a: a.copy(),
    "clip": lambda a: a.clip(0, 1),
    "groupby": lambda a: a.groupby(a.t > 20).sum(),
    "dot": lambda a: a.dot(a, dim="x"),
    "zeros_like": xr.zeros_like,
}


@pytest.mark.parametrize("name", XARRAY)
def test_xarray(name, rng):
    x = rng.standard_normal((4, 3))
    actual, expected = XARRAY[name](labelled(tft.tensor(x))), XARRAY[name](labelled(x))
    assert actual.dims == expected.dims
    assert_agrees(actual.data, expected.data)


def test_xarray_uses_numpys_other_names():
    values = tft.rand([4, 3], seed=1) * 9
    for call in (
        lambda a: a.dot(a, dim="t"),
        lambda a: a.pad(t=1, constant_values=0),
        lambda a: a.quantile(0.5, "t"),
        lambda a: a.differentiate("t"),
        lambda a: a.round(1),
        lambda a: a.astype("int32").median("t"),
    ):
        found, wanted = call(labelled(values)), call(labelled(values.numpy()))
        assert isinstance(found.data, tft.Tensor)
        np.testing.assert_allclose(found.data, wanted.data, rtol=1e-5, atol=1e-6)


def test_what_xarray_cannot_do_works_on_the_same_memory_as_an_array():
    array = labelled(tft.ones(4, 3))
    for call in (
        lambda a: a.where(a > 1),
        lambda a: a.shift(t=1),
        lambda a: a.reindex(t=[5, 10]),
        lambda a: a.idxmax("t"),
        lambda a: a.sum("t", min_count=1),
        lambda a: a.rolling(t=2).mean(),
        lambda a: a.weighted(a).mean(),
        lambda a: a.isel(t=xr.DataArray([0, 1], dims="p"), x=xr.DataArray([1, 2], dims="p")),
    ):
        with pytest.raises(
            (TypeError, AttributeError), match=r"numpy dtype|has no attribute|takes 1|Vectorized"
        ):
            call(array)
        xr.testing.assert_equal(call(array.as_numpy()), call(labelled(np.ones((4, 3)))))
    assert np.shares_memory(array.as_numpy().data, array.data)


def test_xarray_prints_and_converts():
    array = labelled(tft.ones(4, 3))
    assert "Tensor" in repr(array)
    assert array.values.sum() == array.to_pandas().to_numpy().sum() == 12


def test_pandas_keeps_its_labels():
    series = pd.Series([1.0, 2.0], ["a", "b"])
    for total in (np.add(series, tft.ones(2)), np.add(tft.ones(2), series), series + tft.ones(2)):
        assert total.to_dict() == {"a": 2, "b": 3}
