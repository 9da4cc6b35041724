/* Matrix product kernels for `element`. The includer defines the type `vector`, with multiply(a, b)
 * and multiply_add(a, b, c), and plus(a, b) and times(a, b) for single elements. */
#include "core/half.h"

enum {
    GEMM_LANES = VECTOR_BYTES / sizeof(element),
    TILE_VECTORS = VECTOR_REGISTERS / 8,
    TILE_ROWS = 6,
    TILE_COLUMNS = TILE_VECTORS * GEMM_LANES,
    WIDE_VECTORS = 8, /* for a single row, which needs as many sums to keep busy */
    AHEAD_BYTES = 256,
    SHORT_ROW_BYTES = 2560, /* prefetching longer rows hurts, unless they are of halves */
    STREAM_AHEAD_BYTES = 2048,
    DOT_ROWS = 4,
    DOT_COLUMNS = VECTOR_REGISTERS >= 32 ? 4 : 3,
};

ALWAYS_INLINE vector fetch(const element *from) { return (vector)load_bytes(from); }

/* Subtracting zero keeps the sign of a zero, and costs nothing. */
ALWAYS_INLINE vector splat_element(element value) { return value - (vector){0}; }

ALWAYS_INLINE vector scale_add(vector alpha, vector sum, vector beta, vector addend) {
    return multiply_add(alpha, sum, multiply(beta, addend));
}

ALWAYS_INLINE vector fetch_first(const element *from, size_t count) {
    return (vector)load_first(from, count * sizeof(element), (vbytes){0});
}

/* How the streamed operand is stored. Pairs are the form of both operands. Only float32 has kernels
 * for more than the first. */
typedef enum { AS_ELEMENTS, AS_BF16_PAIRS, AS_F16, AS_BF16 } encoding;

ALWAYS_INLINE bool is_widened(encoding stored) { return stored >= AS_F16; }

ALWAYS_INLINE ptrdiff_t width_of(encoding stored) {
    return is_widened(stored) ? sizeof(uint16_t) : sizeof(element);
}

ALWAYS_INLINE vector add_term(vector a, vector b, vector sum, encoding stored) {
#ifdef HAS_BF16_PAIRS
    if (stored == AS_BF16_PAIRS) return (vector)multiply_add_pairs((vf32)a, (vf32)b, (vf32)sum);
#endif
    (void)stored;
    return multiply_add(a, b, sum);
}

ALWAYS_INLINE element read_stored(const char *from, ptrdiff_t at, encoding stored) {
    if (!is_widened(stored)) return ((const element *)from)[at];
    uint16_t half = ((const uint16_t *)from)[at];
    return (element)(stored == AS_F16 ? widen_f16(half) : widen_bf16(half));
}

ALWAYS_INLINE vector fetch_stored(const char *from, ptrdiff_t at, encoding stored) {
    from += at * width_of(stored);
    if (!is_widened(stored)) return fetch((const element *)from);
#ifdef HAS_F16
    return (vector)(stored == AS_F16 ? load_f16(from) : load_bf16(from));
#else
    vector wide;
    for (int i = 0; i < GEMM_LANES; i++) wide[i] = read_stored(from, i, stored);
    return wide;
#endif
}

ALWAYS_INLINE vector fetch_first_stored(const char *from, ptrdiff_t at, size_t count,
                                        encoding stored) {
    vbytes first =
        load_first(from + at * width_of(stored), count * (size_t)width_of(stored), (vbytes){0});
    return fetch_stored((const char *)&first, 0, stored);
}

/* The last vector of each row of a tile that ends inside it. */
NEVER_INLINE static void store_edge(const gemm_strip *s, const vector *sums, size_t column) {
    size_t count = s->columns - column;
    vector alpha = splat_element(*(const element *)s->alpha),
           beta = splat_element(*(const element *)s->beta);
    for (ptrdiff_t row = 0; row < (ptrdiff_t)s->rows; row++) {
        vector addend = {0};
        if (s->addend)
            addend = fetch_first((const element *)s->addend + row * s->addend_row + column, count);
        vector result =
            s->addend ? scale_add(alpha, sums[row], beta, addend) : multiply(alpha, sums[row]);
        store_first((element *)s->c + row * s->c_row + column, (vbytes)result,
                    count * sizeof(element));
    }
}

/* The register tile. rows and vectors are constants, so the sums never leave their registers. */
ALWAYS_INLINE void tile(const gemm_strip *s, const char *b, size_t column, int rows, int vectors,
                        encoding stored) {
    vector sums[TILE_ROWS][WIDE_VECTORS] = {0};
    const element *a = s->a;
    element *c = (element *)s->c + column;
    ptrdiff_t a_row = s->a_row, a_step = s->a_step, c_row = s->c_row;
    ptrdiff_t b_step = s->b_step * width_of(stored);
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int j = 0; j < vectors * VECTOR_BYTES; j += CACHE_LINE)
            __builtin_prefetch((char *)(c + i * c_row) + vectors * VECTOR_BYTES - 1 - j, 1);
    UNROLLED_BY_FOUR for (size_t left = s->depth; left > 0; left--, a += a_step, b += b_step) {
        vector across[WIDE_VECTORS];
        UNROLLED for (int j = 0; j < vectors * GEMM_LANES * width_of(stored); j += CACHE_LINE)
            __builtin_prefetch(b + AHEAD_BYTES + j);
        UNROLLED for (int j = 0; j < vectors; j++) across[j] =
            fetch_stored(b, j * GEMM_LANES, stored);
        UNROLLED for (int i = 0; i < rows; i++) {
            vector down = splat_element(a[i * a_row]);
            UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] =
                add_term(down, across[j], sums[i][j], stored);
        }
    }
    vector alpha = splat_element(*(const element *)s->alpha),
           beta = splat_element(*(const element *)s->beta);
    const element *addend = s->addend;
    ptrdiff_t addend_row = s->addend_row;
    size_t columns = s->columns;
    UNROLLED for (int j = 0; j < vectors; j++, column += GEMM_LANES, c += GEMM_LANES) {
        if (j == vectors - 1 && UNLIKELY(column + GEMM_LANES > columns)) {
            vector edge[TILE_ROWS];
            UNROLLED for (int i = 0; i < rows; i++) edge[i] = sums[i][j];
            store_edge(s, edge, column);
        } else if (addend) {
            UNROLLED for (int i = 0; i < rows; i++) {
                vector before = fetch(addend + i * addend_row + column);
                store_bytes(c + i * c_row, (vbytes)scale_add(alpha, sums[i][j], beta, before));
            }
        } else {
            UNROLLED for (int i = 0; i < rows; i++)
                store_bytes(c + i * c_row, (vbytes)multiply(alpha, sums[i][j]));
        }
    }
}

ALWAYS_INLINE void strip_of(const gemm_strip *s, int rows, encoding stored) {
    const char *b = s->b;
    ptrdiff_t vector_bytes = GEMM_LANES * width_of(stored);
    size_t column = 0;
    if (rows == 1 && s->b_panel == TILE_COLUMNS)
        for (; column + WIDE_VECTORS * GEMM_LANES <= s->columns;
             column += WIDE_VECTORS * GEMM_LANES, b += WIDE_VECTORS * vector_bytes)
            tile(s, b, column, 1, WIDE_VECTORS, stored);
    for (; column + TILE_COLUMNS - GEMM_LANES < s->columns;
         column += TILE_COLUMNS, b += s->b_panel * width_of(stored))
        tile(s, b, column, rows, TILE_VECTORS, stored);
    if (TILE_VECTORS > 2 && column + GEMM_LANES < s->columns) {
        tile(s, b, column, rows, 2, stored);
        column += 2 * GEMM_LANES;
        b += 2 * vector_bytes;
    }
    if (column < s->columns) tile(s, b, column, rows, 1, stored);
}

ALWAYS_INLINE void any_strip(const gemm_strip *s, encoding stored) {
    switch (s->rows) {
    case 1: strip_of(s, 1, stored); break;
    case 2: strip_of(s, 2, stored); break;
    case 3: strip_of(s, 3, stored); break;
    case 4: strip_of(s, 4, stored); break;
    case 5: strip_of(s, 5, stored); break;
    default: strip_of(s, TILE_ROWS, stored);
    }
}

ALWAYS_INLINE element add_lanes(vector v) {
    UNROLLED for (int half = GEMM_LANES / 2; half > 0; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) v[i] = plus(v[i], v[i + half]);
    return v[0];
}

ALWAYS_INLINE vector add_zipped(vector a, vector b, int width) {
    return (vector)zip_low((vbytes)a, (vbytes)b, width) +
           (vector)zip_high((vbytes)a, (vbytes)b, width);
}

/* Four vectors of 32-bit lanes share their shuffles. */
ALWAYS_INLINE void add_lanes_of_rows(element totals[DOT_ROWS], const vector *v) {
    if (sizeof(element) != 4) {
        UNROLLED for (int i = 0; i < DOT_ROWS; i++) totals[i] = add_lanes(v[i]);
        return;
    }
    union {
        vector whole;
        element __attribute__((vector_size(16))) pieces[VECTOR_BYTES / 16];
    } sums = {add_zipped(add_zipped(v[0], v[1], 4), add_zipped(v[2], v[3], 4), 8)};
    UNROLLED for (int half = VECTOR_BYTES / 32; half > 0; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) sums.pieces[i] += sums.pieces[i + half];
    memcpy(totals, sums.pieces, DOT_ROWS * sizeof(element));
}

/* Which rows of a are read side by side. */
typedef struct {
    int64_t first, apart, count;
    ptrdiff_t ahead; /* the bytes by which prefetches lead */
} dot_rows;

/* DOT_ROWS rows of a, the last repeated if there are fewer, against `columns` rows of b. */
ALWAYS_INLINE void dot_tile(const gemm_dots *d, dot_rows r, size_t column, int columns,
                            encoding stored) {
    vector sums[DOT_COLUMNS][DOT_ROWS] = {0}, across[DOT_COLUMNS];
    const element *b = (const element *)d->b + (ptrdiff_t)column * d->b_row;
    const char *a[DOT_ROWS];
    ptrdiff_t k = 0, depth = (ptrdiff_t)d->depth, row_bytes = d->a_row * width_of(stored);
    UNROLLED for (int i = 0; i < DOT_ROWS; i++) a[i] =
        (const char *)d->a + (r.first + min64(i, r.count - 1) * r.apart) * row_bytes;
    for (; k + GEMM_LANES <= depth; k += GEMM_LANES) {
        if (stored != AS_ELEMENTS || row_bytes <= SHORT_ROW_BYTES)
            UNROLLED for (int i = 0; i < DOT_ROWS; i++)
                __builtin_prefetch(a[i] + k * width_of(stored) + r.ahead);
        UNROLLED for (int j = 0; j < columns; j++) across[j] = fetch(b + j * d->b_row + k);
        UNROLLED for (int i = 0; i < DOT_ROWS; i++) {
            vector down = fetch_stored(a[i], k, stored);
            UNROLLED for (int j = 0; j < columns; j++) sums[j][i] =
                add_term(down, across[j], sums[j][i], stored);
        }
    }
    if (HAS_MASKS && k < depth) {
        size_t left = (size_t)(depth - k);
        UNROLLED for (int j = 0; j < columns; j++) across[j] =
            fetch_first(b + j * d->b_row + k, left);
        UNROLLED for (int i = 0; i < DOT_ROWS; i++) {
            vector down = fetch_first_stored(a[i], k, left, stored);
            UNROLLED for (int j = 0; j < columns; j++) sums[j][i] =
                add_term(down, across[j], sums[j][i], stored);
        }
    }
    element alpha = *(const element *)d->alpha;
    UNROLLED for (int j = 0; j < columns; j++) {
        element *out =
            (element *)d->out + r.first * d->out_row + ((ptrdiff_t)column + j) * d->out_column;
        element totals[DOT_ROWS];
        add_lanes_of_rows(totals, sums[j]);
        for (ptrdiff_t rest = k; !HAS_MASKS && rest < depth; rest++)
            UNROLLED for (int i = 0; i < DOT_ROWS; i++) totals[i] =
                plus(totals[i], times(read_stored(a[i], rest, stored), b[j * d->b_row + rest]));
        ptrdiff_t step = r.apart * d->out_row;
        if (r.count == DOT_ROWS && step == 1)
            for (int i = 0; i < DOT_ROWS; i++) out[i] = plus(out[i], times(alpha, totals[i]));
        else
            for (int64_t i = 0; i < r.count; i++)
                out[i * step] = plus(out[i * step], times(alpha, totals[i]));
    }
}

/* Halves are usually a large model's weights, which come from memory. That is fastest in a few long
 * streams, so the rows that are read side by side then lie far apart. */
ALWAYS_INLINE dot_rows first_dot_rows(const gemm_dots *d, encoding stored) {
    int64_t rows = (int64_t)d->rows, row_bytes = d->a_row * width_of(stored);
    if (stored == AS_ELEMENTS) return (dot_rows){0, 1, DOT_ROWS, DOT_ROWS * row_bytes};
    int64_t read = (int64_t)d->depth * width_of(stored);
    dot_rows r = {0, ceil_div(rows, DOT_ROWS), DOT_ROWS, STREAM_AHEAD_BYTES};
    if (read < STREAM_AHEAD_BYTES && read != row_bytes)
        r.ahead = ceil_div(STREAM_AHEAD_BYTES, read) * row_bytes;
    for (int64_t at = 0; at < min64(STREAM_AHEAD_BYTES, r.apart * read); at += CACHE_LINE)
        for (int64_t row = 0; row < rows; row += r.apart)
            __builtin_prefetch((const char *)d->a + row * row_bytes + at);
    return r;
}

/* A last column on its own would have too few sums. */
ALWAYS_INLINE void any_dots(const gemm_dots *d, encoding stored) {
    dot_rows r = first_dot_rows(d, stored);
    int64_t rows = (int64_t)d->rows, end = stored == AS_ELEMENTS ? rows : r.apart;
    for (; r.first < end; r.first += stored == AS_ELEMENTS ? DOT_ROWS : 1) {
        while (r.first + (r.count - 1) * r.apart >= rows) r.count--;
        size_t column = 0;
        for (; d->columns - column >= DOT_COLUMNS && (DOT_COLUMNS == 4 || d->columns - column != 4);
             column += DOT_COLUMNS)
            dot_tile(d, r, column, DOT_COLUMNS, stored);
        for (; d->columns - column >= 2; column += 2) dot_tile(d, r, column, 2, stored);
        if (column < d->columns) dot_tile(d, r, column, 1, stored);
    }
}

ALWAYS_INLINE void any_pack(element *panels, const char *b, ptrdiff_t b_step, size_t rows,
                            size_t columns, size_t depth, encoding stored) {
    for (size_t row = 0; row < rows; row++) {
        element *to = panels + row * TILE_COLUMNS;
        ptrdiff_t at = (ptrdiff_t)row * b_step;
        size_t left = columns;
        for (; left >= TILE_COLUMNS; left -= TILE_COLUMNS) {
            UNROLLED for (int j = 0; j < TILE_COLUMNS; j += GEMM_LANES)
                store_bytes(to + j, (vbytes)fetch_stored(b, at + j, stored));
            at += TILE_COLUMNS;
            to += depth * TILE_COLUMNS;
        }
        for (; left >= GEMM_LANES; left -= GEMM_LANES, at += GEMM_LANES, to += GEMM_LANES)
            store_bytes(to, (vbytes)fetch_stored(b, at, stored));
        if (left > 0) store_bytes(to, (vbytes)fetch_first_stored(b, at, left, stored));
    }
}

#define GEMM_KERNELS(name, stored)                                                                 \
    static void name##_strip(const gemm_strip *s) { any_strip(s, stored); }                        \
    static void name##_dots(const gemm_dots *d) { any_dots(d, stored); }                           \
    static void name##_pack(void *panels, const void *b, ptrdiff_t b_step, size_t rows,            \
                            size_t columns, size_t depth) {                                        \
        any_pack(panels, b, b_step, rows, columns, depth, stored);                                 \
    }                                                                                              \
    static const gemm_kernels name = {TILE_ROWS,   TILE_COLUMNS, GEMM_LANES, name##_strip,         \
                                      name##_dots, name##_pack,  NULL};

GEMM_KERNELS(own_gemm, AS_ELEMENTS)
