/* The system's LAPACK, which is loaded at first use. Every block is dense, finite and not empty.
 * Where it does not converge, the status is TFT_ERR_LINALG and the message is the caller's to give.
 */
#pragma once

#include "cpu/blocks.h"

/* a is destroyed. u and vh may both be without data. */
tft_status lapack_svd(block u, void *values, block vh, block a);

/* These two take and give transposes. a is destroyed, or in the first becomes the vectors. */
tft_status lapack_eigh(void *values, block a, bool with_vectors);

/* For a real matrix, `values` holds the real parts and then the imaginary ones, and the two vectors
 * of a conjugate pair hold the parts of the first. */
tft_status lapack_eig(void *values, block vectors, block a);
