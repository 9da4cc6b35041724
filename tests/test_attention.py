"""Attention against NumPy."""

import numpy as np
import pytest
from attention_cases import CALLS, CAUSAL, EMPTY, GROUPED, Call, as_arrays, gradient_for, results
from support import peak_growth

import tftensor as tft
from tftensor.nn.functional import scaled_dot_product_attention as attend


def summed_to(share, shape):
    share = share.sum(tuple(range(share.ndim - len(shape))))
    return share.sum(tuple(i for i, size in enumerate(shape) if size == 1), keepdims=True)


def by_numpy(call, kept=1.0):
    q, k, v, mask = call.arrays()
    groups = [q.shape[-3] // x.shape[-3] if "enable_gqa" in call.options else 1 for x in (k, v)]
    k, v = (x if n == 1 else x.repeat(n, -3) for x, n in zip((k, v), groups, strict=True))
    scale = call.options.get("scale", max(q.shape[-1], 1) ** -0.5)
    scores = q @ k.swapaxes(-1, -2) * scale
    if mask is not None:
        scores = scores + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask)
    if "is_causal" in call.options:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    terms = np.exp(scores)
    weights = np.nan_to_num(terms / terms.sum(-1, keepdims=True))
    out = weights * kept @ v
    g = gradient_for(out.shape)
    slopes = weights * (g @ v.swapaxes(-1, -2) * kept - (g * out).sum(-1, keepdims=True)) * scale
    found = [out, summed_to(slopes @ k, call.query)]
    shares = slopes.swapaxes(-1, -2) @ q, (weights * kept).swapaxes(-1, -2) @ g
    for share, n, shape in zip(shares, groups, call[1:3], strict=True):
        if n != 1:
            share = share.reshape(*share.shape[:-3], shape[-3], n, *shape[-2:]).sum(-3)
        found.append(summed_to(share, shape))
    return found


def assert_agree(tensors, expected, rtol=1e-11, atol=1e-11):
    for found, exact in zip(as_arrays(tensors), expected, strict=True):
        np.testing.assert_allclose(found, exact, rtol, atol, strict=True)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("dtype", "rtol", "atol"),
    # The halves get half a unit in the last place, since they are rounded once.
    [
        ("float64", 0, 1e-11),
        ("float32", 0, 5e-5),
        ("float16", 2**-11, 5e-5),
        ("bfloat16", 2**-8, 5e-5),
    ],
)
@pytest.mark.parametrize("call", CALLS + EMPTY, ids=str)
def test_values_and_gradients(call, dtype, rtol, atol):
    found = results(call, dtype)
    assert {each.dtype.name for each in found} == {dtype}
    assert_agree(found, by_numpy(call), rtol, atol)


@pytest.mark.parametrize("call", CALLS + EMPTY, ids=str)
def test_a_recorded_backward_pass(call):
    assert_agree(results(call, create_graph=True), by_numpy(call))


@pytest.mark.kernels
@pytest.mark.parametrize(
    "make",
    [
        lambda array: tft.tensor(array.T.copy()).T,
        lambda array: tft.from_numpy(np.flip(np.flip(array).copy())),
        lambda array: tft.tensor(array.repeat(2, -1))[..., ::2],
        lambda array: tft.tensor(array.repeat(2, -2))[..., ::2, :],
    ],
    ids=["transposed", "reversed", "spaced columns", "spaced rows"],
)
@pytest.mark.parametrize("call", CALLS, ids=str)
def test_any_strides(call, make):
    assert_agree(results(call, make=make), by_numpy(call))


@pytest.mark.parametrize("heads", [1, 3])
@pytest.mark.parametrize("options", [{}, CAUSAL])
def test_threads_change_no_bit(heads, options):
    call = Call((heads, 500, 24), (heads, 600, 24), (heads, 600, 20), (bool, 500, 600), options)
    found = set()
    for threads in (1, 2, 5):
        tft.set_num_threads(threads)
        found.add(b"".join(each.detach().tobytes() for each in results(call, "float32")))
    assert len(found) == 1


@pytest.mark.kernels
@pytest.mark.parametrize("queries", [3, 20])
@pytest.mark.parametrize("place", [0, 299])
@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_a_special_score_spoils_its_own_row(queries, place, special):
    mask = tft.zeros((queries, 300))
    mask[0], mask[1, place] = -np.inf, special
    out = attend(tft.ones((queries, 4)), tft.ones((300, 4)), tft.ones((300, 2)), mask).numpy()
    np.testing.assert_allclose(out[:, 0], [0, np.nan, *[1] * (queries - 2)], 1e-6)


@pytest.mark.parametrize("dtype", ["bool", "float16", "float64"])
@pytest.mark.parametrize("options", [{}, CAUSAL])
@pytest.mark.parametrize(("queries", "first", "end"), [(1, 0, 1), (2, 1, 530), (300, 270, 290)])
def test_keys_outside_every_query_s_window_are_never_read(rng, dtype, options, queries, first, end):
    """Each head's queries have windows of their own, of which some are empty or have holes."""
    shapes = (4, queries, 16), (2, 1100, 16), (2, 1100, 16)
    arrays, places = [rng.standard_normal(shape) for shape in shapes], np.arange(1100)
    low, high = np.sort(rng.integers(first, end + 1, (2, 4, queries, 1)), 0)
    low[0, -1], high[0, -1] = first, end
    seen = (low <= places) & (places < high) & ((places % 5 != 3) | (low % 2 == 0))
    mask = seen if dtype == "bool" else np.where(seen, 0, -np.inf).astype(dtype)
    clean = [tft.tensor(array, requires_grad=True) for array in arrays]
    for array in arrays[1:]:
        array[:, :first] = array[:, end:] = np.nan
    leaves = [tft.tensor(array, requires_grad=True) for array in arrays]
    out = attend(*leaves, mask, **options, **GROUPED)
    # A finite number hides nothing from the method, so all keys are read.
    visible = seen & (np.tri(queries, 1100, dtype=bool) | (not options))
    whole = attend(*clean, np.where(visible, 0, -800.0), **GROUPED) * visible.any(-1, keepdims=True)
    g = tft.tensor(gradient_for(out.shape))
    expected = as_arrays([whole, *tft.autograd.grad(whole, clean, g)])
    assert_agree([out, *tft.autograd.grad(out, leaves, g)], expected)


def test_large_scores_do_not_overflow():
    keys = tft.arange(600.0)[:, None]
    assert attend([[1e4], [-1e4]], keys, keys).tolist() == [[599], [0]]


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gradients_of_rows_that_a_finite_number_masks(dtype, is_causal):
    *arrays, mask = Call((2, 300, 5), (2, 290, 5), (2, 290, 3), (float, 300, 290)).arrays()
    mask[[5, 299]] = -1e30
    leaves = [tft.tensor(array, dtype, requires_grad=True) for array in arrays]
    out = attend(*leaves, tft.tensor(mask, dtype), is_causal=is_causal)
    g = tft.tensor(gradient_for(out.shape), dtype)
    composed = tft.autograd.grad(out, leaves, g, create_graph=True)
    assert_agree(tft.autograd.grad(out, leaves, g), as_arrays(composed), 0, 5e-5)


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("p", [0.3, 1.0])
def test_the_gradients_drop_what_the_result_dropped(p, create_graph):
    call = Call((2, 140, 4), (2, 150, 4), (2, 150, 3), None, {"dropout_p": p, **CAUSAL})
    tft.manual_seed(1)
    flat = tft.zeros((2, 140, 1)), tft.zeros((150, 1)), tft.eye(150)
    kept, next_kept = (attend(*flat, dropout_p=p).numpy() > 0 for _ in range(2))
    assert abs(kept.mean() - (1 - p)) < 0.02
    assert p == 1 or ((kept != next_kept).any() and (kept[0, :12] != kept[0, 128:]).any())
    tft.manual_seed(1)
    expected = by_numpy(call, kept / (1 - p) if p < 1 else 0.0)
    assert_agree(results(call, create_graph=create_graph), expected)


def test_the_step_keeps_its_own_values_and_frees_them():
    x = tft.randn((5, 4), seed=1, requires_grad=True)
    (expected,) = tft.autograd.grad(attend(x, x, x).sum(), x)
    copy = x * 1
    out = attend(copy, copy, copy)
    total = out.sum()
    assert out.grad_fn.name() == "ScaledDotProductAttentionBackward"
    copy.mul_(2), out.mul_(2)
    total.backward()
    assert x.grad.tolist() == expected.tolist()
    with pytest.raises(RuntimeError, match="retain_graph"):
        total.backward()
    with tft.no_grad():
        assert not attend(x, x, x).requires_grad


@pytest.mark.unsanitized  # which holds on to freed memory
@pytest.mark.parametrize("dropout_p", [0.0, 0.1])
def test_memory_is_linear_in_the_length(dropout_p):
    """The scores alone would take 256 MiB."""
    attend = f"tft.nn.functional.scaled_dot_product_attention(x, x, x, None, {dropout_p}, True)"
    growth = peak_growth(
        "x = tft.randn((8192, 4), requires_grad=True)", f"{attend}.sum().backward()"
    )
    assert growth < (128 if dropout_p else 16)


@pytest.mark.parametrize(
    ("shapes", "options", "error", "cause"),
    [
        ([(4,), (3, 4), (3, 4)], {}, tft.ShapeError, "query needs at least 2 axes"),
        ([(2, 4), (3, 5), (3, 4)], {}, tft.ShapeError, "differ in width"),
        ([(2, 4), (3, 4), (5, 4)], {}, tft.ShapeError, "differ in length"),
        ([(4, 2, 4), (2, 3, 4), (2, 3, 4)], {}, tft.ShapeError, "do not broadcast"),
        ([(4, 2, 4), (3, 3, 4), (2, 3, 4)], GROUPED, tft.ShapeError, "3 heads of the key"),
        ([(4, 2, 4), (2, 3, 4), (0, 3, 4)], GROUPED, tft.ShapeError, "0 heads of the value"),
        ([(2, 4)] * 3, GROUPED, tft.ShapeError, "3 axes for enable_gqa"),
        ([(2, 4)] * 3 + [(2, 3)], {}, tft.ShapeError, r"mask of shape \(2, 3\)"),
        ([(2, 4)] * 3, {"attn_mask": [1, 0]}, TypeError, "mask must hold"),
        ([(2, 4)] * 2, {"value": np.ones((2, 4))}, TypeError, "the value is float64"),
        ([(2, 4)] * 2, {"value": [[1], [2]]}, TypeError, "real floats, not int64"),
        ([(2, 4)] * 3, {"dropout_p": 1.5}, ValueError, "dropout_p"),
        ([(2, 4)] * 3, {"dropout_p": np.nan}, ValueError, "dropout_p"),
    ],
)
def test_errors_name_the_cause(shapes, options, error, cause):
    with pytest.raises(error, match=f"scaled_dot_product_attention: .*{cause}"):
        attend(*map(tft.ones, shapes), **options)


@pytest.mark.parametrize(
    ("shapes", "options", "error", "cause"),
    [
        ([(3, 8), (3, 2, 8), (3, 2, 8)], {}, tft.ShapeError, "2 axes, or all 3"),
        ([(3, 8), (3, 7), (3, 8)], {}, tft.ShapeError, "widths"),
        ([(3, 1, 8), (3, 2, 8), (3, 2, 8)], {}, tft.ShapeError, "one batch size"),
        ([(3, 8)] * 3 + [(1, 3)], {}, tft.ShapeError, "key_padding_mask has shape"),
        ([(3, 8)] * 3, CAUSAL, ValueError, "attn_mask, which is missing"),
    ],
)
def test_errors_of_the_layer(shapes, options, error, cause):
    with pytest.raises(error, match=cause):
        tft.nn.MultiheadAttention(8, 2)(*map(tft.ones, shapes), **options)


def test_heads_must_divide_the_width():
    with pytest.raises(ValueError, match="multiple of num_heads"):
        tft.nn.MultiheadAttention(8, 3)


@pytest.mark.parametrize("need_weights", [False, True])
def test_the_layer_drops_only_in_training(need_weights):
    layer, x = tft.nn.MultiheadAttention(8, 2, dropout=1.0), tft.ones((3, 8))
    assert not layer(x, x, x, need_weights=need_weights)[0].any()
    assert layer.eval()(x, x, x, need_weights=need_weights)[0].any()
