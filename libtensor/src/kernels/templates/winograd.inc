/* The transforms of Winograd's F(4x4, 3x3), which evaluate polynomials at 0, infinity, and plus and
 * minus P and Q. Being nearly reciprocal, these two keep the factors closer to 1 than the usual 1
 * and 2 do, and so lose less to rounding. F(2x2, 3x3) has 1 in place of both. */

#define P 0.625
#define Q 1.5
#define PP (P * P)
#define QQ (Q * Q)
#define AT_P (1 / (2 * PP * (PP - QQ)))
#define AT_Q (1 / (2 * QQ * (QQ - PP)))

/* One row for each point. */
typedef real point_matrix[WINOGRAD_TILE][WINOGRAD_TILE];

/* clang-format off */
static const point_matrix OF_INPUT = {
    {PP * QQ, 0,       -PP - QQ, 0,        1, 0},
    {0,       -P * QQ, -QQ,      P,        1, 0},
    {0,       P * QQ,  -QQ,      -P,       1, 0},
    {0,       -Q * PP, -PP,      Q,        1, 0},
    {0,       Q * PP,  -PP,      -Q,       1, 0},
    {0,       PP * QQ, 0,        -PP - QQ, 0, 1}};
static const point_matrix OF_FILTER = {
    {(real)(1 / (PP * QQ)), 0,                 0},
    {(real)AT_P,            (real)(P * AT_P),  (real)(PP * AT_P)},
    {(real)AT_P,            (real)(-P * AT_P), (real)(PP * AT_P)},
    {(real)AT_Q,            (real)(Q * AT_Q),  (real)(QQ * AT_Q)},
    {(real)AT_Q,            (real)(-Q * AT_Q), (real)(QQ * AT_Q)},
    {0,                     0,                 1}};
static const point_matrix OF_RESULT = {
    {1, 0,  0,  0},
    {1, P,  PP, P * PP},
    {1, -P, PP, -P * PP},
    {1, Q,  QQ, Q * QQ},
    {1, -Q, QQ, -Q * QQ},
    {0, 0,  0,  1}};
static const point_matrix SMALL_INPUT = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}};
static const point_matrix SMALL_FILTER = {{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}};
static const point_matrix SMALL_RESULT = {{1, 0}, {1, 1}, {1, -1}, {0, 1}};
/* clang-format on */

/* Adds the terms first, first + step, ... The matrix is constant, so its zeros cost nothing. */
ALWAYS_INLINE vreal combine(const real *factors, const vreal *terms, int count, int first,
                            int step) {
    vreal sum = splat(0);
    bool is_begun = false;
    UNROLLED for (int i = count - 1; i >= first; i--) {
        if ((i - first) % step != 0 || factors[i] == 0) continue;
        sum = is_begun ? fused(splat(factors[i]), terms[i], sum) : factors[i] * terms[i];
        is_begun = true;
    }
    return sum;
}

/* Opposite points share the sums of the even terms and of the odd ones. */
ALWAYS_INLINE void evaluate(vreal *points, const vreal *terms, const point_matrix m, int side,
                            int tile) {
    points[0] = combine(m[0], terms, side, 0, 1);
    points[tile - 1] = combine(m[tile - 1], terms, side, 0, 1);
    UNROLLED for (int i = 1; i < tile - 1; i += 2) {
        vreal even = combine(m[i], terms, side, 0, 2), odd = combine(m[i], terms, side, 1, 2);
        points[i] = even + odd;
        points[i + 1] = even - odd;
    }
}

/* The transpose of that. */
ALWAYS_INLINE void collect(vreal *terms, const vreal *points, const point_matrix m, int side,
                           int tile) {
    vreal folded[WINOGRAD_TILE]; /* of two opposite points, the sum and then the difference */
    folded[0] = points[0];
    folded[tile - 1] = points[tile - 1];
    UNROLLED for (int j = 1; j < tile - 1; j += 2) {
        folded[j] = points[j] + points[j + 1];
        folded[j + 1] = points[j] - points[j + 1];
    }
    UNROLLED for (int i = 0; i < side; i++) {
        real factors[WINOGRAD_TILE] = {m[0][i]};
        factors[tile - 1] = m[tile - 1][i];
        UNROLLED for (int j = 1; j < tile - 1; j += 2) factors[j + i % 2] = m[j][i];
        terms[i] = combine(factors, folded, tile, 0, 1);
    }
}

/* Both transforms go along the rows, and then along the columns. */
ALWAYS_INLINE void to_points(const winograd_tile *given, const point_matrix m, int side, int tile) {
    const winograd_tile t = *given;
    for (size_t at = 0; at < t.length; at += LANES) {
        vreal halfway[WINOGRAD_TILE][WINOGRAD_TILE], in[WINOGRAD_TILE], out[WINOGRAD_TILE];
        const real *row = (const real *)t.image.data + at;
        for (int i = 0; i < side; i++, row += t.image.row) {
            unsigned present = t.rows >> i & 1 ? t.columns : 0, all = (1u << side) - 1;
            if (LIKELY((present & all) == all))
                UNROLLED for (int j = 0; j < side; j++) in[j] = load(row + j * t.image.column);
            else
                UNROLLED for (int j = 0; j < side; j++) in[j] =
                    present >> j & 1 ? load(row + j * t.image.column) : splat(0);
            /* Tiles come in rows, and each overlaps the one before by two columns. */
            if (side == tile)
                UNROLLED for (int j = side; j < 2 * side - 2; j++)
                    __builtin_prefetch(row + j * t.image.column);
            evaluate(out, in, m, side, tile);
            UNROLLED for (int j = 0; j < tile; j++) halfway[j][i] = out[j];
        }
        real *column = (real *)t.points.data + at;
        for (int j = 0; j < tile; j++, column += t.points.column) {
            evaluate(out, halfway[j], m, side, tile);
            UNROLLED for (int i = 0; i < tile; i++) store(column + i * t.points.row, out[i]);
        }
    }
}

ALWAYS_INLINE bool from_points(const winograd_tile *given, const point_matrix m, int side,
                               int tile) {
    const winograd_tile t = *given;
    limits l = limits_of(&t.finish);
    vreal zeros = splat(0); /* until it meets an infinity or a NaN */
    for (size_t at = 0; at < t.length; at += LANES) {
        vreal halfway[WINOGRAD_TILE][WINOGRAD_TILE], in[WINOGRAD_TILE], out[WINOGRAD_TILE];
        const real *row = (const real *)t.points.data + at;
        for (int i = 0; i < tile; i++, row += t.points.row) {
            UNROLLED for (int j = 0; j < tile; j++) in[j] = load(row + j * t.points.column);
            collect(out, in, m, side, tile);
            UNROLLED for (int j = 0; j < side; j++) halfway[j][i] = out[j];
        }
        vreal shift = t.bias ? load((const real *)t.bias + at) : splat(0), seen = splat(0);
        for (int j = 0; j < side && t.columns >> j & 1; j++) {
            collect(out, halfway[j], m, side, tile);
            seen += (out[0] + out[1]) + (out[side - 2] + out[side - 1]);
            ptrdiff_t place = (ptrdiff_t)at + j * t.image.column;
            const real *next =
                (t.finish.residual ? (const real *)t.finish.residual : (const real *)t.image.data) +
                place + side * t.image.column;
            UNROLLED for (int i = 0; i < side; i++) __builtin_prefetch(next + i * t.image.row);
            UNROLLED for (int i = 0; i < side; i++, place += t.image.row) if (t.rows >> i & 1)
                store((real *)t.image.data + place, finished(out[i] + shift, &t.finish, l, place));
        }
        zeros += seen * 0;
    }
    return !any(zeros != zeros);
}

#define FORM(name, result, INPUT, FILTER, RESULT)                                                  \
    static void name##_from_input(const winograd_tile *t) {                                        \
        to_points(t, INPUT, result + 2, result + 2);                                               \
    }                                                                                              \
    static void name##_from_filter(const winograd_tile *t) {                                       \
        to_points(t, FILTER, WINOGRAD_FILTER, result + 2);                                         \
    }                                                                                              \
    static bool name##_to_result(const winograd_tile *t) {                                         \
        return from_points(t, RESULT, result, result + 2);                                         \
    }                                                                                              \
    static const winograd_form name = {result, result + 2, name##_from_input, name##_from_filter,  \
                                       name##_to_result};

FORM(large, WINOGRAD_RESULT, OF_INPUT, OF_FILTER, OF_RESULT)
FORM(small, 2, SMALL_INPUT, SMALL_FILTER, SMALL_RESULT)

/* ---- The two more that the gradient of a weight needs ---- */

static bool from_result(winograd_grid to, winograd_grid from, const void *bias, size_t length) {
    to_points(&(winograd_tile){from, to, length, ~0u, ~0u, bias}, OF_RESULT, WINOGRAD_RESULT,
              WINOGRAD_TILE);
    return true;
}

static bool to_filter(winograd_grid to, winograd_grid from, const void *bias, size_t length) {
    return from_points(&(winograd_tile){to, from, length, ~0u, ~0u, bias}, OF_FILTER,
                       WINOGRAD_FILTER, WINOGRAD_TILE);
}

static void install_winograd(convolution_kernels *k, layer_kernels *layers) {
    layers->winograd[WINOGRAD_4X4] = large;
    layers->winograd[WINOGRAD_2X2] = small;
    k->winograd[FROM_RESULT] = from_result;
    k->winograd[TO_FILTER] = to_filter;
}
