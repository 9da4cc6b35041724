#include "ops/tap_tables.h"

#include <string.h>

#include "executor/submit.h"

enum {
    MOST_TAPS = 1 << 24, /* of an axis. More are evenly spaced as a rule, and so need no table */
    SHORT_RUN = 4,
};

bool has_tap_tables(const view *a, const grid *g) {
    if (!device_runs(view_device(a), COMMAND_RESAMPLE) || kind_of(a->dtype) != KIND_FLOAT ||
        view_size(a) == 0)
        return false;
    double places = 1;
    for (int i = 0; i < g->naxes; i++) {
        const sampling *s = &g->axes[i];
        if (s->count == 0 || s->length == 0 || s->count > MOST_TAPS / s->taps ||
            s->length > MOST_TAPS)
            return false;
        places *= (double)s->length;
    }
    return places <= INT32_MAX;
}

axis_order order_for_grid(const view *a, int naxes, int *first) {
    axis_order order = view_order(a);
    int others = a->shape.ndims - naxes, at = 0;
    while (order.axes[at] < others) at++;
    for (int i = at; i < at + naxes; i++) {
        if (order.axes[i] >= others) continue;
        *first = others;
        return ROW_MAJOR;
    }
    *first = at;
    return order;
}

typedef struct {
    int32_t *starts; /* of the present axis. The first is set already */
    int32_t *positions;
    void *weights;
    tft_dtype dtype;
} tables;

static void set_tap(const tables *t, int32_t at, tft_dim_t position, double weight) {
    t->positions[at] = (int32_t)position;
    if (t->dtype == TFT_F32)
        ((float *)t->weights)[at] = (float)weight;
    else
        ((double *)t->weights)[at] = weight;
}

/* This and the next list only the first of the repeats. */
static void list_taps(const tables *t, const sampling *s, tft_dim_t repeats) {
    tft_dim_t count = s->count / repeats;
    int32_t at = t->starts[0];
    for (tft_dim_t result = 0; result < count; t->starts[++result] = at) {
        for (tft_dim_t which = 0; which < s->taps; which++) {
            tap each = s->rule(s, result, which);
            if (!each.is_absent) set_tap(t, at++, each.position, each.weight);
        }
    }
}

/* For each position of the input, the results that read it: a counting sort. While it is filled,
 * a position's next free entry is kept in the start that follows its own. */
static void list_readers(const tables *t, const sampling *s, tft_dim_t repeats) {
    tft_dim_t count = s->count / repeats, length = s->length / repeats;
    int32_t *next = t->starts + 1;
    memset(next, 0, (size_t)length * sizeof *next);
    for (tft_dim_t result = 0; result < count; result++) {
        for (tft_dim_t which = 0; which < s->taps; which++) {
            tap each = s->rule(s, result, which);
            next[each.position] += !each.is_absent;
        }
    }
    for (int32_t position = 0, at = t->starts[0]; position < length; position++) {
        int32_t readers = next[position];
        next[position] = at;
        at += readers;
    }
    for (tft_dim_t result = 0; result < count; result++) {
        for (tft_dim_t which = 0; which < s->taps; which++) {
            tap each = s->rule(s, result, which);
            double weight = s->weighting == OVER_WEIGHT ? 1 / each.weight : each.weight;
            if (!each.is_absent) set_tap(t, next[each.position]++, result, weight);
        }
    }
}

static tap_combination combination_for(const sampling *s, grid_result wanted) {
    if (wanted == GIVE_MAXIMA) return TAPS_MAX;
    if (wanted == GIVE_PLACES) return TAPS_ARGMAX;
    if (s->weighting == UNWEIGHTED) return TAPS_SUM;
    return s->weighting == OVER_WEIGHT && wanted == GIVE_SUMS ? TAPS_MEAN : TAPS_WEIGHTED;
}

tft_status by_tap_tables(tft_array *out, tft_array a, const grid *g, grid_result wanted,
                         double filler) {
    int first, others = a->shape.ndims - g->naxes;
    axis_order order = order_for_grid(a, g->naxes, &first);
    resample_parameters p = {g->naxes, 1, .filler = filler};
    shape dims = a->shape, starts_shape = {1, {1}}, taps_shape = {1, {0}};
    bool is_backward = wanted == GIVE_GRADIENTS;
    for (int i = 0; i < first; i++) p.outer *= dims.dims[order.axes[i]];
    /* Runs that are too short for a vector lie side by side in the repeats of the fastest axis. */
    int64_t run = 1, repeats[MAX_SAMPLED_AXES];
    for (int i = first + g->naxes; i < dims.ndims; i++) run *= dims.dims[order.axes[i]];
    for (int i = 0; i < g->naxes; i++) {
        int axis = order.axes[first + i];
        const sampling *s = &g->axes[axis - others];
        p.axes[i].combination = combination_for(s, wanted);
        bool is_cut = i == g->naxes - 1 && run <= SHORT_RUN && wanted != GIVE_PLACES;
        repeats[i] = is_cut ? max64(s->repeats, 1) : 1;
        dims.dims[axis] = is_backward ? s->length : s->count;
        p.axes[i].repeats = i > 0 ? repeats[i] : 1;
        p.outer *= i > 0 ? 1 : repeats[i];
        p.axes[i].length = a->shape.dims[axis] / repeats[i];
        p.axes[i].count = dims.dims[axis] / repeats[i];
        p.axes[i].place_step = 1;
        while (++axis < dims.ndims) p.axes[i].place_step *= a->shape.dims[axis];
        starts_shape.dims[0] += p.axes[i].count;
        taps_shape.dims[0] += s->count / repeats[i] * s->taps;
    }
    recipe r = {0};
    tft_dtype working = dtype_working(a->dtype), dtype = wanted == GIVE_PLACES ? TFT_I64 : a->dtype;
    tft_array result = STEP(&r, empty_beside, a, &dims, dtype_working(dtype), order);
    tft_array x = STEP(&r, acquired_as, a, working, order);
    tft_array starts = STEP(&r, empty_beside, a, &starts_shape, TFT_I32, ROW_MAJOR);
    tft_array positions = STEP(&r, empty_beside, a, &taps_shape, TFT_I32, ROW_MAJOR);
    tft_array weights = STEP(&r, empty_beside, a, &taps_shape, working, ROW_MAJOR);
    if (!weights) return recipe_end(out, &r, NULL);
    tables t = {(int32_t *)view_data(starts), (int32_t *)view_data(positions), view_data(weights),
                working};
    t.starts[0] = 0;
    for (int i = 0; i < g->naxes; t.starts += p.axes[i++].count)
        (is_backward ? list_readers : list_taps)(&t, &g->axes[order.axes[first + i] - others],
                                                 repeats[i]);
    /* Absent taps leave room at the end, which a saved graph would otherwise give away. */
    for (int32_t unused = t.starts[0]; unused < taps_shape.dims[0]; unused++)
        set_tap(&t, unused, 0, 0);
    ACT(&r, submit(&(command){COMMAND_RESAMPLE, view_device(a), VIEWS(result),
                              VIEWS(x, starts, positions, weights), &p}));
    result = STEP(&r, laid_out_like, result, a, dtype);
    return recipe_end(out, &r, result);
}
