/* diagonal, eye, tril and triu. */
#include "core/handle.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/factories.h"
#include "runtime/status.h"

/* Any diagonal beyond these is as empty as they are. */
static tft_dim_t clamp_diagonal(tft_dim_t diagonal, tft_dim_t rows, tft_dim_t columns) {
    return max64(min64(diagonal, columns), -rows);
}

static view diagonal_of(const view *a, tft_dim_t diagonal, int first, int second) {
    tft_dim_t rows = a->shape.dims[first], columns = a->shape.dims[second];
    diagonal = clamp_diagonal(diagonal, rows, columns);
    tft_dim_t row = max64(-diagonal, 0), column = max64(diagonal, 0);
    tft_dim_t length = min64(rows - row, columns - column);
    view corner = view_narrowed(a, first, row, length);
    view v = view_narrowed(&corner, second, column, length);
    view_drop_axes(&v, 1u << first | 1u << second);
    v.shape.dims[v.shape.ndims] = length;
    v.strides[v.shape.ndims++] = length > 1 ? a->strides[first] + a->strides[second] : 1;
    return v;
}

static tft_status share_diagonal(tft_array *out, const view *a, tft_dim_t diagonal, int first,
                                 int second) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(axis_resolve(&first, first, a->shape.ndims));
    TRY(axis_resolve(&second, second, a->shape.ndims));
    if (first == second) return FAIL(TFT_ERR_AXIS, "axis %d is named twice", first);
    view v = diagonal_of(a, diagonal, first, second);
    return handle_share(out, &v);
}

static tft_status eye(tft_array *out, tft_dim_t rows, tft_dim_t columns, tft_dim_t diagonal,
                      tft_dtype dtype, tft_device id) {
    view made;
    TRY(factory_allocate(&made, out, 2, (tft_dim_t[]){rows, columns}, dtype, id));
    TRY(view_keep_if(&made, factory_clear(&made)));
    view ones = diagonal_of(&made, diagonal, 0, 1);
    TRY(view_keep_if(&made, fill(&ones, tft_int(1))));
    return handle_publish(out, &made);
}

/* Whether an element is kept depends on its diagonal alone, so the mask is one flag for each
 * diagonal, and each row starts one flag earlier. */
static tft_status make_mask(view *mask, tft_dim_t rows, tft_dim_t columns, tft_dim_t diagonal,
                            bool lower, device *d) {
    tft_dim_t count = rows + columns;
    tft_dim_t below = min64(rows + clamp_diagonal(diagonal, rows, columns) + lower, count);
    TRY(view_allocate_on(mask, &(shape){1, {count}}, TFT_BOOL, ROW_MAJOR, d));
    view low = view_narrowed(mask, 0, 0, below),
         high = view_narrowed(mask, 0, below, count - below);
    TRY(view_keep_if(mask, fill(&low, tft_bool(lower))));
    TRY(view_keep_if(mask, fill(&high, tft_bool(!lower))));
    mask->offset = rows;
    mask->shape = (shape){2, {rows, columns}};
    mask->strides[0] = -1;
    mask->strides[1] = 1;
    return TFT_OK;
}

static tft_status triangle(tft_array *out, const view *a, tft_dim_t diagonal, bool lower) {
    view mask, result;
    REQUIRE(out);
    REQUIRE(a);
    int ndims = a->shape.ndims;
    if (ndims < 2)
        return FAIL(TFT_ERR_SHAPE, "needs rank 2 or more, not shape %s", SHAPE_TEXT(&a->shape));
    if (view_size(a) == 0) { /* its mask could still be huge */
        TRY(copy_as(&result, a, a->dtype, ROW_MAJOR));
        return handle_publish(out, &result);
    }
    TRY(make_mask(&mask, a->shape.dims[ndims - 2], a->shape.dims[ndims - 1], diagonal, lower,
                  view_device(a)));
    tft_operand operands[] = {array_operand(&mask), array_operand(a), scalar_operand(tft_bool(0))};
    tft_status status = apply(&result, TFT_OP_WHERE, 3, operands);
    storage_release(mask.storage);
    return status == TFT_OK ? handle_publish(out, &result) : status;
}

tft_status tft_diagonal(tft_array *out, tft_array a, tft_dim_t diagonal, int first, int second) {
    return named("diagonal", share_diagonal(out, a, diagonal, first, second));
}

tft_status tft_eye(tft_array *out, tft_dim_t rows, tft_dim_t columns, tft_dim_t diagonal,
                   tft_dtype dtype, tft_device id) {
    return named("eye", eye(out, rows, columns, diagonal, dtype, id));
}

tft_status tft_tril(tft_array *out, tft_array a, tft_dim_t diagonal) {
    return named("tril", triangle(out, a, diagonal, true));
}

tft_status tft_triu(tft_array *out, tft_array a, tft_dim_t diagonal) {
    return named("triu", triangle(out, a, diagonal, false));
}
