/* Reduces the values of an element-wise program on the CPU, without storing them. */
#pragma once

#include "command/parameters.h"

/* Writes outer x inner results in that order. No size may be 0, and the inputs must have been
 * acquired. But for REDUCE_MAX and REDUCE_MIN, a bool must be 0 or 1. */
tft_status cpu_reduce(void *results, const program *p, reduce_op kind, const reduction_plan *plan);
