#include "program/plan.h"

/* Rows shorter than this are reduced side by side, as columns. */
enum { SHORT_ROW = 8 };

static void merge_axes(walk *out, const view *v, axis_order order) {
    out->ndims = 0;
    out->width = dtype_width(v->dtype);
    out->dims[0] = out->dims[1] = out->strides[0] = 1;
    out->strides[1] = 0;
    for (int i = v->shape.ndims - 1; i >= 0; i--) {
        tft_dim_t dim = v->shape.dims[order.axes[i]], stride = v->strides[order.axes[i]];
        int last = out->ndims - 1;
        if (dim == 1) continue;
        if (last >= 0 && stride == out->strides[last] * out->dims[last]) {
            out->dims[last] *= dim;
        } else {
            out->dims[out->ndims] = dim;
            out->strides[out->ndims++] = stride;
        }
    }
    if (out->ndims == 0) out->ndims = 1;
}

void walk_view(walk *out, const view *v, axis_order order) {
    merge_axes(out, v, order);
    out->data = view_data(v);
}

void walk_jointly(joint_walk *out, const shape *s, const view *const *views, int count,
                  axis_order order) {
    out->ndims = 0;
    out->dims[0] = out->dims[1] = 1;
    for (int v = 0; v < count; v++) out->strides[v][0] = out->strides[v][1] = 0;
    for (int i = s->ndims - 1; i >= 0; i--) {
        int axis = order.axes[i], last = out->ndims - 1;
        if (s->dims[axis] == 1) continue;
        bool continues = last >= 0;
        for (int v = 0; v < count && continues; v++)
            continues = views[v]->strides[axis] == out->strides[v][last] * out->dims[last];
        if (!continues) {
            last = out->ndims++;
            out->dims[last] = 1;
            for (int v = 0; v < count; v++) out->strides[v][last] = views[v]->strides[axis];
        }
        out->dims[last] *= s->dims[axis];
    }
    if (out->ndims == 0) out->ndims = 1;
}

reduction_plan plan_reduction(const view *guide, axis_set axes, bool positions) {
    const shape *s = &guide->shape;
    axis_order memory = view_order(guide);
    reduction_plan plan = {ROW_MAJOR, 1, 1, 1};
    int first_inner = 0; /* kept axes from this place in memory order on are inner */
    for (int i = 0; i < s->ndims; i++) {
        if (!has_axis(axes, memory.axes[i])) continue;
        plan.length *= s->dims[memory.axes[i]];
        if (s->dims[memory.axes[i]] > 1) first_inner = i + 1;
    }
    int64_t slab = plan.length;
    for (int i = first_inner; i < s->ndims; i++)
        if (!has_axis(axes, memory.axes[i])) slab *= s->dims[memory.axes[i]];
    /* A kernel call for each tiny slab would cost more than gathering across all of them. */
    if (slab < (slab == plan.length ? SHORT_ROW : 4 * SHORT_ROW)) first_inner = 0;

    int placed = 0;
    for (int i = 0; i < first_inner; i++) {
        if (has_axis(axes, memory.axes[i])) continue;
        plan.order.axes[placed++] = memory.axes[i];
        plan.outer *= s->dims[memory.axes[i]];
    }
    for (int i = 0; i < s->ndims; i++) {
        int axis = positions ? i : memory.axes[i];
        if (has_axis(axes, axis)) plan.order.axes[placed++] = (int8_t)axis;
    }
    for (int i = first_inner; i < s->ndims; i++) {
        if (has_axis(axes, memory.axes[i])) continue;
        plan.order.axes[placed++] = memory.axes[i];
        plan.inner *= s->dims[memory.axes[i]];
    }
    walk w;
    merge_axes(&w, guide, plan.order);
    plan.run = w.dims[0];
    return plan;
}
