/* Moving patches of an image to and from other axes. */
#include <inttypes.h>

#include "ops/resampling.h"

static tft_status sliding_windows(tft_array *out, const view *a, int axis, tft_dim_t size,
                                  tft_dim_t step) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    TRY(rank_check(a->shape.ndims + 1));
    if (step < 1) return FAIL(TFT_ERR_ARGUMENT, "the step is %" PRId64 ", not positive", step);
    if (size < 0 || size > a->shape.dims[axis])
        return FAIL(TFT_ERR_SHAPE, "a window of %" PRId64 " does not fit axis %d of shape %s", size,
                    axis, SHAPE_TEXT(&a->shape));
    view v = *a;
    v.shape.dims[axis] = (a->shape.dims[axis] - size) / step + 1;
    if (v.shape.dims[axis] > 1) v.strides[axis] *= step;
    v.shape.dims[v.shape.ndims] = size;
    v.strides[v.shape.ndims++] = a->strides[axis];
    TRY(shape_check(&v.shape));
    return handle_share(out, &v);
}

static tft_status pixel_shuffle(tft_array *out, tft_array a, tft_dim_t factor) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(check_sampled(factor, 1, "factor"));
    int first = a->shape.ndims - 3;
    if (first < 0 || a->shape.dims[first] % (factor * factor) != 0)
        return FAIL(TFT_ERR_SHAPE, "needs shape (..., C * %" PRId64 ", H, W), not %s",
                    factor * factor, SHAPE_TEXT(&a->shape));
    shape result = a->shape;
    tft_dim_t *last = result.dims + first;
    last[0] /= factor * factor;
    shape split = {5, {1, factor, factor, last[1], last[2]}};
    for (int axis = 0; axis <= first; axis++) split.dims[0] *= result.dims[axis];
    TRY(shape_check(&split));
    last[1] *= factor;
    last[2] *= factor;
    recipe r = {0};
    tft_array x = STEP(&r, tft_reshape, a, 5, split.dims);
    x = STEP(&r, tft_permute, x, 5, (int[]){0, 3, 1, 4, 2});
    x = STEP(&r, tft_reshape, x, result.ndims, result.dims);
    x = STEP(&r, laid_out_like, x, a, a->dtype);
    return recipe_end(out, &r, x);
}

static tft_status unfold(tft_array *out, tft_array a, int naxes, const tft_window *windows) {
    grid g;
    TRY(grid_begin(&g, out, a, naxes, NULL));
    TRY(grid_of_windows(&g, windows, false));
    int first = a->shape.ndims - naxes, taps_first[TFT_MAX_RANK] = {0, 1};
    for (int i = 0; i < naxes; i++) {
        taps_first[first + i] = first + 2 * i;
        taps_first[first + naxes + i] = first + 2 * i + 1;
    }
    recipe r = {0};
    tft_array x = STEP(&r, gather_grid, a, &g, true);
    x = STEP(&r, tft_permute, x, first + 2 * naxes, taps_first);
    x = STEP(&r, tft_clone, x, TFT_CONTIGUOUS_FORMAT);
    x = STEP(&r, tft_flatten, x, first + naxes, -1);
    x = STEP(&r, tft_flatten, x, first - 1, -2);
    return recipe_end(out, &r, x);
}

static tft_status fold(tft_array *out, tft_array columns, int naxes, const tft_dim_t *dims,
                       const tft_window *windows) {
    grid g;
    REQUIRE(dims);
    TRY(grid_begin(&g, out, columns, naxes, dims));
    TRY(grid_of_windows(&g, windows, false));
    shape taps = {naxes, {0}}, counts = taps, split = columns->shape;
    for (int i = 0; i < naxes; i++) {
        taps.dims[i] = g.axes[i].taps;
        counts.dims[i] = g.axes[i].count;
    }
    TRY(shape_check(&taps));
    TRY(shape_check(&counts));
    int first = split.ndims - 1, in_pairs[TFT_MAX_RANK] = {0, 1};
    if ((first != 1 && first != 2) || split.dims[first - 1] % shape_size(&taps) != 0 ||
        split.dims[first] != shape_size(&counts))
        return FAIL(TFT_ERR_SHAPE, "needs shape ([N,] C * %" PRId64 ", %" PRId64 "), not %s",
                    shape_size(&taps), shape_size(&counts), SHAPE_TEXT(&split));
    split.dims[first - 1] /= shape_size(&taps);
    split.ndims = first + 2 * naxes;
    for (int i = 0; i < naxes; i++) {
        split.dims[in_pairs[first + 2 * i] = first + i] = taps.dims[i];
        split.dims[in_pairs[first + 2 * i + 1] = first + naxes + i] = counts.dims[i];
    }
    recipe r = {0};
    tft_array x = STEP(&r, as_dtype, columns, dtype_working(columns->dtype));
    x = STEP(&r, tft_reshape, x, split.ndims, split.dims);
    x = STEP(&r, tft_permute, x, split.ndims, in_pairs);
    for (int i = 0; i < naxes; i++) x = STEP(&r, scatter_taps, x, first + i, &g.axes[i]);
    x = STEP(&r, as_dtype, x, columns->dtype);
    x = STEP(&r, tft_clone, x, TFT_CONTIGUOUS_FORMAT);
    return recipe_end(out, &r, x);
}

tft_status tft_sliding_windows(tft_array *out, tft_array a, int axis, tft_dim_t size,
                               tft_dim_t step) {
    return named("sliding_windows", sliding_windows(out, a, axis, size, step));
}

tft_status tft_pixel_shuffle(tft_array *out, tft_array a, tft_dim_t factor) {
    return named("pixel_shuffle", pixel_shuffle(out, a, factor));
}

tft_status tft_unfold(tft_array *out, tft_array a, int naxes, const tft_window *windows) {
    return named("unfold", unfold(out, a, naxes, windows));
}

tft_status tft_fold(tft_array *out, tft_array columns, int naxes, const tft_dim_t *dims,
                    const tft_window *windows) {
    return named("fold", fold(out, columns, naxes, dims, windows));
}
