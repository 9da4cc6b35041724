/* The steps of attention that come between its products, on one tile of scores. */

enum { SIDE = 16 / sizeof(real), SCORED_KEYS = 4, SCORED_QUERIES = 3, SOFTMAX_ROWS = 3 };

ALWAYS_INLINE vreal add_interleaved(vreal a, vreal b) {
    return (vreal)zip_low((vbytes)a, (vbytes)b, sizeof(real)) +
           (vreal)zip_high((vbytes)a, (vbytes)b, sizeof(real));
}

/* Sums each of SIDE vectors into one element, by adding the halves of a transpose at each step. */
ALWAYS_INLINE void store_totals(real *to, const vreal *sums, real scale) {
    typedef real piece __attribute__((vector_size(16)));
#if REAL_BITS == 32
    vreal total =
        add_interleaved(add_interleaved(sums[0], sums[2]), add_interleaved(sums[1], sums[3]));
#else
    vreal total = add_interleaved(sums[0], sums[1]);
#endif
    piece pieces[VECTOR_BYTES / 16];
    memcpy(pieces, &total, sizeof total);
    UNROLLED for (int i = 1; i < VECTOR_BYTES / 16; i++) pieces[0] += pieces[i];
    pieces[0] *= scale;
    memcpy(to, pieces, sizeof(piece));
}

ALWAYS_INLINE void score_tile(real *scores, size_t pitch, const real *queries, int rows,
                              const real *const *keys, size_t depth, real scale) {
    vreal sums[SCORED_QUERIES][SCORED_KEYS];
    UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int j = 0; j < SCORED_KEYS; j++)
        sums[i][j] = splat(0);
    size_t k = 0;
    for (; k + LANES <= depth; k += LANES)
        UNROLLED for (int j = 0; j < SCORED_KEYS; j++) UNROLLED for (int i = 0; i < rows; i++)
            sums[i][j] = fused(load(queries + i * depth + k), load(keys[j] + k), sums[i][j]);
    if (UNLIKELY(k < depth))
        UNROLLED for (int j = 0; j < SCORED_KEYS; j++) UNROLLED for (int i = 0; i < rows; i++)
            sums[i][j] = fused(load_ragged(queries + i * depth, depth, 0),
                               load_ragged(keys[j], depth, 0), sums[i][j]);
    UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int j = 0; j < SCORED_KEYS; j += SIDE)
        store_totals(scores + i * pitch + j, sums[i] + j, scale);
}

/* Rows of scores are filled up to a multiple of SCORED_KEYS, by repeating the last key. */
static void score_keys(void *scores, size_t pitch, const void *queries, size_t rows,
                       const void *keys, ptrdiff_t key_row, size_t length, size_t depth,
                       const void *scale) {
    real factor = *(const real *)scale;
    for (size_t key = 0; key < length; key += SCORED_KEYS) {
        const real *some[SCORED_KEYS], *from = queries;
        UNROLLED for (int j = 0; j < SCORED_KEYS; j++) some[j] =
            (const real *)keys + min64((int64_t)key + j, (int64_t)length - 1) * key_row;
        real *to = (real *)scores + key;
        size_t left = rows;
        for (; left >= SCORED_QUERIES && left != 4; left -= 3, from += 3 * depth, to += 3 * pitch)
            score_tile(to, pitch, from, 3, some, depth, factor);
        for (; left >= 2; left -= 2, from += 2 * depth, to += 2 * pitch)
            score_tile(to, pitch, from, 2, some, depth, factor);
        if (left > 0) score_tile(to, pitch, from, 1, some, depth, factor);
    }
}

static void mask_scores(void *scores, const uint8_t *flags, size_t count) {
    real *row = scores;
    INDEPENDENT for (size_t i = 0; i < count; i++) row[i] += flags[i] ? 0 : -INF;
}

/* A row that is all -inf must give weights of 0, and not exp(-inf + inf). */
ALWAYS_INLINE real shift_for(real top) { return top == -INF ? 0 : top; }

/* exp(x) for x <= 0, with no branch for the -inf of a hidden key. Below the normal numbers the
 * power of two has no bits left, and the weight is 0. */
ALWAYS_INLINE vreal weight_of(vreal x) {
    x = greater_of(splat(-(real)EXPONENT_BIAS * (LN2_HI + LN2_LO)), x);
    exp_parts p = exp_reduce(x);
    vreal power = scale_normal(splat(1), p.rounded);
    return fused(exp_excess(fused(p.rounded - ROUNDER, splat(-LN2_LO), p.r)), power, power);
}

/* Rows of scores have room for whole vectors, which lets the steps below ignore their ends. */
ALWAYS_INLINE void hide_ragged_end(real *row, size_t length) {
    real *last = row + length - length % LANES;
    vmask is_inside = lane_numbers() < (real)(int)(length % LANES);
    if (length % LANES) store(last, choose(is_inside, load(last), splat(-INF)));
}

#define EACH_ROW UNROLLED for (int i = 0; i < rows; i++)

/* Rows go side by side, to overlap their waits. The maximum may lose a NaN, but the sum does not.
 */
ALWAYS_INLINE void advance_rows(const softmax_state *s, size_t first, int rows, real *scores,
                                size_t pitch, size_t length) {
    real *tops = (real *)s->tops + first, *sums = (real *)s->sums + first;
    vreal lanes[SOFTMAX_ROWS], shifts[SOFTMAX_ROWS];
    EACH_ROW {
        hide_ragged_end(scores + i * pitch, length);
        lanes[i] = splat(tops[i]);
    }
    for (real *at = scores; at < scores + length; at += LANES)
        EACH_ROW lanes[i] = greater_of(load(at + i * pitch), lanes[i]);
    EACH_ROW {
        real top = extreme_lane(lanes[i], (vmask)(vbits){0}, true);
        if (tops[i] != -INF && top != tops[i]) {
            real factor = weight_of(splat(tops[i] - top))[0];
            real *values = (real *)s->values + (first + i) * s->width;
            sums[i] *= factor;
            for (size_t j = 0; j < s->width; j++) values[j] *= factor;
        }
        shifts[i] = splat(shift_for(tops[i] = top));
        lanes[i] = splat(0);
    }
    for (real *at = scores; at < scores + length; at += LANES) EACH_ROW {
            vreal weights = weight_of(load(at + i * pitch) - shifts[i]);
            store(at + i * pitch, weights);
            lanes[i] += weights;
        }
    EACH_ROW sums[i] += total_of(lanes[i]);
}

#undef EACH_ROW

static void advance_softmax(const softmax_state *s, void *scores, size_t pitch, size_t length) {
    size_t row = 0;
    for (; row + SOFTMAX_ROWS <= s->rows; row += SOFTMAX_ROWS)
        advance_rows(s, row, SOFTMAX_ROWS, (real *)scores + row * pitch, pitch, length);
    for (; row < s->rows; row++)
        advance_rows(s, row, 1, (real *)scores + row * pitch, pitch, length);
}

static void merge_softmax(const softmax_state *into, const softmax_state *from) {
    real *tops = into->tops, *sums = into->sums, *values = into->values;
    const real *other_tops = from->tops, *other_sums = from->sums, *others = from->values;
    size_t width = into->width;
    for (size_t i = 0; i < into->rows; i++, values += width, others += width) {
        real top = larger(tops[i], other_tops[i]);
        real own = vector_exp(splat(tops[i] - shift_for(top)))[0];
        real other = vector_exp(splat(other_tops[i] - shift_for(top)))[0];
        tops[i] = top;
        sums[i] = sums[i] * own + other_sums[i] * other;
        for (size_t j = 0; j < width; j++) values[j] = values[j] * own + others[j] * other;
    }
}

static void finish_softmax(const softmax_state *s, void *logsumexp) {
    const real *tops = s->tops, *sums = s->sums;
    real *values = s->values, *logs = logsumexp;
    size_t width = s->width;
    for (size_t i = 0; i < s->rows; i++, values += width) {
        real factor = sums[i] == 0 ? 0 : 1 / sums[i];
        for (size_t j = 0; j < width; j++) values[j] *= factor;
    }
    for (size_t i = 0; i < s->rows; i += LANES / 2) { /* less than a vector at a time */
        size_t count = (size_t)min64(LANES / 2, (int64_t)(s->rows - i));
        store_few(logs + i, load_few(tops + i, count, 0) + vector_log(load_few(sums + i, count, 1)),
                  count);
    }
}

static void differentiate_softmax(void *scores, void *gradients, size_t pitch, size_t rows,
                                  size_t length, const void *logsumexp,
                                  const void *inner_products) {
    real *row = scores, *slopes = gradients;
    for (size_t i = 0; i < rows; i++, row += pitch, slopes += pitch) {
        real inner = ((const real *)inner_products)[i];
        real shift = shift_for(((const real *)logsumexp)[i]);
        for (size_t j = 0; j < length; j += LANES) {
            vreal weights = weight_of(load(row + j) - shift);
            store(row + j, weights);
            store(slopes + j, weights * (load(slopes + j) - inner));
        }
    }
}

static const attention_kernels own_attention = {
    score_keys, mask_scores, advance_softmax, merge_softmax, finish_softmax, differentiate_softmax};
