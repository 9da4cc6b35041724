/* The transforms of Winograd's F(4x4, 3x3), which evaluate polynomials at 0, infinity, and plus and
 * minus P and Q. Being nearly reciprocal, these two keep the factors closer to 1 than the usual 1
 * and 2 do, and so lose less to rounding. */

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
ALWAYS_INLINE void evaluate(vreal *points, const vreal *terms, const point_matrix m, int side) {
    points[0] = combine(m[0], terms, side, 0, 1);
    points[5] = combine(m[5], terms, side, 0, 1);
    UNROLLED for (int i = 1; i < 5; i += 2) {
        vreal even = combine(m[i], terms, side, 0, 2), odd = combine(m[i], terms, side, 1, 2);
        points[i] = even + odd;
        points[i + 1] = even - odd;
    }
}

/* The transpose of that. */
ALWAYS_INLINE void collect(vreal *terms, const vreal *points, const point_matrix m, int side) {
    const vreal *p = points, even[] = {p[0], p[1] + p[2], p[3] + p[4], p[5]},
                odd[] = {p[0], p[1] - p[2], p[3] - p[4], p[5]};
    UNROLLED for (int i = 0; i < side; i++) terms[i] =
        combine((const real[]){m[0][i], m[1][i], m[3][i], m[5][i]}, i % 2 ? odd : even, 4, 0, 1);
}

/* Along the rows, and then along the columns. */
ALWAYS_INLINE bool transform(winograd_grid to, winograd_grid from, const real *bias, size_t length,
                             const point_matrix m, int side, bool to_points) {
    int before = to_points ? side : WINOGRAD_TILE, after = to_points ? WINOGRAD_TILE : side;
    vreal zeros = splat(0); /* until it meets an infinity or a NaN */
    for (size_t at = 0; at < length; at += LANES) {
        vreal halfway[WINOGRAD_TILE][WINOGRAD_TILE], in[WINOGRAD_TILE], out[WINOGRAD_TILE];
        const real *row = (const real *)from.data + at;
        for (int i = 0; i < before; i++, row += from.row) {
            UNROLLED for (int j = 0; j < before; j++) in[j] = load(row + j * from.column);
            to_points ? evaluate(out, in, m, side) : collect(out, in, m, side);
            UNROLLED for (int j = 0; j < after; j++) halfway[j][i] = out[j];
        }
        real *column = (real *)to.data + at;
        vreal shift = !to_points && bias ? load(bias + at) : splat(0), seen = splat(0);
        for (int j = 0; j < after; j++, column += to.column) {
            to_points ? evaluate(out, halfway[j], m, side) : collect(out, halfway[j], m, side);
            UNROLLED for (int i = 0; i < after; i++)
                store(column + i * to.row, to_points ? out[i] : out[i] + shift);
            if (!to_points) seen += (out[0] + out[1]) + (out[after - 2] + out[after - 1]);
        }
        zeros += seen * 0;
    }
    return !any(zeros != zeros);
}

#define TRANSFORM(name, ...)                                                                       \
    static bool name(winograd_grid to, winograd_grid from, const void *bias, size_t length) {      \
        return transform(to, from, bias, length, __VA_ARGS__);                                     \
    }

TRANSFORM(from_input, OF_INPUT, WINOGRAD_TILE, true)
TRANSFORM(from_filter, OF_FILTER, WINOGRAD_FILTER, true)
TRANSFORM(from_result, OF_RESULT, WINOGRAD_RESULT, true)
TRANSFORM(to_filter, OF_FILTER, WINOGRAD_FILTER, false)
TRANSFORM(to_result, OF_RESULT, WINOGRAD_RESULT, false)

static void install_winograd(convolution_kernels *k) {
    k->winograd[FROM_INPUT] = from_input;
    k->winograd[FROM_FILTER] = from_filter;
    k->winograd[FROM_RESULT] = from_result;
    k->winograd[TO_FILTER] = to_filter;
    k->winograd[TO_RESULT] = to_result;
}
