/* Sums of products over chosen axes: tensordot and vecdot. */
#include "core/handle.h"
#include "fusion/acquire.h"
#include "ops/batched_matmul.h"
#include "ops/copy.h"
#include "ops/reduction_steps.h"
#include "runtime/status.h"

/* One matrix at rank 4. Its rows are the summed axes if `summed_first`, otherwise the free ones. */
static tft_status as_matrix(view *out, const view *v, int naxes, const int *summed,
                            axis_set summed_set, bool summed_first) {
    int ndims = v->shape.ndims, order[TFT_MAX_RANK];
    int next_summed = summed_first ? 0 : ndims - naxes, next_free = summed_first ? naxes : 0;
    shape matrix = {4, {1, 1, 1, 1}};
    for (int i = 0; i < naxes; i++) order[next_summed++] = (summed[i] + ndims) % ndims;
    for (int axis = 0; axis < ndims; axis++) {
        if (!has_axis(summed_set, axis)) order[next_free++] = axis;
        matrix.dims[has_axis(summed_set, axis) == summed_first ? 2 : 3] *= v->shape.dims[axis];
    }
    view permuted = view_permuted(v, order);
    return reshaped_view(out, &permuted, &matrix);
}

static void append_free_dims(shape *s, const view *v, axis_set summed) {
    for (int axis = 0; axis < v->shape.ndims; axis++)
        if (!has_axis(summed, axis)) s->dims[s->ndims++] = v->shape.dims[axis];
}

static tft_status tensordot(tft_array *out, const view *a, const view *b, int naxes,
                            const int *a_axes, const int *b_axes) {
    axis_set of_a, of_b;
    tft_dtype dtype;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    if (naxes < 0) return FAIL(TFT_ERR_ARGUMENT, "the count of axes is %d", naxes);
    TRY(axes_resolve(&of_a, naxes, a_axes, a->shape.ndims));
    TRY(axes_resolve(&of_b, naxes, b_axes, b->shape.ndims));
    for (int i = 0; i < naxes; i++)
        if (a->shape.dims[(a_axes[i] + a->shape.ndims) % a->shape.ndims] !=
            b->shape.dims[(b_axes[i] + b->shape.ndims) % b->shape.ndims])
            return FAIL(TFT_ERR_SHAPE, "axis %d of shape %s and axis %d of shape %s differ in size",
                        a_axes[i], SHAPE_TEXT(&a->shape), b_axes[i], SHAPE_TEXT(&b->shape));
    TRY(rank_check(a->shape.ndims + b->shape.ndims - 2 * naxes));
    TRY(dtype_promote(&dtype, a->dtype, b->dtype));
    shape total = RANK_ZERO;
    append_free_dims(&total, a, of_a);
    append_free_dims(&total, b, of_b);
    TRY(shape_check(&total));

    view result;
    matmul_operands m = {.alpha = tft_int(1), .beta = tft_int(0)};
    tft_status status = as_matrix(&m.a, a, naxes, a_axes, of_a, false);
    if (status == TFT_OK) status = as_matrix(&m.b, b, naxes, b_axes, of_b, true);
    shape matrix = {4, {1, 1, m.a.shape.dims[2], m.b.shape.dims[3]}};
    if (status == TFT_OK)
        status = view_allocate_on(&result, &matrix, dtype, ROW_MAJOR, view_device(a));
    if (status == TFT_OK) status = view_keep_if(&result, matmul_into(&result, &m));
    storage_release(m.a.storage);
    storage_release(m.b.storage);
    TRY(status);
    view_reshape(&result, &total);
    return handle_publish(out, &result);
}

typedef struct {
    const view *other;
    bool is_first; /* whether it is the one to conjugate */
} factor;

static int conjugate_product(program *p, int value, const void *context) {
    const factor *f = context;
    int other = program_cast(p, program_load(p, f->other), value_dtype(p, value));
    int first = f->is_first ? other : value, second = f->is_first ? value : other;
    if (kind_of(value_dtype(p, value)) == KIND_COMPLEX)
        first = program_unary(p, TFT_OP_CONJ, first);
    return program_binary(p, TFT_OP_MUL, first, second);
}

static tft_status with_axis_last(view *out, const view *v, int axis) {
    int order[TFT_MAX_RANK], last = v->shape.ndims - 1;
    TRY(axis_resolve(&axis, axis, v->shape.ndims));
    for (int i = 0; i <= last; i++) order[i] = i == last ? axis : i + (i >= axis);
    *out = view_permuted(v, order);
    return TFT_OK;
}

static tft_status vecdot(tft_array *out, const view *a, const view *b, int axis) {
    view first, second, guide, sums;
    tft_dtype dtype;
    reduction r;
    REQUIRE(a);
    REQUIRE(b);
    TRY(view_check_on(b, view_device(a)));
    TRY(with_axis_last(&first, a, axis));
    TRY(with_axis_last(&second, b, axis));
    if (first.shape.dims[a->shape.ndims - 1] != second.shape.dims[b->shape.ndims - 1])
        return FAIL(TFT_ERR_SHAPE, "shapes %s and %s differ along axis %d", SHAPE_TEXT(&a->shape),
                    SHAPE_TEXT(&b->shape), axis);
    shape common = first.shape;
    TRY(shape_broadcast(&common, &second.shape));
    TRY(dtype_promote(&dtype, a->dtype, b->dtype));
    /* The larger operand's layout decides the order of the work. */
    bool swapped = view_size(b) > view_size(a);
    factor f = {swapped ? &first : &second, swapped};
    view_broadcast(&guide, swapped ? &second : &first, &common);
    TRY(reduction_begin(&r, out, &guide, 1, (int[]){-1}, false));
    TRY(acquire(f.other, READ));
    TRY(reduction_run(&sums, &r, REDUCE_SUM, dtype_working(dtype), conjugate_product, &f));
    TRY(reduction_adjust(&sums, dtype, NULL, NULL));
    return reduction_publish(out, &r, &sums);
}

tft_status tft_tensordot(tft_array *out, tft_array a, tft_array b, int naxes, const int *a_axes,
                         const int *b_axes) {
    return named("tensordot", tensordot(out, a, b, naxes, a_axes, b_axes));
}

tft_status tft_vecdot(tft_array *out, tft_array a, tft_array b, int axis) {
    return named("vecdot", vecdot(out, a, b, axis));
}
