/* Moves elements between a selection and an array of its shape and dtype. */
#pragma once

#include "program/selection.h"

/* Everything must have been acquired, and what is written must overlap nothing that is read.
 * Scatters go in row-major order. SCATTER_ADD does not take the 16-bit floats. */
void cpu_transfer(const selection *s, const view *other, transfer_kind kind);

/* Copies `count` pieces of that many bytes between base + offsets[i] and other + i * step. */
void move_scattered(char *base, const int64_t *offsets, char *other, int64_t step, int count,
                    size_t bytes, bool gather);
