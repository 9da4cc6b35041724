/* Factorisations of small matrices, one in each lane. Where they differ, masks replace branches. */
#include "kernels/templates/numbers.h"

static lane_set lanes_of(vmask mask) {
    lane_set found = 0;
    if (any(mask))
        for (int lane = 0; lane < LANES; lane++) found |= (lane_set)(mask[lane] != 0) << lane;
    return found;
}

static void identity_in_lanes(void *matrices, int64_t rows, int64_t sides) {
    lane_number *b = matrices;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < sides; j++) set(b++, from_real(splat(i == j)));
}

ALWAYS_INLINE void swap_where(vmask mask, lane_number *first, lane_number *second, int64_t count) {
    for (int64_t j = 0; j < count; j++) {
        numbers a = get(first + j), b = get(second + j);
        set(first + j, pick(mask, b, a));
        set(second + j, pick(mask, a, b));
    }
}

/* The product is rounded before it is subtracted. With an FMA, the error of a multiplier such as
 * 1/3 would survive as a pivot, and [[1, 2], [3, 6]] would have an inverse. */
static void lu_in_lanes(void *matrices, int64_t rows, int64_t columns, void *pivots, void *sides_of,
                        int64_t sides) {
    lane_number *a = matrices, *b = sides_of;
    for (int64_t k = 0; k < min64(rows, columns); k++) {
        lane_number *top = a + k * columns;
        vreal largest = size_of(get(top + k)), pivot = splat((real)k), row = pivot;
        for (int64_t i = k + 1; i < rows; i++) {
            vreal size = size_of(get(a + i * columns + k));
            row += 1;
            pivot = choose(size > largest, row, pivot);
            largest = choose(size > largest, size, largest);
        }
        ((vreal *)pivots)[k] = pivot;
        row = splat((real)k);
        for (int64_t i = k + 1; i < rows; i++) {
            row += 1;
            if (!any(pivot == row)) continue;
            swap_where(pivot == row, top, a + i * columns, columns);
            swap_where(pivot == row, b + k * sides, b + i * sides, sides);
        }
        divisor d = divisor_of(pick(largest == 0, from_real(splat(1)), get(top + k)));
        for (lane_number *x = top + columns; x < a + rows * columns; x += columns) {
            numbers multiplier = quotient(get(x + k), d);
            set(x + k, multiplier);
            for (int64_t j = k + 1; j < columns; j++)
                set(x + j, minus(get(x + j), product(multiplier, get(top + j))));
        }
    }
}

static lane_set substitute_in_lanes(const void *triangles, int64_t rows, void *sides_of,
                                    int64_t sides, bool upper, bool unit_diagonal) {
    vmask is_singular = (vmask)splat(0);
    ptrdiff_t step = upper ? -1 : 1, start = upper ? rows - 1 : 0;
    lane_number *b = sides_of;
    for (int64_t done = 0, i = start; done < rows; done++, i += step) {
        const lane_number *t = (const lane_number *)triangles + i * rows;
        numbers diagonal = unit_diagonal ? from_real(splat(1)) : get(t + i);
        divisor d = divisor_of(diagonal);
        is_singular |= size_of(diagonal) == 0;
        for (int64_t j = 0; j < sides; j++) {
            numbers x = get(b + i * sides + j);
            for (int64_t k = start; k != i; k += step)
                x = less_product(x, get(t + k), get(b + k * sides + j));
            set(b + i * sides + j, unit_diagonal ? x : quotient(x, d));
        }
    }
    return lanes_of(is_singular);
}

static lane_set cholesky_in_lanes(void *matrices, int64_t rows) {
    vmask has_failed = (vmask)splat(0);
    lane_number *a = matrices;
    for (int64_t j = 0; j < rows; j++) {
        lane_number *top = a + j * rows;
        vreal diagonal = {0};
        for (int64_t i = j; i < rows; i++) {
            lane_number *row = a + i * rows;
            numbers x = get(row + j);
            for (int64_t k = 0; k < j; k++)
                x = less_product(x, get(row + k), conjugate(get(top + k)));
            if (i == j) {
                has_failed |= ~(x.re > 0);
                diagonal = root(x.re);
            }
            set(top + i, from_real(splat(0)));
            set(row + j, i == j ? from_real(diagonal) : shrunk(x, diagonal));
        }
    }
    return lanes_of(has_failed);
}

/* Applies I - tau v v^H to the first `count` columns of x. The first element of v is 1. */
static void reflect_in_lanes(const lane_number *v, ptrdiff_t v_row, numbers tau, lane_number *x,
                             ptrdiff_t x_row, int64_t rows, int64_t count) {
    for (; count > 0; count--, x++) {
        numbers sum = negated(get(x));
        for (int64_t i = 1; i < rows; i++)
            sum = less_product(sum, conjugate(get(v + i * v_row)), get(x + i * x_row));
        numbers share = product(tau, negated(sum));
        set(x, minus(get(x), share));
        for (int64_t i = 1; i < rows; i++)
            set(x + i * x_row, less_product(get(x + i * x_row), get(v + i * v_row), share));
    }
}

static void qr_in_lanes(void *matrices, int64_t rows, int64_t columns, void *scratch,
                        void *sides_of, int64_t sides) {
    lane_number *a = matrices, *taus = scratch, *b = sides_of;
    int64_t count = min64(rows, columns);
    for (int64_t j = 0; j < count; j++) {
        lane_number *v = a + j * columns + j;
        int64_t end = (rows - j) * columns;
        vreal tail = {0}, squares = {0};
        for (int64_t i = columns; i < end; i += columns)
            tail = greater_of(tail, size_of(get(v + i)));
        vreal scale = normaliser(greater_of(tail, size_of(get(v))));
        for (int64_t i = columns; i < end; i += columns)
            squares = plus_square(squares, scaled(get(v + i), scale));
        reflector h = reflector_of(scaled(get(v), scale), squares, tail > 0);
        for (int64_t i = columns; i < end; i += columns)
            set(v + i, product(scaled(get(v + i), scale), h.scale));
        set(v, from_real(h.beta / scale));
        set(taus + j, h.tau);
        reflect_in_lanes(v, columns, conjugate(h.tau), v + 1, columns, rows - j, columns - j - 1);
    }
    for (int64_t j = count - 1; j >= 0; j--) {
        lane_number *v = a + j * columns + j;
        if (sides > 0)
            reflect_in_lanes(v, columns, get(taus + j), b + j * sides + j, sides, rows - j,
                             sides - j);
        for (int64_t i = 1; i < rows - j; i++) set(v + i * columns, from_real(splat(0)));
    }
}

static const lane_kernels own_lanes = {
    LANES, lu_in_lanes, substitute_in_lanes, cholesky_in_lanes, qr_in_lanes, identity_in_lanes};
