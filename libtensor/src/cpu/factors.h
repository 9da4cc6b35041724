/* Blocked factorisations of one matrix. Nearly all of their work is in matrix products. Where one
 * gives TFT_ERR_LINALG, it leaves the message to its caller. */
#pragma once

#include "cpu/blocks.h"

/* b = inverse(t) @ b. Only that triangle of t is read, and a zero on its diagonal is divided by. */
tft_status solve_triangular(block t, block b, bool upper, bool unit_diagonal);

/* The inverse of what factor_lu() was given. */
tft_status invert_lu(block out, block factors, const int64_t *pivots);

bool has_zero_on_diagonal(block t);

/* In place. Row i was swapped with row pivots[i], for each i in turn. */
tft_status factor_lu(block a, int64_t *pivots);

/* Where those swaps take each row from. A pivot that is no row is TFT_ERR_INDEX. */
tft_status order_of_swaps(int64_t *order, int64_t rows, const int64_t *pivots, int64_t count);

/* Reads the lower triangle of a. */
tft_status factor_cholesky(block lower, block a);

/* q has as many columns as r has rows, or none. */
tft_status factor_qr(block q, block r, block a);
