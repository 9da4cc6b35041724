/* A transform along several axes is one along each in turn. */
#include "cpu/fft.h"

#include "cpu/fft_rows.h"
#include "cpu/map.h"
#include "runtime/status.h"

enum { LONGEST_COLUMNS = 1 << 14, LONGEST_PADDED_COLUMNS = 1 << 12 };

static bool suits_columns(const line_transform *t, int64_t columns) {
    int64_t padded = fft_padded_length(t->length);
    return !t->is_real && columns > 1 && 3 * columns > fft_kernels_of(t->dtype)->lanes &&
           padded <= (padded > t->length ? LONGEST_PADDED_COLUMNS : LONGEST_COLUMNS);
}

static view with_axis_last(const view *v, int axis) {
    int axes[TFT_MAX_RANK];
    for (int i = 0; i < v->shape.ndims; i++) axes[i] = i + (i >= axis);
    axes[v->shape.ndims - 1] = axis;
    return view_permuted(v, axes);
}

static tft_status through_rows(const view *out, const view *in, int axis, int64_t lines,
                               const line_transform *t) {
    view source = with_axis_last(in, axis), target = with_axis_last(out, axis);
    view rows, results = {0};
    TRY(view_allocate(&rows, &source.shape, in->dtype, ROW_MAJOR));
    tft_status status = view_allocate(&results, &target.shape, out->dtype, ROW_MAJOR);
    if (status == TFT_OK) status = cpu_copy(&rows, &source);
    if (status == TFT_OK) status = fft_rows(view_data(&results), view_data(&rows), lines, t);
    if (status == TFT_OK) status = cpu_copy(&target, &results);
    storage_release(rows.storage);
    storage_release(results.storage);
    return status;
}

/* out may be in. */
static tft_status transform_axis(const view *out, const view *in, int axis, bool is_inverse,
                                 double scale) {
    int64_t length = (kind_of(in->dtype) == KIND_COMPLEX ? out : in)->shape.dims[axis];
    int64_t lines = view_size(in) / in->shape.dims[axis], columns = 1;
    line_transform t = {dtype_part(in->dtype), length, in->dtype != out->dtype, is_inverse, scale};
    t.is_whole = t.is_real && !is_inverse && out->shape.dims[axis] > length / 2 + 1;
    for (int i = axis + 1; i < in->shape.ndims; i++) columns *= in->shape.dims[i];
    if (columns == 1 && out != in) return fft_rows(view_data(out), view_data(in), lines, &t);
    if (!suits_columns(&t, columns)) return through_rows(out, in, axis, lines, &t);
    sweep_side from = {view_data(in), length, 2 * columns, 2 * length * columns, true}, to = from;
    to.data = view_data(out);
    return plan_and_sweep(
        (sweep){t.dtype, NULL, from, to, lines / columns, columns, is_inverse, scale}, length);
}

/* The first of them reads `in` and scales, and the others work in place. */
static tft_status transform_axes(const view *out, const view *in, axis_set axes, bool is_inverse,
                                 double scale) {
    for (int axis = in->shape.ndims - 1; axis >= 0; axis--) {
        if (!has_axis(axes, axis)) continue;
        TRY(transform_axis(out, in, axis, is_inverse, scale));
        in = out, scale = 1;
    }
    return TFT_OK;
}

tft_status cpu_fft(const view *out, const view *in, const fft_parameters *p) {
    if (in->dtype == out->dtype) return transform_axes(out, in, p->axes, p->is_inverse, p->scale);
    axis_set others = p->axes & ~(1u << p->halved_axis);
    if (kind_of(out->dtype) == KIND_COMPLEX) {
        TRY(transform_axis(out, in, p->halved_axis, false, p->scale));
        return transform_axes(out, out, others, false, 1);
    }
    if (!others) return transform_axis(out, in, p->halved_axis, true, p->scale);
    view half;
    TRY(view_allocate(&half, &in->shape, in->dtype, ROW_MAJOR));
    tft_status status = transform_axes(&half, in, others, true, p->scale);
    if (status == TFT_OK) status = transform_axis(out, &half, p->halved_axis, true, 1);
    storage_release(half.storage);
    return status;
}
