"""ndimage, special and random against SciPy, on arguments that are drawn at random."""

import numpy as np
import pytest
from scipy import ndimage, special, stats
from support import assert_close

import tftensor as tft

MODES = ["reflect", "constant", "nearest", "mirror", "wrap", "grid-constant", "grid-wrap"]
DTYPES = ["uint8", "int8", "uint16", "int16", "int32", "uint32", "int64", "float32", "float64"]
FILTERS = sorted(set(tft.ndimage.__all__) - {"map_coordinates", "affine_transform"})
SEPARABLE = ["gaussian_filter", "uniform_filter", "sobel", "prewitt", "laplace"]


def draw_image(rng):
    shape = [(40,), (9, 70), (6, 7, 3), (5, 6, 66)][rng.integers(4)]
    return rng.uniform(0, 120, shape).astype(rng.choice(DTYPES))


def draw_arguments(rng, name, array):
    options = {"mode": str(rng.choice(MODES)), "cval": float(rng.integers(9))}
    count = array.ndim
    if name.endswith("1d") or name in ("sobel", "prewitt"):
        options["axis"] = int(rng.integers(-count, count))
    elif rng.random() < 0.3:
        options["axes"] = sorted(rng.permutation(count)[: rng.integers(1, count + 1)].tolist())
        count = len(options["axes"])
    if name in SEPARABLE and rng.random() < 0.3:
        options["mode"] = rng.choice(MODES, count).tolist()
    if rng.random() < 0.3:
        options["output"] = np.dtype(rng.choice(["float32", "float64", "int32"]))

    def one_or_each(values):
        return values[0].item() if name.endswith("1d") else values.tolist()

    sizes = rng.integers(1, 6, count)
    if name.startswith("gaussian"):
        sigma, order = rng.uniform(0.3, 2, count), rng.integers(0, 4, count)
        order *= array.dtype.kind == "f" and "output" not in options
        return options | {"sigma": one_or_each(sigma), "order": one_or_each(order)}
    if name in SEPARABLE[2:]:
        return options
    options["origin"] = one_or_each(rng.integers(-(sizes // 2), (sizes + 1) // 2))
    if name.startswith("co"):
        weights = rng.integers(-4, 5, one_or_each(sizes)) / 7
        is_mirrored = name.endswith("1d") and rng.random() < 0.5
        return options | {"weights": weights + is_mirrored * rng.choice([-1, 1]) * np.flip(weights)}
    options |= {"rank_filter": {"rank": -1}, "percentile_filter": {"percentile": 30}}.get(name, {})
    if name.endswith("1d") or name == "uniform_filter" or rng.random() < 0.5:
        return options | {"size": one_or_each(sizes)}
    footprint = rng.random(sizes) < 0.6
    footprint.flat[0] = True
    return options | {"footprint": footprint}


@pytest.mark.parametrize("name", FILTERS)
def test_filters(name):
    rng = np.random.default_rng(0)
    for _ in range(150):
        array = draw_image(rng)
        options = draw_arguments(rng, name, array)
        if array.ndim == 1 and "footprint" in options:  # SciPy 1.17 ignores the holes of a vector
            array, options["footprint"] = array[None], options["footprint"][None]
            options = options | {"axes": None, "origin": [0, *options["origin"]]}
        expected = getattr(ndimage, name)(array, **options)
        made = getattr(tft.ndimage, name)(tft.tensor(array), **options).numpy()
        assert made.dtype == expected.dtype
        # A mean, or a blur of the filler alone, can be whole, and then the last bit decides.
        is_fragile = "gaussian" in name or ("uniform" in name and array.dtype.kind == "f")
        allowed = {"float32": 2e-4, "float64": 1e-11}.get(made.dtype.name, is_fragile * 1)
        np.testing.assert_allclose(made, expected, 0, allowed, err_msg=f"{array.dtype} {options}")


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("mode", [*MODES, "grid-mirror"])
def test_sampling(mode, order):
    rng = np.random.default_rng(1)
    for turn in range(40):
        array = draw_image(rng)
        rank, options = array.ndim, {"order": order, "mode": mode, "cval": 7.0}
        points = rng.uniform(-2.5, 3.5, (rank, 20, 10)) * np.reshape(array.shape, (-1, 1, 1))
        points[:, :10] /= 4
        points = (points * 2).round() / 2 if turn % 2 else points
        matrix = rng.normal(size=[(rank, rank), (rank, rank + 1)][turn % 2])
        for name, arguments in (
            ("map_coordinates", [points]),
            ("affine_transform", [matrix, rng.normal(size=rank), [8] * rank]),
        ):
            expected = getattr(ndimage, name)(array, *arguments, **options)
            made = getattr(tft.ndimage, name)(array, *arguments, **options).numpy()
            np.testing.assert_allclose(made, expected, 2e-7, 1e-11, strict=True)


def test_complex_images_and_weights():
    rng = np.random.default_rng(2)
    image, weights = (rng.normal(size=(*shape, 2)) @ [1, 1j] for shape in ((6, 7), (2, 3)))
    for name, arguments in [
        ("correlate", (image, weights)), ("convolve", (image.real, weights)),
        ("convolve1d", (image, weights[0])), ("gaussian_filter", (image, 1)), ("sobel", (image,)),
    ]:  # fmt: skip
        made = getattr(tft.ndimage, name)(*arguments, mode="constant", cval=2)
        expected = getattr(ndimage, name)(*arguments, mode="constant", cval=2)
        np.testing.assert_allclose(made.numpy(), expected, 0, 1e-13, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["erfinv", "ndtr", "logit", "expit"])
def test_special_values(name, dtype):
    x = np.array([0, -0.0, 1, -1, 2, 0.5, 0.3, -0.7, 1e-30, np.inf, -np.inf, np.nan], dtype)
    assert_close(getattr(tft.special, name)(x), getattr(special, name)(x.astype("d")), dtype, 4)


CONTINUOUS = [
    *[("gamma", (shape, 2), stats.gamma(shape, scale=2)) for shape in (0.05, 0.9, 1, 2.5, 1e6)],
    ("beta", (0.3, 4), stats.beta(0.3, 4)), ("chisquare", (3,), stats.chi2(3)),
    ("standard_t", (2.5,), stats.t(2.5)), ("normal", (1, 3), stats.norm(1, 3)),
    ("uniform", (-1, 4), stats.uniform(-1, 5)), ("exponential", (3,), stats.expon(0, 3)),
    ("laplace", (1, 2), stats.laplace(1, 2)), ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)), ("lognormal", (0, 2), stats.lognorm(2)),
]  # fmt: skip
DISCRETE = [
    *[("poisson", (mean,), stats.poisson(mean)) for mean in (0.1, 9.9, 10, 14.5, 300, 1e9)],
    *[("binomial", (n, p), stats.binom(n, p)) for n, p in [
        (1, 0.3), (19, 0.5), (20, 0.5), (50, 0.79), (1000, 0.0105), (10**12, 1e-12), (10**10, 0.3)
    ]],
    ("geometric", (0.2,), stats.geom(0.2)), ("integers", (-3, 90), stats.randint(-3, 90)),
]  # fmt: skip


@pytest.mark.parametrize(("name", "parameters", "law"), CONTINUOUS + DISCRETE)
def test_two_million_draws_fit_their_distribution(name, parameters, law):
    values = getattr(tft.random.default_rng(3), name)(*parameters, size=2_000_000).numpy()
    tail = np.array([2e-5, 2e-4, 2e-3])
    cuts = np.unique(law.ppf([*tail, *np.linspace(0.01, 0.99, 99), *(1 - tail)]))
    cuts = cuts[law.cdf(cuts) < 1]
    counts = np.bincount(np.searchsorted(cuts, values), minlength=len(cuts) + 1)
    assert stats.chisquare(counts, np.diff([0, *law.cdf(cuts), 1]) * len(values)).pvalue > 1e-4
