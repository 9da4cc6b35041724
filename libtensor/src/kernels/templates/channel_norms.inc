/* The two passes of a norm of channels, in either direction. Sums move into doubles while their
 * chains are still short. */

enum {
    CHAIN_LENGTH = 32,
    ROW_GROUP = 8,     /* the rows of a column that are added in registers */
    MOST_COLUMNS = 512 /* whose sums and coefficients are held at once */
};

ALWAYS_INLINE int moment_count(bool is_backward) {
    return is_backward ? MOMENTS : SUM_OF_GRADIENTS;
}

#define EACH_MOMENT UNROLLED for (int m = 0; m < moment_count(is_backward); m++)

ALWAYS_INLINE void add_terms(vreal *sums, vreal deviation, vreal gradient, bool is_backward) {
    sums[SUM_OF_DEVIATIONS] += deviation;
    sums[SUM_OF_SQUARES] = fused(deviation, deviation, sums[SUM_OF_SQUARES]);
    if (!is_backward) return;
    sums[SUM_OF_GRADIENTS] += gradient;
    sums[SUM_OF_PRODUCTS] = fused(gradient, deviation, sums[SUM_OF_PRODUCTS]);
}

ALWAYS_INLINE void move_sums(double *totals, vreal *even, vreal *odd, bool is_backward) {
    EACH_MOMENT {
        real total;
        sum_lanes(&total, even[m] + odd[m], NULL, 0, 1);
        totals[m] += total;
        even[m] = odd[m] = splat(0);
    }
}

/* Without a gradient, x stands in for it and is not read twice. */
ALWAYS_INLINE const real *gradient_of(const channel_block *b, bool is_backward) {
    return is_backward ? b->gradient : b->x;
}

ALWAYS_INLINE void measure_runs(const channel_block *b, bool is_backward) {
    ptrdiff_t run = b->run, pairs = run - run % (2 * LANES), whole = run - run % LANES;
    vmask is_ragged; /* the lanes of a run's last vector that no whole one has had */
    UNROLLED for (int i = 0; i < LANES; i++) is_ragged[i] = i >= LANES - run % LANES ? -1 : 0;
    for (ptrdiff_t column = 0; column < b->columns; column++) {
        vreal even[MOMENTS] = {0}, odd[MOMENTS] = {0};
        double totals[MOMENTS] = {0};
        real shift = (real)b->coefficients[SHIFT * b->table_row + column];
        size_t added = 0;
        for (ptrdiff_t row = 0; row < b->rows; row++) {
            const real *x = (const real *)b->x + row * b->pitch + column * run;
            const real *g = gradient_of(b, is_backward) + row * b->pitch + column * run;
            for (ptrdiff_t i = 0; i < pairs; i += 2 * LANES) {
                add_terms(even, load(x + i) - shift, load(g + i), is_backward);
                add_terms(odd, load(x + i + LANES) - shift, load(g + i + LANES), is_backward);
                if (++added % CHAIN_LENGTH == 0) move_sums(totals, even, odd, is_backward);
            }
            if (pairs < whole)
                add_terms(even, load(x + pairs) - shift, load(g + pairs), is_backward);
            if (whole < run)
                add_terms(odd, only(is_ragged, load(x + run - LANES) - shift),
                          only(is_ragged, load(g + run - LANES)), is_backward);
        }
        move_sums(totals, even, odd, is_backward);
        EACH_MOMENT b->moments[m * b->table_row + column] = totals[m];
    }
}

ALWAYS_INLINE void add_down(real sums[][MOST_COLUMNS], const real *shifts, const real *x,
                            const real *g, ptrdiff_t pitch, ptrdiff_t rows, ptrdiff_t column,
                            bool is_backward, bool is_single) {
    vreal group[MOMENTS] = {0}, shift = load_or_splat(shifts + column, is_single);
    for (ptrdiff_t at = column; rows > 0; rows--, at += pitch)
        add_terms(group, load_or_splat(x + at, is_single) - shift, load_or_splat(g + at, is_single),
                  is_backward);
    EACH_MOMENT store_or_first(sums[m] + column,
                               load_or_splat(sums[m] + column, is_single) + group[m], is_single);
}

ALWAYS_INLINE void measure_columns(const channel_block *b, ptrdiff_t first, ptrdiff_t columns,
                                   bool is_backward) {
    real sums[MOMENTS][MOST_COLUMNS], shifts[MOST_COLUMNS];
    double *totals = b->moments + first;
    ptrdiff_t pitch = b->pitch, table_row = b->table_row;
    for (ptrdiff_t j = 0; j < columns; j++)
        shifts[j] = (real)b->coefficients[SHIFT * table_row + first + j];
    EACH_MOMENT memset(totals + m * table_row, 0, (size_t)columns * sizeof(double));
    for (ptrdiff_t row = 0; row < b->rows;) {
        EACH_MOMENT memset(sums[m], 0, (size_t)columns * sizeof(real));
        for (ptrdiff_t end = min64(row + CHAIN_LENGTH * ROW_GROUP, b->rows); row < end;
             row += ROW_GROUP) {
            const real *x = (const real *)b->x + row * pitch + first;
            const real *g = gradient_of(b, is_backward) + row * pitch + first;
            ptrdiff_t j = 0, rows = min64(ROW_GROUP, end - row);
            for (; rows == ROW_GROUP && j + LANES <= columns; j += LANES)
                add_down(sums, shifts, x, g, pitch, ROW_GROUP, j, is_backward, false);
            for (; j + LANES <= columns; j += LANES)
                add_down(sums, shifts, x, g, pitch, rows, j, is_backward, false);
            for (; j < columns; j++)
                add_down(sums, shifts, x, g, pitch, rows, j, is_backward, true);
        }
        EACH_MOMENT for (ptrdiff_t j = 0; j < columns; j++) totals[m * table_row + j] += sums[m][j];
    }
}

#undef EACH_MOMENT

static void measure_channels(const channel_block *b) {
    if (b->run > 1) {
        b->gradient ? measure_runs(b, true) : measure_runs(b, false);
        return;
    }
    for (ptrdiff_t first = 0; first < b->columns; first += MOST_COLUMNS) {
        ptrdiff_t count = min64(MOST_COLUMNS, b->columns - first);
        b->gradient ? measure_columns(b, first, count, true)
                    : measure_columns(b, first, count, false);
    }
}

#define EACH_COEFFICIENT UNROLLED for (int k = 0; k < SLOPE + is_backward; k++)

ALWAYS_INLINE void transform_at(const channel_block *b, ptrdiff_t at, const vreal *c,
                                bool is_backward, bool is_single) {
    vreal v = load_or_splat((const real *)b->x + at, is_single) - c[SHIFT];
    v = fused(v, c[SCALE], c[OFFSET]);
    if (is_backward)
        v = fused(load_or_splat((const real *)b->gradient + at, is_single), c[SLOPE], v);
    store_or_first((real *)b->out + at, v, is_single);
}

ALWAYS_INLINE void transform_runs(const channel_block b, bool is_backward) {
    for (ptrdiff_t column = 0; column < b.columns; column++) {
        vreal c[COEFFICIENTS] = {0};
        EACH_COEFFICIENT c[k] = splat((real)b.coefficients[k * b.table_row + column]);
        for (ptrdiff_t row = 0; row < b.rows; row++) {
            ptrdiff_t at = row * b.pitch + column * b.run, last = at + b.run - LANES;
            for (; at < last; at += LANES) transform_at(&b, at, c, is_backward, false);
            transform_at(&b, last, c, is_backward, false);
        }
    }
}

ALWAYS_INLINE void transform_columns(const channel_block b, ptrdiff_t first, ptrdiff_t columns,
                                     bool is_backward) {
    real table[COEFFICIENTS][MOST_COLUMNS];
    vreal c[COEFFICIENTS] = {0};
    EACH_COEFFICIENT for (ptrdiff_t j = 0; j < columns; j++) table[k][j] =
        (real)b.coefficients[k * b.table_row + first + j];
    for (ptrdiff_t row = 0, at = first; row < b.rows; row++, at += b.pitch) {
        ptrdiff_t j = 0;
        for (; j + LANES <= columns; j += LANES) {
            EACH_COEFFICIENT c[k] = load(table[k] + j);
            transform_at(&b, at + j, c, is_backward, false);
        }
        for (; j < columns; j++) {
            EACH_COEFFICIENT c[k] = splat(table[k][j]);
            transform_at(&b, at + j, c, is_backward, true);
        }
    }
}

#undef EACH_COEFFICIENT

static void transform_channels(const channel_block *b) {
    if (b->run > 1) {
        b->gradient ? transform_runs(*b, true) : transform_runs(*b, false);
        return;
    }
    for (ptrdiff_t first = 0; first < b->columns; first += MOST_COLUMNS) {
        ptrdiff_t count = min64(MOST_COLUMNS, b->columns - first);
        b->gradient ? transform_columns(*b, first, count, true)
                    : transform_columns(*b, first, count, false);
    }
}
