/* Applies a function of whole rows to the values of an element-wise program. */
#pragma once

#include "kernels/kernels.h"
#include "program/program.h"

/* In the given order the values are rows of `length`, and results are written in the same order.
 * The dtype must be a float, the shape not empty, and the inputs acquired. */
tft_status cpu_rows(void *results, const program *p, axis_order order, int64_t length,
                    row_function function, const norm_parameters *parameters);
