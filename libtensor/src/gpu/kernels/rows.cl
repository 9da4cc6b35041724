/* A function of whole rows, each shared among `lanes` threads. Later passes compute the program
 * again, from the cache. VARIANT is the function, in the order of kernels.h. */

/* A sum that carries what rounding has lost. */
typedef struct {
    T sum, lost;
} careful_sum;

FUNCTION careful_sum plus_term(careful_sum s, T term) {
    T corrected = term - s.lost, sum = s.sum + corrected;
    careful_sum next = {sum, (sum - s.sum) - corrected};
    return next;
}

FUNCTION T across_row(IN_SHARED T *shared, int lanes, T own, flag largest) {
    int lane = THREAD % lanes;
    BARRIER;
    shared[THREAD] = own;
    for (int span = lanes / 2; span > 0; span /= 2) {
        BARRIER;
        if (lane < span) {
            T other = shared[THREAD + span];
            shared[THREAD] = own = largest ? OF(maximum)(own, other) : own + other;
        }
    }
    BARRIER;
    return shared[THREAD - lane];
}

#define EACH_OF_ROW for (index i = THREAD % lanes; i < count; i += lanes)
#define ELEMENT compute(c, LOAD_AT(first + i))

KERNEL void run(ARGUMENTS) {
    SHARED T shared[GROUP_SIZE];
    READ_ARGUMENTS;
    int lanes = (int)given.lanes;
    index row = (index)GROUP * (GROUP_SIZE / lanes) + THREAD / lanes;
    index count = row < given.rows ? (index)given.length : 0, first = row * count;
    GLOBAL T *out = ARRAY(T, TARGET);
    careful_sum total = {0, 0};
#if VARIANT == 3
    /* The second pass measures both the variance and what rounding did to the mean. */
    careful_sum drift = total, squares = total;
    EACH_OF_ROW total = plus_term(total, ELEMENT);
    T mean = across_row(shared, lanes, total.sum, 0) / count;
    EACH_OF_ROW {
        T deviation = ELEMENT - mean;
        drift = plus_term(drift, deviation);
        squares = plus_term(squares, deviation * deviation);
    }
    T nudge = across_row(shared, lanes, drift.sum, 0) / count;
    T variance = across_row(shared, lanes, squares.sum, 0) / count - nudge * nudge;
    T scale = 1 / sqrt(OF(relu)(variance) + OF(from_words)(given.epsilon, 0));
    EACH_OF_ROW {
        T normal = (ELEMENT - mean - nudge) * scale;
        if (given.has_weight) normal *= ARRAY(T, WEIGHT)[i];
        out[first + i] = given.has_bias ? normal + ARRAY(T, BIAS)[i] : normal;
    }
#elif VARIANT == 4
    EACH_OF_ROW {
        T value = ELEMENT;
        total = plus_term(total, value * value);
    }
    T mean = across_row(shared, lanes, total.sum, 0) / count;
    T scale = 1 / sqrt(mean + OF(from_words)(given.epsilon, 0));
    EACH_OF_ROW {
        T normal = ELEMENT * scale;
        out[first + i] = given.has_weight ? normal * ARRAY(T, WEIGHT)[i] : normal;
    }
#else
    T top = -INFINITY;
    EACH_OF_ROW top = OF(maximum)(top, ELEMENT);
    top = across_row(shared, lanes, top, 1);
    EACH_OF_ROW total = plus_term(total, exp(ELEMENT - top));
    T sum = across_row(shared, lanes, total.sum, 0), inverse = 1 / sum, logarithm = log(sum);
#if VARIANT == 2
    if (THREAD % lanes == 0 && count > 0) out[row] = OF(isfinite)(top) ? top + logarithm : top;
#else
    EACH_OF_ROW out[first + i] =
        VARIANT == 0 ? exp(ELEMENT - top) * inverse : ELEMENT - top - logarithm;
#endif
#endif
}
