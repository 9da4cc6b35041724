/* Writes the results of a program with several outputs. */
#pragma once

#include "cpu/interpreter.h"

/* Bit i says that output i can be computed in its target, since nothing reads what it replaces. */
unsigned outputs_in_place(const program *p, const view *targets);

/* Computes a range of elements into a walk of each target. */
void outputs_run(interpreter *vm, const walk *targets, unsigned in_place, int64_t start,
                 int64_t end);
