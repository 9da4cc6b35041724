/* Convolutions are quickest with channels innermost. This turns the temporaries around them that
 * way, as far as every node that touches one can follow. */
#include <stdlib.h>

#include "graph/usage.h"
#include "runtime/status.h"

enum { LEAST_CHANNELS = 8 };

/* A buffer that holds samples of channels of planes, in that order. */
typedef struct {
    int64_t channels, plane; /* 0 unless it is a candidate */
    int width;
    bool is_stuck;
} image;

typedef struct {
    graph *graph;
    image *images; /* by buffer */
    bool has_changed;
} chooser;

/* The same elements, once channels are innermost; false if no strides can say that. */
static bool turn(view *v, const image *m) {
    int64_t sample = m->channels * m->plane, start = v->offset / m->width;
    int64_t position = start % m->plane, channel = start % sample / m->plane;
    if (dtype_width(v->dtype) != m->width) return false;
    v->offset = (start / sample * sample + position * m->channels + channel) * m->width;
    for (int axis = 0; axis < v->shape.ndims; axis++) {
        int64_t stride = v->strides[axis], moves = v->shape.dims[axis] - 1;
        if (stride >= 0 && stride < m->plane) {
            position += stride * moves;
            v->strides[axis] = stride * m->channels;
        } else if (stride > 0 && stride < sample && stride % m->plane == 0) {
            channel += stride / m->plane * moves;
            v->strides[axis] = stride / m->plane;
        } else if (stride % sample != 0 && moves > 0) {
            return false;
        }
    }
    return position < m->plane && channel < m->channels;
}

static void propose(chooser *c, operand o, int64_t channels, int64_t plane) {
    image *m = &c->images[o.buffer];
    if (m->channels || channels < LEAST_CHANNELS || plane < 2) return;
    const buffer *b = &c->graph->buffers.at[o.buffer];
    int width = dtype_width(c->graph->layouts.at[o.layout].dtype);
    bool is_whole = b->low == 0 && b->high % (channels * plane * width) == 0;
    *m = (image){channels, plane, width, b->role != BUFFER_TEMPORARY || !is_whole};
    c->has_changed = true;
}

/* For a view of shape (N, C, ...) that is its buffer, or a range of the channels of that. */
static void propose_by_shape(chooser *c, operand o) {
    const view *v = &c->graph->layouts.at[o.layout];
    if (v->shape.ndims < 3 || view_size(v) == 0) return;
    int64_t plane = view_size(v) / v->shape.dims[0] / v->shape.dims[1];
    int64_t elements = c->graph->buffers.at[o.buffer].high / dtype_width(v->dtype);
    if (v->strides[1] == plane) propose(c, o, elements / v->shape.dims[0] / plane, plane);
}

static bool has_channels_second(const chooser *c, operand o) {
    const view *v = &c->graph->layouts.at[o.layout];
    return v->shape.ndims > 1 && v->strides[1] == c->images[o.buffer].plane;
}

/* For a map's result that lies as its input does, whatever the order of their axes. */
static void propose_like(chooser *c, operand result, operand input) {
    const graph *g = c->graph;
    const image *m = &c->images[input.buffer];
    if (g->buffers.at[result.buffer].high == g->buffers.at[input.buffer].high &&
        view_same_strides(&g->layouts.at[result.layout], &g->layouts.at[input.layout]))
        propose(c, result, m->channels, m->plane);
}

static void get_stuck(chooser *c, int32_t id) {
    image *m = &c->images[id];
    c->has_changed |= m->channels && !m->is_stuck;
    m->is_stuck = m->channels;
}

static bool is_turned(const chooser *c, operand o) {
    return o.buffer != NONE && c->images[o.buffer].channels && !c->images[o.buffer].is_stuck;
}

/* ---- Kinds whose parameters say how their images lie. Those turn together, or not at all. ---- */

typedef struct {
    int count, operands[3];
    int64_t samples, channels;
} tie;

static tie tie_of(const graph *g, node *n) {
    int x = n->output_count;
    bool is_planar = false;
    tie t = {2, {0, x}};
    int64_t outer = 0;
    if (n->kind == COMMAND_NORM || n->kind == COMMAND_NORM_VJP) {
        const channel_parameters *p = n->parameters;
        is_planar = !p->is_channels_last;
        outer = p->samples * p->channels;
        if (n->kind == COMMAND_NORM_VJP) t.operands[t.count++] = x + 2;
    } else if (n->kind == COMMAND_RESAMPLE) {
        is_planar = true;
        outer = ((const resample_parameters *)n->parameters)->outer;
    } else if (n->kind == COMMAND_UNPOOL) {
        is_planar = ((const unpool_parameters *)n->parameters)->inner == 1;
        outer = ((const unpool_parameters *)n->parameters)->outer;
        t.operands[t.count++] = x + 1;
    }
    const view *v = is_planar ? &g->layouts.at[n->operands[x].layout] : NULL;
    if (!v || v->shape.ndims < 3 || outer % (v->shape.dims[0] * v->shape.dims[1]) != 0)
        return (tie){0};
    t.samples = v->shape.dims[0];
    t.channels = v->shape.dims[1];
    for (int i = 0; i < t.count; i++) {
        const view *each = &g->layouts.at[n->operands[t.operands[i]].layout];
        if (each->shape.ndims < 3 || each->shape.dims[1] != t.channels ||
            each->shape.dims[0] != t.samples || !view_is_dense(each, ROW_MAJOR))
            return (tie){0};
    }
    return t;
}

/* With planes of one element, both layouts are the same. */
static int64_t plane_of(const graph *g, operand o, const tie *t) {
    return view_size(&g->layouts.at[o.layout]) / t->samples / t->channels;
}

static bool is_any_turned(const chooser *c, const node *n, const tie *t) {
    for (int i = 0; i < t->count; i++)
        if (is_turned(c, n->operands[t->operands[i]])) return true;
    return false;
}

static void follow_tie(chooser *c, node *n, const tie *t) {
    bool agree = true;
    if (!is_any_turned(c, n, t)) return;
    for (int i = 0; i < t->count; i++) {
        operand o = n->operands[t->operands[i]];
        int64_t plane = plane_of(c->graph, o, t);
        const image *m = &c->images[o.buffer];
        propose(c, o, t->channels, plane);
        agree &= plane == 1 ? !m->channels
                            : is_turned(c, o) && m->channels == t->channels && m->plane == plane &&
                                  o.offset % (t->channels * plane * m->width) == 0;
    }
    for (int i = 0; !agree && i < t->count; i++) get_stuck(c, n->operands[t->operands[i]].buffer);
}

static void turn_parameters(node *n, const tie *t) {
    if (n->kind == COMMAND_RESAMPLE) {
        ((resample_parameters *)n->parameters)->outer /= t->channels;
    } else if (n->kind == COMMAND_UNPOOL) {
        ((unpool_parameters *)n->parameters)->outer /= t->channels;
        ((unpool_parameters *)n->parameters)->inner = t->channels;
    } else {
        ((channel_parameters *)n->parameters)->is_channels_last = true;
    }
}

/* ---- Choosing ---- */

static bool can_follow(const node *n, int k, const tie *t) {
    for (int i = 0; i < t->count; i++)
        if (t->operands[i] == k) return true;
    if (has_epilogue(n->kind, n->length)) return false;
    if (n->kind == COMMAND_CONV) return k <= 1;
    if (n->kind == COMMAND_CONV_WEIGHT) return k >= 1;
    return n->kind == COMMAND_MAP || k >= n->output_count + n->input_count;
}

static void examine(chooser *c, node *n) {
    const graph *g = c->graph;
    if (n->kind == COMMAND_CONV) propose_by_shape(c, n->operands[0]);
    for (int i = 0; n->kind == COMMAND_MAP && i < n->load_count; i++) {
        if (!is_turned(c, node_loads(n)[i])) continue;
        for (int k = 0; k < n->output_count; k++) {
            propose_like(c, n->operands[k], node_loads(n)[i]);
            if (has_channels_second(c, node_loads(n)[i])) propose_by_shape(c, n->operands[k]);
        }
    }
    tie t = tie_of(g, n);
    follow_tie(c, n, &t);
    for (int k = 0; k < operand_count(n); k++) {
        if (!is_turned(c, n->operands[k])) continue;
        view v = operand_view(g, n->operands[k]);
        if (!can_follow(n, k, &t) || !turn(&v, &c->images[buffer_of(&v)]))
            get_stuck(c, buffer_of(&v));
    }
}

/* A reduction follows its input's new layout, unless that would reorder its results. */
static void replan_reduction(reduce_parameters *p, const view *guide) {
    const tft_dim_t *dims = guide->shape.dims;
    axis_set axes = 0;
    int64_t passed = 1;
    for (int i = 0; i < guide->shape.ndims; passed *= dims[p->plan.order.axes[i++]])
        if (passed >= p->plan.outer && passed < p->plan.outer * p->plan.length)
            axes |= 1u << p->plan.order.axes[i];
    reduction_plan plan =
        plan_reduction(guide, axes, p->kind == REDUCE_ARGMAX || p->kind == REDUCE_ARGMIN);
    for (int i = 0, j = 0; i < guide->shape.ndims; i++) {
        int axis = plan.order.axes[i];
        if (has_axis(axes, axis) || dims[axis] == 1) continue;
        while (has_axis(axes, p->plan.order.axes[j]) || dims[p->plan.order.axes[j]] == 1) j++;
        if (p->plan.order.axes[j++] != axis) return;
    }
    p->plan = plan;
}

static tft_status rewrite(chooser *c, node *n) {
    tie t = tie_of(c->graph, n);
    if (is_any_turned(c, n, &t)) turn_parameters(n, &t);
    for (int k = 0; k < operand_count(n); k++) {
        if (!is_turned(c, n->operands[k])) continue;
        view v = operand_view(c->graph, n->operands[k]);
        turn(&v, &c->images[buffer_of(&v)]);
        if (n->kind == COMMAND_REDUCE) replan_reduction(n->parameters, &v);
        TRY(graph_operand(&n->operands[k], c->graph, &v));
    }
    return TFT_OK;
}

tft_status choose_layouts(usage *u) {
    graph *g = u->graph;
    chooser c = {g, .has_changed = true};
    TRY(allocate_zeros(&c.images, g->buffers.count, sizeof *c.images));
    while (c.has_changed) {
        c.has_changed = false;
        for (int32_t i = 0; i < g->nodes.count; i++) {
            node *n = g->nodes.at[i];
            if (!n->device) examine(&c, n);
            for (int k = 0; n->device && k < operand_count(n); k++)
                if (n->operands[k].buffer != NONE) get_stuck(&c, n->operands[k].buffer);
        }
    }
    tft_status status = TFT_OK;
    for (int32_t i = 0; i < g->nodes.count && status == TFT_OK; i++)
        status = rewrite(&c, g->nodes.at[i]);
    free(c.images);
    return status;
}
