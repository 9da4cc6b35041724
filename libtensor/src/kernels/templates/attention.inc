/* The steps of attention that come between its products, on one tile of scores. */

static void mask_scores(void *scores, const uint8_t *flags, size_t count) {
    real *row = scores;
    INDEPENDENT for (size_t i = 0; i < count; i++) row[i] += flags[i] ? 0 : -INF;
}

/* A row that is all -inf must give weights of 0, and not exp(-inf + inf). */
ALWAYS_INLINE real shift_for(real top) { return top == -INF ? 0 : top; }

static void advance_softmax(const softmax_state *s, void *scores, size_t pitch, size_t length) {
    real *tops = s->tops, *sums = s->sums, *values = s->values, *row = scores;
    size_t width = s->width;
    for (size_t i = 0; i < s->rows; i++, row += pitch, values += width) {
        real top = larger(max_row(row, length), tops[i]);
        if (top != tops[i] && tops[i] != -INF) {
            real factor = vector_exp(splat(tops[i] - top))[0];
            sums[i] *= factor;
            for (size_t j = 0; j < width; j++) values[j] *= factor;
        }
        tops[i] = top;
        sums[i] += sum_of_exps(row, row, length, shift_for(top));
    }
}

static void finish_softmax(const softmax_state *s, void *logsumexp) {
    const real *tops = s->tops, *sums = s->sums;
    real *values = s->values, *logs = logsumexp;
    size_t width = s->width;
    for (size_t i = 0; i < s->rows; i++, values += width) {
        real factor = sums[i] == 0 ? 0 : 1 / sums[i];
        for (size_t j = 0; j < width; j++) values[j] *= factor;
        logs[i] = tops[i] + LIBM(log)(sums[i]);
    }
}

static void differentiate_softmax(void *scores, void *gradients, size_t pitch, size_t rows,
                                  size_t length, const void *logsumexp,
                                  const void *inner_products) {
    real *row = scores, *slopes = gradients;
    for (size_t i = 0; i < rows; i++, row += pitch, slopes += pitch) {
        real inner = ((const real *)inner_products)[i];
        sum_of_exps(row, row, length, shift_for(((const real *)logsumexp)[i]));
        INDEPENDENT for (size_t j = 0; j < length; j++) slopes[j] = row[j] * (slopes[j] - inner);
    }
}

static const attention_kernels own_attention = {mask_scores, advance_softmax, finish_softmax,
                                                differentiate_softmax};
