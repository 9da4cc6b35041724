/* Programs as a person reads them, in Python's syntax: "t0 = a - b; exp(t0 * t0)". Inputs are named
 * a, b and so on, and a value that is used more than once is named t0, t1 and so on. */
#pragma once

#include "program/program.h"
#include "runtime/text.h"

static inline char input_name(int input) { return (char)('a' + input); }

/* The named values, and then the outputs. Unless `function` is NULL, these begin the arguments of
 * a call of it, which the caller closes. */
void print_program(text_buffer *out, const program *p, const char *function);

void print_constant(text_buffer *out, const cell *value, tft_dtype dtype);
