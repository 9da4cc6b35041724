/* softmax and its relatives, and layer_norm: a few passes over one row while it is in cache. */

/* Sums restart every this many elements, which keeps their chains short. */
enum { ROW_PIECE = 32 * LANES };

/* The last count % LANES elements of a row; the other lanes hold `padding`. */
ALWAYS_INLINE vreal load_ragged(const real *row, size_t length, real padding) {
    size_t count = length % LANES;
    vreal v = splat(padding), lane;
    if (length < LANES) {
        copy_few_bytes(&v, row, count * sizeof(real));
        return v;
    }
    UNROLLED for (int i = 0; i < LANES; i++) lane[i] = (real)i;
    return choose(lane >= (real)(LANES - (int)count), load(row + length - LANES), v);
}

ALWAYS_INLINE real total_of(vreal v) {
    real total;
    sum_lanes(&total, v, NULL, 0, 1);
    return total;
}

/* out = (in - shift - nudge) * scale * weight + bias. The last vector is worked out first and
 * overlaps its neighbour, so out may be in. */
ALWAYS_INLINE vreal affine_at(const real *in, size_t i, real shift, real nudge, real scale,
                              const real *weight, const real *bias) {
    vreal v = ((load(in + i) - shift) - nudge) * scale;
    if (weight) v *= load(weight + i);
    return bias ? v + load(bias + i) : v;
}

ALWAYS_INLINE void affine_row(real *out, const real *in, size_t length, real shift, real nudge,
                              real scale, const real *weight, const real *bias) {
    if (length < LANES) {
        for (size_t i = 0; i < length; i++) {
            real value = ((in[i] - shift) - nudge) * scale * (weight ? weight[i] : 1);
            out[i] = bias ? value + bias[i] : value;
        }
        return;
    }
    vreal last = affine_at(in, length - LANES, shift, nudge, scale, weight, bias);
    for (size_t i = 0; i + LANES < length; i += LANES)
        store(out + i, affine_at(in, i, shift, nudge, scale, weight, bias));
    store(out + length - LANES, last);
}

/* The sum of exp(in - shift), with the terms stored if out is not NULL. */
ALWAYS_INLINE real sum_of_exps(real *out, const real *in, size_t length, real shift) {
    real ragged[LANES], total = 0;
    size_t whole = length - length % LANES, rest = length % LANES;
    if (rest > 0) {
        store(ragged, vector_exp(load_ragged(in, length, shift) - shift));
        const real *terms = length < LANES ? ragged : ragged + LANES - rest;
        for (size_t i = 0; i < rest; i++) total += terms[i];
        if (out) copy_few_bytes(out + whole, terms, rest * sizeof(real));
    }
    double sum = total;
    for (size_t i = 0; i < whole;) {
        vreal part = splat(0);
        for (size_t end = (size_t)min64((int64_t)whole, (int64_t)i + ROW_PIECE); i < end;
             i += LANES) {
            vreal term = vector_exp(load(in + i) - shift);
            if (out) store(out + i, term);
            part += term;
        }
        sum += total_of(part);
    }
    return (real)sum;
}

#define ROW_KERNEL(name)                                                                           \
    static void name##_rows(void *target, const void *source, size_t count, size_t length,         \
                            __attribute__((unused)) const norm_parameters *parameters)

ROW_KERNEL(softmax) {
    real *out = target;
    for (const real *in = source; count > 0; count--, in += length, out += length) {
        real sum = sum_of_exps(out, in, length, max_row(in, length));
        affine_row(out, out, length, 0, 0, 1 / sum, NULL, NULL);
    }
}

ROW_KERNEL(log_softmax) {
    real *out = target;
    for (const real *in = source; count > 0; count--, in += length, out += length) {
        real top = max_row(in, length), sum = sum_of_exps(NULL, in, length, top);
        affine_row(out, in, length, top, vector_log(splat(sum))[0], 1, NULL, NULL);
    }
}

ROW_KERNEL(logsumexp) {
    real *out = target;
    for (const real *in = source; count > 0; count--, in += length, out++) {
        real top = max_row(in, length);
        *out = isfinite(top) ? top + vector_log(splat(sum_of_exps(NULL, in, length, top)))[0] : top;
    }
}

/* The second pass measures both the variance and what rounding did to the mean. */
ROW_KERNEL(layer_norm) {
    real *out = target;
    size_t whole = length - length % LANES;
    double share = 1 / (double)length;
    for (const real *in = source; count > 0; count--, in += length, out += length) {
        real mean = (real)(sum_row(in, length) * share);
        vreal drift = splat(0);
        if (whole < length) drift = load_ragged(in, length, mean) - mean;
        vreal spread = drift * drift;
        double squares = 0;
        size_t i = 0;
        do {
            for (size_t end = (size_t)min64((int64_t)whole, (int64_t)i + ROW_PIECE); i < end;
                 i += LANES) {
                vreal deviation = load(in + i) - mean;
                drift += deviation;
                spread += deviation * deviation;
            }
            squares += total_of(spread);
            spread = splat(0);
        } while (i < whole);
        double nudge = total_of(drift) * share, variance = squares * share - nudge * nudge;
        real scale = (real)(1 / sqrt((variance < 0 ? 0 : variance) + parameters->epsilon));
        affine_row(out, in, length, mean, (real)nudge, scale, parameters->weight, parameters->bias);
    }
}

static void install_row_functions(row_kernel *functions) {
    functions[ROW_SOFTMAX] = softmax_rows;
    functions[ROW_LOG_SOFTMAX] = log_softmax_rows;
    functions[ROW_LOGSUMEXP] = logsumexp_rows;
    functions[ROW_LAYER_NORM] = layer_norm_rows;
}
