/* Everyday numerical recipes, each a short sequence of other operations. */
#include <inttypes.h>
#include <math.h>

#include "core/default_dtype.h"
#include "ops/elementwise.h"
#include "ops/recipe.h"

static tft_status part_of(tft_array *out, const view *a, int axis, tft_dim_t start,
                          tft_dim_t length) {
    view part = view_narrowed(a, axis, start, length);
    return handle_share(out, &part);
}

/* ---- isclose ---- */

/* Integers are compared in float64, since float32 would confuse large ones. */
static tft_dtype measured_in(const view *a) {
    return kind_of(a->dtype) < KIND_FLOAT ? dtype_widest_on(TFT_F32, view_device(a))
                                          : dtype_working(a->dtype);
}

static tft_status is_close(tft_array *out, tft_array a, tft_array b, double rtol, double atol,
                           bool equal_nan) {
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    recipe r = {0};
    tft_array x = STEP(&r, as_dtype, a, measured_in(a)), y = STEP(&r, as_dtype, b, measured_in(b));
    tft_array gap = STEP(&r, tft_sub, x, y), limit = STEP(&r, tft_abs, y);
    gap = STEP(&r, tft_abs, gap);
    limit = STEP(&r, tft_mul_scalar, limit, tft_float(rtol));
    limit = STEP(&r, tft_add_scalar, limit, tft_float(atol));
    tft_array close = STEP(&r, tft_le, gap, limit), is_finite = STEP(&r, tft_isfinite, gap);
    tft_array equal = STEP(&r, tft_eq, x, y);
    close = STEP(&r, tft_logical_and, close, is_finite);
    close = STEP(&r, tft_logical_or, close, equal);
    if (equal_nan) {
        tft_array first = STEP(&r, tft_isnan, x), second = STEP(&r, tft_isnan, y);
        tft_array both = STEP(&r, tft_logical_and, first, second);
        close = STEP(&r, tft_logical_or, close, both);
    }
    return recipe_end(out, &r, close);
}

/* ---- interp ---- */

static tft_status interp(tft_array *out, tft_array x, tft_array xp, tft_array fp) {
    tft_dtype dtype;
    REQUIRE(out);
    REQUIRE(x);
    REQUIRE(xp);
    REQUIRE(fp);
    if (xp->shape.ndims != 1 || !shape_equal(&xp->shape, &fp->shape) || view_size(xp) == 0)
        return FAIL(TFT_ERR_SHAPE, "xp and fp must be vectors of one length above 0, not %s and %s",
                    SHAPE_TEXT(&xp->shape), SHAPE_TEXT(&fp->shape));
    if (kind_of(x->dtype) == KIND_COMPLEX || kind_of(xp->dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "x and xp must be real, not %s and %s", dtype_name(x->dtype),
                    dtype_name(xp->dtype));
    TRY(dtype_promote(&dtype, x->dtype, xp->dtype));
    TRY(dtype_promote(&dtype, dtype, fp->dtype));
    dtype = dtype_fractional(dtype);
    tft_dtype working = dtype_working(dtype);
    /* Integer coordinates, such as times, may differ by less than float32 resolves. */
    tft_dtype place = dtype_part(working);
    if (measured_in(x) == TFT_F64 && measured_in(xp) == TFT_F64) place = TFT_F64;
    tft_dim_t last = view_size(xp) - 1;

    recipe r = {0};
    x = STEP(&r, as_dtype, x, place);
    xp = STEP(&r, as_dtype, xp, place);
    fp = STEP(&r, as_dtype, fp, working);
    tft_array rises = STEP(&r, tft_diff, fp, 0, 1), runs = STEP(&r, tft_diff, xp, 0, 1);
    tft_array slopes = STEP(&r, tft_div, rises, runs);
    tft_array level = STEP(&r, full_beside, slopes, &(shape){1, {1}}, tft_int(0));
    slopes = STEP(&r, tft_concat, 2, (tft_array[]){slopes, level}, 0);

    tft_array later = STEP(&r, part_of, xp, 0, 1, last);
    tft_array piece = STEP(&r, tft_searchsorted, later, x, true, NULL);
    tft_array start = STEP(&r, tft_take, xp, piece, 0), base = STEP(&r, tft_take, fp, piece, 0);
    tft_array slope = STEP(&r, tft_take, slopes, piece, 0);
    tft_array low = STEP(&r, tft_index, xp, 1, &(tft_indexer){TFT_INDEX_AT, 0});
    tft_array high = STEP(&r, tft_index, xp, 1, &(tft_indexer){TFT_INDEX_AT, last});
    tft_array offset = STEP(&r, tft_clip, x, low, high);
    offset = STEP(&r, tft_sub, offset, start);

    /* At a sample the value is exact, whatever the slope beside it. */
    tft_array is_sample = STEP(&r, tft_eq_scalar, offset, tft_int(0));
    tft_array y = STEP(&r, tft_addcmul, base, slope, offset, tft_int(1));
    y = STEP(&r, tft_where, is_sample, base, y);
    y = STEP(&r, as_dtype, y, dtype);
    return recipe_end(out, &r, y);
}

/* ---- gradient ---- */

/* The slope at one end, from its neighbours in the direction `inward`, times twice the spacing. */
static tft_array doubled_end_slope(recipe *r, tft_array f, int axis, tft_dim_t end, int inward,
                                   int order) {
    tft_array at = STEP(r, part_of, f, axis, end, 1);
    tft_array near = STEP(r, part_of, f, axis, end + inward, 1);
    near = STEP(r, tft_sub, near, at);
    near = STEP(r, tft_mul_scalar, near, tft_int(2 * order * inward));
    if (order == 1) return near;
    tft_array far = STEP(r, part_of, f, axis, end + 2 * inward, 1);
    far = STEP(r, tft_sub, far, at);
    return STEP(r, tft_sub_scaled, near, far, tft_int(inward));
}

static tft_status gradient(tft_array *out, tft_array a, int axis, double spacing, int edge_order) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    if (edge_order != 1 && edge_order != 2)
        return FAIL(TFT_ERR_ARGUMENT, "edge_order must be 1 or 2, not %d", edge_order);
    tft_dim_t length = a->shape.dims[axis];
    if (length <= edge_order)
        return FAIL(TFT_ERR_SHAPE, "edge_order %d needs %d elements on axis %d, not %" PRId64,
                    edge_order, edge_order + 1, axis, length);
    tft_dtype dtype = dtype_fractional(a->dtype);
    recipe r = {0};
    tft_array f = STEP(&r, as_dtype, a, dtype_working(dtype)), parts[3];
    tft_array before = STEP(&r, part_of, f, axis, 0, length - 2);
    tft_array after = STEP(&r, part_of, f, axis, 2, length - 2);
    parts[0] = doubled_end_slope(&r, f, axis, 0, 1, edge_order);
    parts[1] = STEP(&r, tft_sub, after, before);
    parts[2] = doubled_end_slope(&r, f, axis, length - 1, -1, edge_order);
    for (int i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = STEP(&r, tft_div_scalar, parts[i], tft_float(2 * spacing));
        parts[i] = STEP(&r, as_dtype, parts[i], dtype);
    }
    tft_array joined = STEP(&r, tft_concat, COUNT_OF(parts), parts, axis);
    return recipe_end(out, &r, joined);
}

/* ---- cov ---- */

static tft_status cov(tft_array *out, tft_array a, double correction) {
    REQUIRE(out);
    REQUIRE(a);
    if (a->shape.ndims != 2)
        return FAIL(TFT_ERR_SHAPE, "needs a matrix, not shape %s", SHAPE_TEXT(&a->shape));
    if (!isfinite(correction)) return FAIL(TFT_ERR_ARGUMENT, "the correction is %g", correction);
    tft_dtype dtype = dtype_fractional(a->dtype);
    recipe r = {0};
    tft_array rows = STEP(&r, as_dtype, a, dtype_working(dtype));
    tft_array means = STEP(&r, tft_mean, rows, 1, &(int){1}, true);
    rows = STEP(&r, tft_sub, rows, means);
    tft_array columns = STEP(&r, tft_transpose, rows);
    if (kind_of(dtype) == KIND_COMPLEX) columns = STEP(&r, tft_conj, columns);
    tft_array sums = STEP(&r, tft_matmul, rows, columns);
    double freedom = fmax((double)a->shape.dims[1] - correction, 0);
    sums = STEP(&r, tft_div_scalar, sums, tft_float(freedom));
    sums = STEP(&r, as_dtype, sums, dtype);
    return recipe_end(out, &r, sums);
}

/* ---- kron ---- */

static tft_dim_t dim_from_end(const view *v, int place) {
    return place <= v->shape.ndims ? v->shape.dims[v->shape.ndims - place] : 1;
}

/* A pair of axes for each would pass the highest rank. So only the last two are paired, and along
 * the others the operands are first repeated to the result's size. */
static tft_status kron(tft_array *out, tft_array a, tft_array b) {
    tft_dtype dtype;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    TRY(dtype_promote(&dtype, a->dtype, b->dtype));
    shape total = {(int)max64(a->shape.ndims, b->shape.ndims)};
    int ndims = total.ndims;
    for (int axis = 0; axis < ndims; axis++)
        if (__builtin_mul_overflow(dim_from_end(a, ndims - axis), dim_from_end(b, ndims - axis),
                                   &total.dims[axis]))
            return FAIL(TFT_ERR_SHAPE, "the product of shapes %s and %s is too large",
                        SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    TRY(shape_check(&total));
    if (shape_size(&total) == 0) return empty_beside(out, a, &total, dtype, ROW_MAJOR);

    recipe r = {0};
    tft_array x = a, y = b;
    tft_dim_t batch = 1, copies[TFT_MAX_RANK];
    for (int axis = 0; axis < ndims; axis++) {
        copies[axis] = axis + 2 < ndims ? dim_from_end(a, ndims - axis) : 1;
        if (axis + 2 >= ndims) continue;
        x = STEP(&r, tft_reshape, x, 3, (tft_dim_t[]){batch * copies[axis], 1, -1});
        x = STEP(&r, tft_expand, x, 3, (tft_dim_t[]){-1, dim_from_end(b, ndims - axis), -1});
        batch *= total.dims[axis];
    }
    if (ndims > 2) y = STEP(&r, tft_tile, y, ndims, copies);
    x = STEP(&r, tft_reshape, x, 5,
             (tft_dim_t[]){batch, dim_from_end(a, 2), 1, dim_from_end(a, 1), 1});
    y = STEP(&r, tft_reshape, y, 5,
             (tft_dim_t[]){batch, 1, dim_from_end(b, 2), 1, dim_from_end(b, 1)});
    tft_array product = STEP(&r, tft_mul, x, y);
    product = STEP(&r, tft_reshape, product, ndims, total.dims);
    return recipe_end(out, &r, product);
}

tft_status tft_isclose(tft_array *out, tft_array a, tft_array b, double rtol, double atol,
                       bool equal_nan) {
    return named("isclose", is_close(out, a, b, rtol, atol, equal_nan));
}

tft_status tft_interp(tft_array *out, tft_array x, tft_array xp, tft_array fp) {
    return named("interp", interp(out, x, xp, fp));
}

tft_status tft_gradient(tft_array *out, tft_array a, int axis, double spacing, int edge_order) {
    return named("gradient", gradient(out, a, axis, spacing, edge_order));
}

tft_status tft_cov(tft_array *out, tft_array a, double correction) {
    return named("cov", cov(out, a, correction));
}

tft_status tft_kron(tft_array *out, tft_array a, tft_array b) {
    return named("kron", kron(out, a, b));
}
