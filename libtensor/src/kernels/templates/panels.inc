/* The unblocked ends of the blocked factorisations. Vectors run down the columns of a panel, and
 * past their ends into its padding. */
#include "kernels/templates/numbers.h"

/* A chunk has enough sums to hide the latency of each. */
enum { CHUNK_VECTORS = 4 / PARTS, CHUNK = CHUNK_VECTORS * LANES, MOST_HEIGHT = 4 };

_Static_assert(CHUNK * sizeof(number) <= PANEL_PADDING_BYTES, "a chunk must fit the padding");

ALWAYS_INLINE number *column_of(panel p, int64_t column) {
    return (number *)p.data + column * p.pitch;
}

static bool is_finite(const void *elements, int64_t count) {
    const real *parts = elements;
    vbits spoiled = {0};
    int64_t i = 0;
    for (count *= PARTS; i + LANES <= count; i += LANES) spoiled |= (vbits)(load(parts + i) * 0);
    spoiled |= (vbits)(load_up_to(parts + i, count - i) * 0);
    return !any_byte((vbytes)(spoiled & ~SIGN_BIT));
}

static void swap(void *first, void *second, int64_t count) {
    real *a = first, *b = second;
    for (count *= PARTS; count > 0; count -= LANES, a += LANES, b += LANES) {
        vreal kept = load_up_to(a, count);
        store_up_to(a, load_up_to(b, count), count);
        store_up_to(b, kept, count);
    }
}

/* ---- Triangular solves ---- */

/* Solves `height` rows from row i on. Past the last row, that one is repeated and dropped. */
ALWAYS_INLINE void substitute_rows(lane_number solved[][CHUNK_VECTORS], const number *t,
                                   steps t_steps, int64_t i, int64_t rows, bool unit_diagonal,
                                   int height, int vectors) {
    const number *factors[MOST_HEIGHT];
    numbers x[MOST_HEIGHT][CHUNK_VECTORS];
    UNROLLED for (int r = 0; r < height; r++) {
        int64_t row = min64(i + r, rows - 1);
        factors[r] = t + row * t_steps.row;
        UNROLLED for (int v = 0; v < vectors; v++) x[r][v] = get(&solved[row][v]);
    }
    for (int64_t k = 0; k < i; k++)
        UNROLLED for (int r = 0; r < height; r++) UNROLLED for (int v = 0; v < vectors; v++)
            x[r][v] =
                less_product(x[r][v], spread(factors[r] + k * t_steps.column), get(&solved[k][v]));
    UNROLLED for (int r = 0; r < height; r++) {
        if (i + r >= rows) return;
        const number *own = factors[r] + i * t_steps.column;
        UNROLLED for (int k = 0; k < r; k++) UNROLLED for (int v = 0; v < vectors; v++) x[r][v] =
            less_product(x[r][v], spread(own + k * t_steps.column), x[k][v]);
        if (!unit_diagonal) {
            divisor d = divisor_of(spread(own + r * t_steps.column));
            UNROLLED for (int v = 0; v < vectors; v++) x[r][v] = quotient(x[r][v], d);
        }
        UNROLLED for (int v = 0; v < vectors; v++) set(&solved[i + r][v], x[r][v]);
    }
}

/* All is loaded before anything is stored, since a load waits for a masked store that it is near.
 */
ALWAYS_INLINE void substitute_vectors(const number *t, steps t_steps, number *b, ptrdiff_t b_row,
                                      int64_t rows, bool unit_diagonal, int vectors,
                                      int64_t count) {
    lane_number solved[MAX_SUBSTITUTED_ROWS][CHUNK_VECTORS];
    int height = vectors == 1 ? MOST_HEIGHT : 2;
    for (int64_t i = 0; i < rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++)
            set(&solved[i][v],
                count == 1 ? spread(b + i * b_row) : fetch(b + i * b_row + v * LANES, count));
    for (int64_t i = 0; i < rows; i += height)
        substitute_rows(solved, t, t_steps, i, rows, unit_diagonal, height, vectors);
    for (int64_t i = 0; i < rows; i++) UNROLLED for (int v = 0; v < vectors; v++) {
            if (count == 1)
                put(b + i * b_row, get(&solved[i][v]));
            else
                deposit(b + i * b_row + v * LANES, get(&solved[i][v]), count);
        }
}

static void substitute(const void *t, steps t_steps, void *sides, ptrdiff_t b_row, int64_t rows,
                       int64_t columns, bool unit_diagonal) {
    number *b = sides;
    for (; columns >= CHUNK; columns -= CHUNK, b += CHUNK)
        substitute_vectors(t, t_steps, b, b_row, rows, unit_diagonal, CHUNK_VECTORS, LANES);
    for (; columns > 0; columns -= LANES, b += LANES)
        substitute_vectors(t, t_steps, b, b_row, rows, unit_diagonal, 1, columns);
}

/* ---- LU and Cholesky. A column is brought up to date when its turn comes. ---- */

/* Takes each earlier column, times its factor, from column j, from row `first` down. */
ALWAYS_INLINE void subtract_earlier(panel p, int64_t j, int64_t first, const number *factors,
                                    ptrdiff_t step, bool conjugated) {
    number *column = column_of(p, j);
    for (int64_t i = first; i < p.rows; i += CHUNK) {
        numbers x[CHUNK_VECTORS];
        UNROLLED for (int v = 0; v < CHUNK_VECTORS; v++) x[v] =
            fetch(column + i + v * LANES, LANES);
        for (int64_t k = 0; k < j; k++) {
            numbers factor = spread(factors + k * step);
            if (conjugated) factor = conjugate(factor);
            UNROLLED for (int v = 0; v < CHUNK_VECTORS; v++) x[v] =
                less_product(x[v], fetch(column_of(p, k) + i + v * LANES, LANES), factor);
        }
        UNROLLED for (int v = 0; v < CHUNK_VECTORS; v++)
            deposit(column + i + v * LANES, x[v], LANES);
    }
}

/* The first of the largest. */
static int64_t position_of_largest(const number *x, int64_t count) {
    vreal sizes = splat(0);
    for (int64_t i = 0; i < count; i += LANES)
        sizes = greater_of(sizes, size_of(fetch(x + i, LANES)));
    real largest = 0;
    for (int lane = 0; lane < LANES; lane++)
        largest = sizes[lane] > largest ? sizes[lane] : largest;
    int64_t at = 0;
    while (at < count && !any(size_of(fetch(x + at, LANES)) == largest)) at += LANES;
    while (at < count && size_of(spread(x + at))[0] != largest) at++;
    return at < count ? at : 0; /* an overflow may have left only NaN */
}

ALWAYS_INLINE void swap_rows(panel p, int64_t first, int64_t second) {
    for (int64_t k = 0; k < p.columns && first != second; k++) {
        number *column = column_of(p, k), kept = column[first];
        column[first] = column[second];
        column[second] = kept;
    }
}

static void unswap(panel p, const int64_t *pivots) {
    for (int64_t row = p.rows - 1; row >= 0; row--) swap_rows(p, row, pivots[row]);
}

/* Row j of U, right of the diagonal. Its sums are independent, where those of a column are not. */
ALWAYS_INLINE void finish_row(panel p, int64_t j) {
    for (int64_t later = j + 1; later < p.columns; later++) {
        number *column = column_of(p, later);
        numbers x = spread(column + j);
        for (int64_t k = 0; k < j; k++)
            x = less_product(x, spread(column_of(p, k) + j), spread(column + k));
        put(column + j, x);
    }
}

static void lu_panel(panel p, int64_t *pivots) {
    for (int64_t j = 0; j < p.columns; j++) {
        number *column = column_of(p, j);
        subtract_earlier(p, j, j, column, 1, false);
        int64_t pivot = pivots[j] = j + position_of_largest(column + j, p.rows - j);
        swap_rows(p, j, pivot);
        finish_row(p, j);
        if (size_of(spread(column + j))[0] == 0) continue;
        divisor d = divisor_of(spread(column + j));
        for (int64_t i = j + 1; i < p.rows; i += LANES)
            deposit(column + i, quotient(fetch(column + i, LANES), d), LANES);
    }
}

/* Vectors start above the diagonal, so that none straddles two cache lines. */
static bool cholesky_panel(panel p) {
    for (int64_t j = 0; j < p.columns; j++) {
        number *column = column_of(p, j);
        int64_t first = j - j % LANES;
        subtract_earlier(p, j, first, column_of(p, 0) + j, p.pitch, true);
        if (!(column[j].parts[0] > 0)) return false;
        vreal diagonal = root(spread(column + j).re);
        for (int64_t i = first; i < p.rows; i += LANES)
            deposit(column + i, shrunk(fetch(column + i, LANES), diagonal), LANES);
        put(column + j, from_real(diagonal));
    }
    return true;
}

/* ---- QR ---- */

/* The sum of conj(a) * b, in every lane. */
static numbers inner_product(const number *a, const number *b, int64_t count) {
    numbers sums[CHUNK_VECTORS] = {0};
    for (int64_t i = 0; i < count; i += CHUNK)
        UNROLLED for (int v = 0; v < CHUNK_VECTORS; v++) sums[v] = less_product(
            sums[v], conjugate(fetch(a + i + v * LANES, LANES)), fetch(b + i + v * LANES, LANES));
    numbers total = {0};
    UNROLLED for (int v = 0; v < CHUNK_VECTORS; v++) total = minus(total, sums[v]);
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) {
        total.re[i] += total.re[i + half];
        if (IS_COMPLEX) total.im[i] += total.im[i + half];
    }
    return (numbers){splat(total.re[0]), splat(total.im[0])};
}

static void scale_column(number *x, int64_t count, numbers factor) {
    for (int64_t i = 0; i < count; i += LANES)
        deposit(x + i, product(fetch(x + i, LANES), factor), LANES);
}

/* Turns x into v. It is scaled first only if its squares leave the range. */
static reflector reflect_column(number *x, int64_t count) {
    const real least = SMALLEST_NORMAL * TWO_TO_MANTISSA * TWO_TO_MANTISSA;
    vreal squares = inner_product(x + 1, x + 1, count - 1).re, scale = splat(1);
    vmask has_tail = squares > 0;
    if (!(squares[0] > least && plus_square(squares, spread(x))[0] < 1 / least)) {
        has_tail = size_of(spread(x + 1 + position_of_largest(x + 1, count - 1))) > 0;
        scale = normaliser(size_of(spread(x + position_of_largest(x, count))));
        scale_column(x, count, from_real(scale));
        squares = inner_product(x + 1, x + 1, count - 1).re;
    }
    reflector h = reflector_of(spread(x), squares, has_tail);
    scale_column(x + 1, count - 1, h.scale);
    put(x, from_real(splat(1)));
    h.beta /= scale;
    return h;
}

static void qr_panel(panel p, void *factor, ptrdiff_t factor_row) {
    number *t = factor;
    for (int64_t j = 0; j < p.columns; j++) {
        int64_t count = p.rows - j;
        number *v = column_of(p, j) + j, overlaps[MAX_REFLECTED_COLUMNS];
        reflector h = reflect_column(v, count);
        for (int64_t k = 0; k < j; k++)
            put(overlaps + k, product(h.tau, inner_product(column_of(p, k) + j, v, count)));
        for (int64_t k = j + 1; k < p.columns; k++) {
            number *x = column_of(p, k) + j;
            numbers share = product(conjugate(h.tau), inner_product(v, x, count));
            for (int64_t i = 0; i < count; i += LANES)
                deposit(x + i, less_product(fetch(x + i, LANES), fetch(v + i, LANES), share),
                        LANES);
        }
        for (int64_t i = 0; i < j; i++) {
            numbers sum = {0};
            for (int64_t k = i; k < j; k++)
                sum = less_product(sum, spread(t + k * factor_row + i), spread(overlaps + k));
            put(t + j * factor_row + i, sum);
        }
        put(t + j * factor_row + j, h.tau);
        put(v, from_real(h.beta));
    }
}

static const panel_kernels own_panels = {is_finite, swap,           substitute, lu_panel,
                                         unswap,    cholesky_panel, qr_panel};
