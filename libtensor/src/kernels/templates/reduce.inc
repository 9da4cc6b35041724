/* The kernels of one reduction of `element`. The includer defines REDUCTION, the prefix of:
 *   _total                the accumulator's type
 *   _lift(element)        an element as a total
 *   _join(total, total)   associative
 *   _row(in, length)      the total of one row; with REDUCE_PLAIN_ROW it is made here
 * With REDUCE_IN_VECTORS, a total is a real and there are also:
 *   _vector_join(a, b)    the same as _join, lane by lane
 *   _streams(totals, in, length, gap)   _row for REDUCE_STREAMS rows, `gap` elements apart
 * With REDUCE_FROM_ZERO, the totals of columns start from 0, so that a sum of -0 is 0, as in NumPy.
 * It gets REDUCTION's _kernels. */

#define OWN(name) JOIN(REDUCTION, name)

#ifdef REDUCE_FROM_ZERO
#define STARTED(join, first) OWN(join)((__typeof__(first)){0}, first)
#else
#define STARTED(join, first) (first)
#endif

#ifdef REDUCE_PLAIN_ROW
ALWAYS_INLINE OWN(total) OWN(row)(const element *in, size_t length) {
    OWN(total) total = OWN(lift)(in[0]);
    for (size_t i = 1; i < length; i++) total = OWN(join)(total, OWN(lift)(in[i]));
    return total;
}
#endif

static void OWN(rows)(partials out, const void *in, size_t count, size_t length) {
    OWN(total) *totals = out.values;
    size_t row = 0;
#ifdef REDUCE_IN_VECTORS
    /* Memory delivers more to several distant streams than to one, except with AVX-512 on Zen 4. */
    bool streamed = VECTOR_BYTES < 64 && length * sizeof(element) >= STREAMED_ROW_BYTES;
    size_t each = streamed ? count / REDUCE_STREAMS : 0;
    for (; row < each; row++) {
        OWN(total) some[REDUCE_STREAMS];
        OWN(streams)(some, (const element *)in + row * length, length, each * length);
        for (size_t i = 0; i < REDUCE_STREAMS; i++) totals[row + i * each] = some[i];
    }
    row = REDUCE_STREAMS * each;
#endif
    for (; row < count; row++) totals[row] = OWN(row)((const element *)in + row * length, length);
}

ALWAYS_INLINE OWN(total) OWN(of_two)(const element *const *rows, size_t i) {
    return OWN(join)(OWN(lift)(rows[0][i]), OWN(lift)(rows[1][i]));
}

ALWAYS_INLINE OWN(total) OWN(of_eight)(const element *const *rows, size_t i) {
    return OWN(join)(OWN(join)(OWN(of_two)(rows, i), OWN(of_two)(rows + 2, i)),
                     OWN(join)(OWN(of_two)(rows + 4, i), OWN(of_two)(rows + 6, i)));
}

#ifdef REDUCE_IN_VECTORS
/* The `count` columns from i on, which fill a vector at most. */
ALWAYS_INLINE void OWN(reduce_vector)(real *totals, const real *const *rows, size_t i, size_t count,
                                      bool fresh) {
    vreal v[REDUCE_ROW_GROUP];
    UNROLLED for (int row = 0; row < REDUCE_ROW_GROUP; row++) v[row] =
        load_some(rows[row] + i, count);
    UNROLLED for (int pair = 0; pair < 4; pair++) v[pair] =
        OWN(vector_join)(v[2 * pair], v[2 * pair + 1]);
    vreal all = OWN(vector_join)(OWN(vector_join)(v[0], v[1]), OWN(vector_join)(v[2], v[3]));
    all = fresh ? STARTED(vector_join, all) : OWN(vector_join)(load_some(totals + i, count), all);
    store_some(totals + i, all, count);
}
#endif

ALWAYS_INLINE void OWN(reduce_eight)(OWN(total) * totals, const element *const *rows, size_t width,
                                     bool fresh) {
    size_t i = 0;
#ifdef REDUCE_IN_VECTORS
    for (; i + LANES <= width; i += LANES) OWN(reduce_vector)(totals, rows, i, LANES, fresh);
    if (HAS_MASKS) {
        if (i < width) OWN(reduce_vector)(totals, rows, i, width % LANES, fresh);
        return;
    }
#endif
    INDEPENDENT for (; i < width; i++) totals[i] =
        fresh ? STARTED(join, OWN(of_eight)(rows, i))
              : OWN(join)(totals[i], OWN(of_eight)(rows, i));
}

static void OWN(merge)(partials into, partials from, size_t count) {
    OWN(total) *totals = into.values, *others = from.values;
    size_t i = 0;
#ifdef REDUCE_IN_VECTORS
    for (; i + LANES <= count; i += LANES)
        store(totals + i, OWN(vector_join)(load(totals + i), load(others + i)));
    if (HAS_MASKS) {
        size_t rest = count - i;
        if (rest == 0) return;
        vreal last = OWN(vector_join)(load_few(totals + i, rest, 0), load_few(others + i, rest, 0));
        store_few(totals + i, last, rest);
        return;
    }
#endif
    INDEPENDENT for (; i < count; i++) totals[i] = OWN(join)(totals[i], others[i]);
}

static void OWN(columns)(partials out, const void *const *given, size_t count, size_t width,
                         size_t first_row) {
    OWN(total) *totals = out.values;
    if (count == REDUCE_ROW_GROUP) {
        const element *rows[REDUCE_ROW_GROUP]; /* a copy, which the stores below cannot alias */
        memcpy(rows, given, sizeof rows);
        if (first_row == 0)
            OWN(reduce_eight)(totals, rows, width, true);
        else
            OWN(reduce_eight)(totals, rows, width, false);
        return;
    }
    for (size_t row = 0; row < count; row++) {
        const element *in = given[row];
        if (first_row + row == 0) {
            INDEPENDENT for (size_t i = 0; i < width; i++) totals[i] =
                STARTED(join, OWN(lift)(in[i]));
        } else if (sizeof(OWN(total)) == sizeof(element)) {
            OWN(merge)(out, (partials){(void *)in}, width);
        } else {
            INDEPENDENT for (size_t i = 0; i < width; i++) totals[i] =
                OWN(join)(totals[i], OWN(lift)(in[i]));
        }
    }
}

static const reduce_kernels OWN(kernels) = {OWN(rows), OWN(columns), OWN(merge)};

#undef OWN
#undef STARTED
#undef REDUCTION
#undef REDUCE_FROM_ZERO
#undef REDUCE_PLAIN_ROW
