/* Writes public operations in terms of those that have kernels. */
#pragma once

#include "program/program.h"

/* The most instructions that one operation adds, with the loads and casts of its operands. */
enum { MAX_LOWERED = 18 };

/* The operands must already have the dtype to compute in, except for a condition, and for a
 * comparison of uint64 with a signed integer. */
int program_apply(program *p, tft_op op, const int *operands);
