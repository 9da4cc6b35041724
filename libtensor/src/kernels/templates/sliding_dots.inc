/* For the type ELEMENT, whose vectors MULTIPLY_ADD takes. */
#define NAME(name) JOIN(name, ELEMENT)
#define WIDTH ((int64_t)(VECTOR_BYTES / sizeof(ELEMENT)))
#define VECTOR NAME(vector)

typedef VECTOR_OF(ELEMENT) VECTOR;

/* A result in each lane of so many vectors. */
ALWAYS_INLINE void NAME(across)(ELEMENT *out, const ELEMENT *signal, const tap_rows *t,
                                int vectors) {
    VECTOR totals[VECTORS] = {0}, sums[VECTORS] = {0};
    const ELEMENT *tap = t->taps;
    int64_t room = RUN;
    for (int64_t row = 0; row < t->rows; row++) {
        const ELEMENT *in = signal + t->offsets[row];
        for (const ELEMENT *end = in + t->length; in < end; in++) {
            VECTOR factor = *tap++ - (VECTOR){0};
            UNROLLED for (int v = 0; v < vectors; v++) sums[v] =
                MULTIPLY_ADD((VECTOR)load_bytes(in + v * WIDTH), factor, sums[v]);
            if (LIKELY(--room > 0)) continue;
            UNROLLED for (int v = 0; v < vectors; v++) totals[v] += sums[v], sums[v] = (VECTOR){0};
            room = RUN;
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++)
        store_bytes(out + v * WIDTH, (vbytes)(totals[v] + sums[v]));
}

/* One result, with the lanes along the taps. */
static ELEMENT NAME(along)(const ELEMENT *signal, const tap_rows *t) {
    VECTOR total = {0};
    ELEMENT rest = 0;
    for (int64_t row = 0; row < t->rows; row++) {
        const ELEMENT *in = signal + t->offsets[row];
        const ELEMENT *taps = (const ELEMENT *)t->taps + row * t->length;
        int64_t j = 0;
        while (j + WIDTH <= t->length) {
            VECTOR sum = {0};
            for (int step = 0; step < 32 && j + WIDTH <= t->length; step++, j += WIDTH)
                sum = MULTIPLY_ADD((VECTOR)load_bytes(in + j), (VECTOR)load_bytes(taps + j), sum);
            total += sum;
        }
        ELEMENT last = 0;
        for (int64_t k = 0; k < t->length % WIDTH; k++) last += in[j + k] * taps[j + k];
        rest += last;
    }
    for (int lane = 0; lane < WIDTH; lane++) rest += total[lane];
    return rest;
}

static void NAME(slide)(void *results, const void *given, const tap_rows *t, int64_t count) {
    ELEMENT *out = results;
    const ELEMENT *signal = given;
    int64_t i = 0;
    for (; count < WIDTH && i < count; i++) out[i] = NAME(along)(signal + i, t);
    for (; i + VECTORS * WIDTH <= count; i += VECTORS * WIDTH)
        NAME(across)(out + i, signal + i, t, VECTORS);
    for (; i < count; i += WIDTH) {
        int64_t at = min64(i, count - WIDTH);
        NAME(across)(out + at, signal + at, t, 1);
    }
}

#undef ELEMENT
#undef MULTIPLY_ADD
