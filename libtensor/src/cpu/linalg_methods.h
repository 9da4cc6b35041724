/* The ways to run a command of linear algebra on some matrices of its batch. Where one gives
 * TFT_ERR_LINALG, it leaves the message to its caller. */
#pragma once

#include <math.h>

#include "command/command.h"
#include "cpu/blocks.h"

enum { MAX_LINALG_OUTPUTS = 3 };

/* Dense matrices, one after another. A vector is one row. One that is absent has no data. */
typedef struct {
    block first;
    ptrdiff_t step; /* in bytes; 0 if one serves the whole batch */
} matrices;

static inline block matrix_number(matrices m, int64_t index) {
    if (m.first.data) m.first.data += index * m.step;
    return m.first;
}

typedef struct {
    command_kind kind;
    linalg_parameters options;
    int64_t count;
    matrices a, b, outputs[MAX_LINALG_OUTPUTS];
} linalg_problem;

/* ---- Small matrices, one in each lane of a vector ---- */

/* How many at a time, or 0 if this is not the way. */
int lanes_for(const linalg_problem *p);

size_t lane_scratch_bytes(const linalg_problem *p);

/* It gives those that have failed. */
lane_set run_in_lanes(const linalg_problem *p, int64_t first, int count, char *scratch);

/* ---- One matrix ---- */

/* The factors that a thread has made last, which a batch that shares its matrix uses again. It
 * starts as zeros. */
typedef struct {
    block factors;
    int64_t *pivots, *order;
    bool is_filled;
} kept_lu;

tft_status run_in_blocks(const linalg_problem *p, int64_t index, kept_lu *kept);
void kept_lu_free(kept_lu *kept);

/* For SVD, EIGH, EIG and LSTSQ. */
tft_status run_in_lapack(const linalg_problem *p, int64_t index);

/* ---- Determinants ---- */

/* parts * 2^exponent, so that no product on the way leaves the range. */
typedef struct {
    double parts[2];
    int64_t exponent;
} long_product;

#define EMPTY_PRODUCT ((long_product){{1, 0}, 0})

/* Whether a product with another such number stays in range. */
static inline bool is_moderate(double size) { return size > 0x1p-200 && size < 0x1p200; }

long_product normalised_product(long_product p, double real, double imag);

static inline void long_product_multiply(long_product *p, double real, double imag) {
    if (p->parts[1] == 0 && imag == 0 && is_moderate(fabs(p->parts[0] * real)))
        p->parts[0] *= real;
    else
        *p = normalised_product(*p, real, imag);
}

/* Writes the outputs of DET. */
void store_determinant(const linalg_problem *p, int64_t index, const long_product *determinant);
