/* Sorts a long row of 1 or 2 bytes an element by counting its keys, which needs no copy of them. */
#pragma once

#include "cpu/keys.h"

/* The bytes of scratch space that a row needs, or 0 if it is too short or wide to be counted. */
int64_t counting_sort_room(int64_t length, const key_code *code, int threads);

/* Writes what the keys decode to. Returns whether that changed any bits, as it does those of -0. */
bool counting_sort(void *out, const void *in, int64_t length, const key_code *code, void *scratch,
                   int threads);
