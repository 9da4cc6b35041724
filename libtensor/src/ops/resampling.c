#include "ops/resampling.h"

#include <inttypes.h>

#include "ops/copy.h"
#include "ops/tap_tables.h"

tft_status check_sampled(tft_dim_t value, tft_dim_t least, const char *name) {
    if (value >= least && value <= MAX_SAMPLED_LENGTH) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "the %s is %" PRId64 ", but must be from %" PRId64 " to 2**31 - 1",
                name, value, least);
}

tft_status check_window(const tft_window *w) {
    TRY(check_sampled(w->size, 1, "kernel size"));
    TRY(check_sampled(w->stride, 1, "stride"));
    TRY(check_sampled(w->padding, 0, "padding"));
    return check_sampled(w->dilation, 1, "dilation");
}

static tft_status check_rank(const view *a, int naxes) {
    if (a->shape.ndims == naxes + 1 || a->shape.ndims == naxes + 2) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "needs rank %d or %d, not shape %s", naxes + 1, naxes + 2,
                SHAPE_TEXT(&a->shape));
}

tft_status grid_begin(grid *g, const tft_array *out, const view *a, int naxes,
                      const tft_dim_t *dims) {
    REQUIRE(out);
    REQUIRE(a);
    if (naxes < 1 || naxes > MAX_SAMPLED_AXES)
        return FAIL(TFT_ERR_ARGUMENT, "works on 1 to %d axes, not %d", MAX_SAMPLED_AXES, naxes);
    if (kind_of(a->dtype) != KIND_FLOAT)
        return FAIL(TFT_ERR_TYPE, "needs real floats, not %s", dtype_name(a->dtype));
    if (!dims) TRY(check_rank(a, naxes));
    int first = a->shape.ndims - naxes;
    *g = (grid){.naxes = naxes};
    for (int i = 0; i < naxes; i++) {
        g->axes[i].length = dims ? dims[i] : a->shape.dims[first + i];
        TRY(check_sampled(g->axes[i].length, 1, "length of an axis"));
    }
    return TFT_OK;
}

tft_status grid_resize(grid *g, const tft_dim_t *dims) {
    REQUIRE(dims);
    for (int i = 0; i < g->naxes; i++)
        TRY(check_sampled(g->axes[i].count = dims[i], 0, "output size"));
    return TFT_OK;
}

tft_status grid_begin_backward(grid *g, const tft_array *out, const view *gradient, int naxes,
                               const tft_dim_t *input_dims) {
    REQUIRE(input_dims);
    TRY(grid_begin(g, out, gradient, naxes, input_dims));
    TRY(check_rank(gradient, naxes));
    return grid_resize(g, gradient->shape.dims + gradient->shape.ndims - naxes);
}

/* ---- Rules ---- */

static tap in_window(const sampling *s, tft_dim_t result, tft_dim_t which) {
    const tft_window *w = &s->window;
    tft_dim_t start = result * w->stride - w->padding;
    if (start >= 0 && start + (w->size - 1) * w->dilation < s->length) /* with no divisions */
        return (tap){start + which * w->dilation, false,
                     (double)(s->divisor ? s->divisor : w->size)};
    tft_dim_t first = start < 0 ? (w->dilation - 1 - start) / w->dilation : 0;
    tft_dim_t last = min64((s->length - 1 - start) / w->dilation, w->size - 1);
    tft_dim_t wanted = start + which * w->dilation;
    tft_dim_t nearest = start + max64(min64(which, last), first) * w->dilation;
    tft_dim_t counted =
        s->count_padding ? min64(w->size, s->length + w->padding - start) : last - first + 1;
    return (tap){max64(min64(nearest, s->length - 1), 0), wanted < 0 || wanted >= s->length,
                 (double)(s->divisor ? s->divisor : counted)};
}

tft_status grid_of_windows(grid *g, const tft_window *windows, bool ceil_mode) {
    REQUIRE(windows);
    for (int i = 0; i < g->naxes; i++) {
        sampling *s = &g->axes[i];
        tft_window w = s->window = windows[i];
        TRY(check_window(&w));
        tft_dim_t span = (w.size - 1) * w.dilation + 1, padded = s->length + 2 * w.padding;
        tft_dim_t room = padded - span + (ceil_mode ? w.stride - 1 : 0);
        if (room < 0)
            return FAIL(TFT_ERR_SHAPE,
                        "a window of %" PRId64 " does not fit a padded axis of %" PRId64, span,
                        padded);
        s->count = room / w.stride + 1;
        if (ceil_mode && (s->count - 1) * w.stride >= s->length + w.padding) s->count--;
        s->taps = w.size;
        s->rule = in_window;
        bool tiles = w.stride == span && w.padding == 0 && s->count * span == s->length;
        s->repeats = tiles ? s->count : 1;
    }
    return TFT_OK;
}

static tap in_part(const sampling *s, tft_dim_t result, tft_dim_t which) {
    tft_dim_t start = result * s->length / s->count;
    tft_dim_t end = ((result + 1) * s->length + s->count - 1) / s->count;
    return (tap){min64(start + which, end - 1), start + which >= end, (double)(end - start)};
}

void sample_evenly(sampling *s) {
    s->rule = in_part;
    s->weighting = OVER_WEIGHT;
    s->taps = 1;
    s->repeats = s->count > 0 && s->length % s->count == 0 ? s->count : 1;
    /* The sizes of the parts repeat once one starts on a whole position again. */
    for (tft_dim_t i = 0; i < s->count && (i == 0 || i * s->length % s->count != 0); i++)
        s->taps = max64(s->taps, (tft_dim_t)in_part(s, i, 0).weight);
}

/* ---- Tables ---- */

typedef enum { POSITIONS, PRESENCE, WEIGHTS } column;

static tft_status table_on_host(tft_array *out, const sampling *s, column wanted, shape dims) {
    static const tft_dtype dtype_of[] = {TFT_I64, TFT_BOOL, TFT_F64};
    view table;
    TRY(shape_check(&dims));
    TRY(view_allocate(&table, &dims, dtype_of[wanted], ROW_MAJOR));
    void *data = view_data(&table);
    for (int64_t i = 0, size = shape_size(&dims); i < size; i++) {
        tap t = s->rule(s, i % s->count, i / s->count);
        if (wanted == POSITIONS) ((int64_t *)data)[i] = t.position;
        if (wanted == PRESENCE) ((uint8_t *)data)[i] = !t.is_absent;
        if (wanted == WEIGHTS) ((double *)data)[i] = t.weight;
    }
    return handle_publish(out, &table);
}

static tft_status beside(tft_array *out, const view *table, const view *a) {
    view moved;
    TRY(view_on(&moved, table, view_device(a)));
    return handle_publish(out, &moved);
}

/* On a's device, with the leading dims (taps, count), or for rank 1 (count), then `ones` of 1. */
static tft_array table(recipe *r, const view *a, const sampling *s, column wanted, int rank,
                       int ones) {
    shape dims = {rank + ones, {s->taps}};
    dims.dims[rank - 1] = s->count;
    for (int i = 0; i < ones; i++) dims.dims[rank + i] = 1;
    tft_array made = STEP(r, table_on_host, s, wanted, dims);
    if (wanted == WEIGHTS) made = STEP(r, as_dtype, made, a->dtype);
    return STEP(r, beside, made, a);
}

/* What the taps have in common. If they are evenly spaced, a view reaches them with no copy. */
typedef struct {
    bool has_absent, is_even;
    tft_dim_t start, step, gap;
} pattern;

static tft_status find_pattern(pattern *p, const sampling *s) {
    *p = (pattern){.is_even = s->count > 0};
    TRY(check_sampled(s->count, 0, "length of the result"));
    TRY(check_sampled(s->count * s->taps, 0, "size of all the windows of an axis"));
    if (s->count == 0) return TFT_OK;
    p->start = s->rule(s, 0, 0).position;
    p->step = s->rule(s, s->count > 1, 0).position - p->start;
    p->gap = s->rule(s, 0, s->taps > 1).position - p->start;
    for (tft_dim_t which = 0; which < s->taps; which++) {
        for (tft_dim_t i = 0; i < s->count; i++) {
            tap t = s->rule(s, i, which);
            p->has_absent |= t.is_absent;
            p->is_even &= t.position == p->start + i * p->step + which * p->gap;
        }
    }
    return TFT_OK;
}

static view evenly_spaced(const view *a, int axis, const sampling *s, const pattern *p) {
    view v = view_narrowed(a, axis, p->start, 1);
    view_insert_axis(&v, axis);
    v.shape.dims[axis] = s->taps;
    v.shape.dims[axis + 1] = s->count;
    v.strides[axis] = p->gap * a->strides[axis];
    v.strides[axis + 1] = p->step * a->strides[axis];
    return v;
}

static tft_array without_absent(recipe *r, tft_array taps, const view *a, const sampling *s,
                                int later_axes) {
    tft_array present = table(r, a, s, PRESENCE, 2, later_axes);
    return STEP(r, tft_apply, TFT_OP_WHERE, 3,
                (tft_operand[]){{.array = present}, {.array = taps}, {.scalar = tft_int(0)}});
}

/* ---- Gathering and scattering ---- */

tft_status take_taps(tft_array *out, tft_array a, int axis, const sampling *s) {
    recipe r = {0};
    tft_array positions = table(&r, a, s, POSITIONS, 1, 0);
    tft_array taken = STEP(&r, tft_take, a, positions, axis);
    return recipe_end(out, &r, taken);
}

tft_status add_back_taps(tft_array sums, tft_array taken, int axis, const sampling *s) {
    recipe r = {0};
    tft_array positions = table(&r, taken, s, POSITIONS, 1, 0);
    ACT(&r, tft_index_add(sums, positions, taken, axis, tft_int(1)));
    return recipe_end(NULL, &r, NULL);
}

tft_status gather_taps(tft_array *out, tft_array a, int axis, const sampling *s, bool zero_absent) {
    pattern p;
    TRY(find_pattern(&p, s));
    recipe r = {0};
    tft_array taps;
    if (p.is_even) {
        view v = evenly_spaced(a, axis, s, &p);
        TRY(shape_check(&v.shape));
        taps = STEP(&r, handle_share, &v);
    } else {
        tft_array positions = table(&r, a, s, POSITIONS, 2, 0);
        taps = STEP(&r, tft_take, a, positions, axis);
    }
    if (zero_absent && p.has_absent)
        taps = without_absent(&r, taps, a, s, a->shape.ndims - 1 - axis);
    return recipe_end(out, &r, taps);
}

tft_status gather_grid(tft_array *out, tft_array a, const grid *g, bool zero_absent) {
    recipe r = {0};
    int first = a->shape.ndims - g->naxes;
    for (int i = 0; i < g->naxes; i++)
        a = STEP(&r, gather_taps, a, first + 2 * i, &g->axes[i], zero_absent);
    return recipe_end(out, &r, a);
}

tft_status scatter_taps(tft_array *out, tft_array taps, int axis, const sampling *s) {
    pattern p;
    TRY(find_pattern(&p, s));
    recipe r = {0};
    view whole = *taps;
    view_drop_axes(&whole, 1u << axis);
    shape dims = whole.shape;
    dims.dims[axis] = s->length;
    tft_array sums = STEP(&r, full_beside, &whole, &dims, tft_int(0));
    if (p.has_absent) taps = without_absent(&r, taps, &whole, s, dims.ndims - 1 - axis);
    bool are_distinct = p.is_even && (s->taps == 1 || p.gap > 0) &&
                        (s->count == 1 || p.step > (s->taps - 1) * p.gap);
    if (are_distinct && r.status == TFT_OK) {
        view target = evenly_spaced(sums, axis, s, &p);
        ACT(&r, assign(&target, taps));
    } else {
        tft_indexer key[TFT_MAX_RANK];
        tft_array arrays[TFT_MAX_RANK] = {0};
        for (int i = 0; i <= axis; i++) key[i] = (tft_indexer){TFT_INDEX_SLICE, 0, INT64_MAX, 1};
        arrays[axis] = table(&r, &whole, s, POSITIONS, 2, 0);
        ACT(&r, tft_scatter_add(sums, axis + 1, key, arrays, taps));
    }
    return recipe_end(out, &r, sums);
}

/* ---- Weighted sums ---- */

static tft_array weighted(recipe *r, tft_array values, const view *a, int axis, const sampling *s,
                          weighting stage) {
    if (s->weighting != stage) return values;
    int later_axes = a->shape.ndims - 1 - axis;
    tft_array weights = table(r, a, s, WEIGHTS, stage == TIMES_WEIGHTS ? 2 : 1, later_axes);
    if (stage == TIMES_WEIGHTS) return STEP(r, tft_mul, values, weights);
    return STEP(r, tft_div, values, weights);
}

static tft_status resample_axis(tft_array *out, tft_array a, int axis, const sampling *s) {
    if (s->weighting == UNWEIGHTED) return take_taps(out, a, axis, s);
    recipe r = {0};
    tft_array x = STEP(&r, gather_taps, a, axis, s, true);
    x = weighted(&r, x, a, axis, s, TIMES_WEIGHTS);
    x = STEP(&r, tft_sum, x, 1, &axis, false);
    x = weighted(&r, x, a, axis, s, OVER_WEIGHT);
    return recipe_end(out, &r, x);
}

static tft_status spread_axis(tft_array *out, tft_array gradient, int axis, const sampling *s) {
    recipe r = {0};
    tft_array x = weighted(&r, gradient, gradient, axis, s, OVER_WEIGHT);
    x = STEP(&r, tft_unsqueeze, x, axis);
    x = weighted(&r, x, gradient, axis, s, TIMES_WEIGHTS);
    x = STEP(&r, scatter_taps, x, axis, s);
    return recipe_end(out, &r, x);
}

static tft_status each_axis(tft_array *out, tft_array a, const grid *g,
                            tft_status (*pass)(tft_array *, tft_array, int, const sampling *)) {
    recipe r = {0};
    tft_array x = STEP(&r, as_dtype, a, dtype_working(a->dtype));
    for (int i = 0; i < g->naxes; i++)
        x = STEP(&r, pass, x, a->shape.ndims - g->naxes + i, &g->axes[i]);
    x = STEP(&r, laid_out_like, x, a, a->dtype);
    return recipe_end(out, &r, x);
}

tft_status resample(tft_array *out, tft_array a, const grid *g) {
    if (has_tap_tables(a, g)) return by_tap_tables(out, a, g, GIVE_SUMS, 0);
    return each_axis(out, a, g, resample_axis);
}

tft_status resample_backward(tft_array *out, tft_array gradient, const grid *g) {
    for (int i = 0, axis = gradient->shape.ndims - g->naxes; i < g->naxes; i++, axis++)
        if (gradient->shape.dims[axis] != g->axes[i].count)
            return FAIL(TFT_ERR_SHAPE,
                        "axis %d of the gradient has %" PRId64 " positions, not %" PRId64, axis,
                        gradient->shape.dims[axis], g->axes[i].count);
    if (has_tap_tables(gradient, g)) return by_tap_tables(out, gradient, g, GIVE_GRADIENTS, 0);
    return each_axis(out, gradient, g, spread_axis);
}
