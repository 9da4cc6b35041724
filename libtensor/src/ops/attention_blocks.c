#include "ops/attention_blocks.h"

#include <math.h>

#include "ops/copy.h"
#include "ops/temporaries.h"

/* The operands in the working dtype, and with a head of keys and values for each of queries. */
typedef struct {
    const attention_call *call;
    tft_array query, key, value;
    tft_dtype dtype;
    tft_device device;
    int rows_axis;
} operands;

/* Some queries, and the keys that any of them sees. */
typedef struct {
    int64_t first, rows, keys;
    view query, key, value;
    tft_array scores, logsumexp, probabilities;
    tft_array kept; /* what dropout multiplies by, or NULL */
} block;

static tft_array widened(temporaries *t, const operands *o, const view *v) {
    tft_array a = (tft_array)v;
    if (v->dtype != o->dtype) a = MAKE(t, tft_cast, a, o->dtype);
    if (o->rows_axis == 0) return a;
    int axis = o->rows_axis - 1;
    tft_dim_t heads = o->call->query.shape.dims[axis], own = v->shape.dims[axis];
    if (own == heads) return a;
    tft_array group = MAKE(t, tft_full, 0, NULL, tft_int(heads / own), TFT_I64, o->device);
    return MAKE(t, tft_repeat, a, group, axis);
}

static operands prepare(temporaries *t, const attention_call *call) {
    operands o = {.call = call,
                  .dtype = dtype_working(call->query.dtype),
                  .device = device_id(view_device(&call->query)),
                  .rows_axis = call->query.shape.ndims - 2};
    o.query = widened(t, &o, &call->query);
    o.key = widened(t, &o, &call->key);
    o.value = widened(t, &o, &call->value);
    return o;
}

static view rows_of(const view *v, int64_t first, int64_t count) {
    return view_narrowed(v, v->shape.ndims - 2, first, count);
}

static tft_array times_transposed(temporaries *t, tft_array a, tft_array b) {
    tft_array turned = MAKE(t, tft_swap_axes, b, -1, -2);
    return MAKE(t, tft_matmul, a, turned);
}

static tft_array scores_of(temporaries *t, const operands *o, block *b) {
    const attention_call *call = o->call;
    tft_array scores = times_transposed(t, &b->query, &b->key);
    scores = MAKE(t, tft_mul_scalar, scores, tft_float(call->options.scale));
    if (call->has_mask) {
        view rows = rows_of(&call->mask, b->first, b->rows);
        view seen = view_narrowed(&rows, o->rows_axis + 1, 0, b->keys);
        view distinct = view_size(&seen) > 0 ? view_without_repeats(&seen) : seen;
        tft_array addend = MAKE(t, tft_cast, &distinct, o->dtype);
        if (seen.dtype == TFT_BOOL) addend = MAKE(t, tft_log, addend);
        scores = MAKE(t, tft_add, scores, addend);
    }
    if (!call->options.is_causal) return scores;
    tft_dim_t dims[] = {b->rows, b->keys};
    tft_array all = MAKE(t, tft_ones, 2, dims, TFT_BOOL, o->device);
    tft_array earlier = MAKE(t, tft_tril, all, b->first);
    tft_array lowest = MAKE(t, tft_full, 0, NULL, tft_float(-INFINITY), o->dtype, o->device);
    return MAKE(t, tft_where, earlier, scores, lowest);
}

static tft_array dropout_of(temporaries *t, const operands *o, const block *b) {
    double p = o->call->options.dropout_p;
    uint64_t seed = o->call->options.seed + (uint64_t)(b->first / TFT_ATTENTION_BLOCK);
    shape s = b->query.shape;
    s.dims[o->rows_axis + 1] = o->key->shape.dims[o->rows_axis];
    tft_array draws = MAKE(t, tft_rand, s.ndims, s.dims, &seed, TFT_F32, o->device);
    if (!draws) return NULL;
    view seen = view_narrowed(draws, o->rows_axis + 1, 0, b->keys);
    tft_array flags = MAKE(t, tft_ge_scalar, &seen, tft_float(p));
    tft_array ones = MAKE(t, tft_cast, flags, o->dtype);
    return MAKE(t, tft_mul_scalar, ones, tft_float(p < 1 ? 1 / (1 - p) : 0));
}

static block weigh_block(temporaries *t, const operands *o, int64_t first) {
    block b = {.first = first, .keys = o->key->shape.dims[o->rows_axis]};
    b.rows = min64(TFT_ATTENTION_BLOCK, o->query->shape.dims[o->rows_axis] - first);
    if (o->call->options.is_causal) b.keys = min64(b.keys, first + b.rows);
    b.query = rows_of(o->query, first, b.rows);
    b.key = rows_of(o->key, 0, b.keys);
    b.value = rows_of(o->value, 0, b.keys);
    b.scores = scores_of(t, o, &b);
    b.logsumexp = MAKE(t, tft_logsumexp, b.scores, 1, axes_from_last, true);
    tft_array sees_nothing = MAKE(t, tft_eq_scalar, b.logsumexp, tft_float(-INFINITY));
    tft_array zero = MAKE(t, tft_zeros, 0, NULL, o->dtype, o->device);
    tft_array shares = MAKE(t, tft_softmax, b.scores, -1);
    b.probabilities = MAKE(t, tft_where, sees_nothing, zero, shares);
    if (o->call->options.dropout_p > 0) b.kept = dropout_of(t, o, &b);
    return b;
}

static tft_array after_dropout(temporaries *t, const block *b, tft_array a) {
    return b->kept ? MAKE(t, tft_mul, a, b->kept) : a;
}

static void store_rows(temporaries *t, const view *target, const block *b, tft_array source) {
    view rows = rows_of(target, b->first, b->rows);
    THEN(t, assign(&rows, source));
}

static tft_status attend_block(const view *result, const view *logsumexp, const operands *o,
                               int64_t first) {
    temporaries t = {0};
    block b = weigh_block(&t, o, first);
    tft_array weights = after_dropout(&t, &b, b.probabilities);
    tft_array values = MAKE(&t, tft_matmul, weights, &b.value);
    store_rows(&t, result, &b, values);
    store_rows(&t, logsumexp, &b, b.logsumexp);
    return temporaries_release(&t);
}

tft_status attention_by_blocks(const view *result, const view *logsumexp,
                               const attention_call *call) {
    temporaries t = {0};
    operands o = prepare(&t, call);
    int64_t queries = view_size(logsumexp) > 0 ? call->query.shape.dims[o.rows_axis] : 0;
    for (int64_t first = 0; t.status == TFT_OK && first < queries; first += TFT_ATTENTION_BLOCK)
        t.status = attend_block(result, logsumexp, &o, first);
    return temporaries_release(&t);
}

/* The block's keys of `target` += a.T @ right */
static tft_status add_to_keys(const view *target, const block *b, tft_array a, tft_array right) {
    temporaries t = {0};
    view rows = rows_of(target, 0, b->keys);
    tft_array turned = MAKE(&t, tft_swap_axes, a, -1, -2);
    tft_array share = MAKE(&t, tft_matmul, turned, right);
    tft_array total = MAKE(&t, tft_add, &rows, share);
    THEN(&t, assign(&rows, total));
    return temporaries_release(&t);
}

static tft_status differentiate_block(tft_array gradients[3], const operands *o,
                                      const view *gradient, const view *inner_products,
                                      int64_t first) {
    temporaries t = {0};
    block b = weigh_block(&t, o, first);
    view g = rows_of(gradient, first, b.rows), inner = rows_of(inner_products, first, b.rows);
    tft_array slopes = after_dropout(&t, &b, times_transposed(&t, &g, &b.value));
    slopes = MAKE(&t, tft_sub, slopes, &inner);
    slopes = MAKE(&t, tft_mul, slopes, b.probabilities);
    slopes = MAKE(&t, tft_mul_scalar, slopes, tft_float(o->call->options.scale));
    tft_array by_query = MAKE(&t, tft_matmul, slopes, &b.key);
    tft_array weights = after_dropout(&t, &b, b.probabilities);
    store_rows(&t, gradients[0], &b, by_query);
    THEN(&t, add_to_keys(gradients[1], &b, slopes, &b.query));
    THEN(&t, add_to_keys(gradients[2], &b, weights, &g));
    return temporaries_release(&t);
}

tft_status attention_vjp_by_blocks(tft_array gradients[3], const attention_call *call,
                                   const view *gradient, const view *inner_products) {
    temporaries t = {0};
    operands o = prepare(&t, call);
    tft_array g = widened(&t, &o, gradient);
    THEN(&t, fill(gradients[1], tft_int(0)));
    THEN(&t, fill(gradients[2], tft_int(0)));
    int64_t queries = view_size(inner_products) > 0 ? call->query.shape.dims[o.rows_axis] : 0;
    for (int64_t first = 0; t.status == TFT_OK && first < queries; first += TFT_ATTENTION_BLOCK)
        t.status = differentiate_block(gradients, &o, g, inner_products, first);
    return temporaries_release(&t);
}
