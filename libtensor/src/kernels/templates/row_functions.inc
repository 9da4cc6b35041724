/* softmax and its relatives, and the norms of rows: a few passes over one row while it is in cache.
 */

/* Sums restart every this many elements, which keeps their chains short. */
enum { ROW_PIECE = 32 * LANES };

ALWAYS_INLINE vreal lane_numbers(void) {
    vreal numbers;
    UNROLLED for (int i = 0; i < LANES; i++) numbers[i] = (real)i;
    return numbers;
}

/* The last length % LANES elements of a row, in some of the lanes; the others hold `padding`. */
ALWAYS_INLINE vreal load_ragged(const real *row, size_t length, real padding) {
    size_t count = length % LANES;
    if (HAS_MASKS || length < LANES) return load_few(row + length - count, count, padding);
    return choose(lane_numbers() >= (real)(LANES - (int)count), load(row + length - LANES),
                  splat(padding));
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
    if (HAS_MASKS && length < LANES) {
        vreal v = ((load_few(in, length, 0) - shift) - nudge) * scale;
        if (weight) v *= load_few(weight, length, 0);
        store_few(out, bias ? v + load_few(bias, length, 0) : v, length);
        return;
    }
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

/* exp(in - shift) for less than a vector, and 0 in the other lanes. */
ALWAYS_INLINE vreal few_exps(const real *in, size_t count, real shift) {
    return only(lane_numbers() < (real)(int)count, vector_exp(load_few(in, count, shift) - shift));
}

/* The sum of exp(in - shift), with the terms stored if out is not NULL. */
ALWAYS_INLINE real sum_of_exps(real *out, const real *in, size_t length, real shift) {
    real ragged[LANES], total = 0;
    size_t whole = length - length % LANES, rest = length % LANES;
    if (HAS_MASKS && rest > 0) {
        vreal terms = few_exps(in + whole, rest, shift);
        if (out) store_few(out + whole, terms, rest);
        total = total_of(terms);
    } else if (rest > 0) {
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
        real top = max_row(in, length);
        if (HAS_MASKS && length < LANES) { /* a load would have to wait for a masked store */
            vreal terms = few_exps(in, length, top);
            store_few(out, terms * (1 / total_of(terms)), length);
        } else {
            affine_row(out, out, length, 0, 0, 1 / sum_of_exps(out, in, length, top), NULL, NULL);
        }
    }
}

/* For up to LANES rows, whose logarithms then take one vector: the largest value of each, and the
 * logarithm of the sum of exp(value - largest). */
NEVER_INLINE static void log_sums(real *tops, real *logs, const real *in, size_t rows,
                                  size_t length) {
    store(logs, splat(1));
    for (size_t row = 0; row < rows; row++) tops[row] = max_row(in + row * length, length);
    for (size_t row = 0; row < rows; row++)
        logs[row] = sum_of_exps(NULL, in + row * length, length, tops[row]);
    store(logs, vector_log(load(logs)));
}

/* Long rows go one at a time, so that each stays in cache between its passes. */
ALWAYS_INLINE size_t rows_at_once(size_t left, size_t length) {
    return length > ROW_PIECE ? 1 : left < LANES ? left : LANES;
}

ROW_KERNEL(log_softmax) {
    real *out = target, tops[LANES], logs[LANES];
    for (const real *in = source; count > 0;) {
        size_t rows = rows_at_once(count, length);
        log_sums(tops, logs, in, rows, length);
        for (size_t row = 0; row < rows; row++, count--, in += length, out += length)
            affine_row(out, in, length, tops[row], logs[row], 1, NULL, NULL);
    }
}

ROW_KERNEL(logsumexp) {
    real *out = target, tops[LANES], logs[LANES];
    for (const real *in = source; count > 0;) {
        size_t rows = rows_at_once(count, length);
        log_sums(tops, logs, in, rows, length);
        for (size_t row = 0; row < rows; row++, count--, in += length)
            *out++ = isfinite(tops[row]) ? tops[row] + logs[row] : tops[row];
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
        vreal partial_squares = drift * drift;
        double squares = 0;
        size_t i = 0;
        do {
            size_t end = (size_t)min64((int64_t)whole, (int64_t)i + ROW_PIECE);
            for (; i + 2 * LANES <= end;
                 i += 2 * LANES) { /* in pairs, to halve the chains of sums */
                vreal first = load(in + i) - mean, second = load(in + i + LANES) - mean;
                drift += first + second;
                partial_squares += fused(first, first, second * second);
            }
            for (; i < end; i += LANES) {
                drift += load(in + i) - mean;
                partial_squares += (load(in + i) - mean) * (load(in + i) - mean);
            }
            squares += total_of(partial_squares);
            partial_squares = splat(0);
        } while (i < whole);
        double nudge = total_of(drift) * share, variance = squares * share - nudge * nudge;
        real scale = (real)(1 / sqrt((variance < 0 ? 0 : variance) + parameters->epsilon));
        affine_row(out, in, length, mean, (real)nudge, scale, parameters->weight, parameters->bias);
    }
}

ROW_KERNEL(rms_norm) {
    real *out = target;
    for (const real *in = source; count > 0; count--, in += length, out += length) {
        vreal ragged = length % LANES ? load_ragged(in, length, 0) : splat(0), lanes;
        sum_vectors(&lanes, (summands){PRODUCTS, in, in}, length / LANES, 1, 0);
        double mean = total_of(fused(ragged, ragged, lanes)) / (double)length;
        real scale = (real)(1 / sqrt(mean + parameters->epsilon));
        affine_row(out, in, length, 0, 0, scale, parameters->weight, NULL);
    }
}

static void install_row_functions(row_kernel *functions) {
    functions[ROW_SOFTMAX] = softmax_rows;
    functions[ROW_LOG_SOFTMAX] = log_softmax_rows;
    functions[ROW_LOGSUMEXP] = logsumexp_rows;
    functions[ROW_LAYER_NORM] = layer_norm_rows;
    functions[ROW_RMS_NORM] = rms_norm_rows;
}
