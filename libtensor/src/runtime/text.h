/* Builds a string in a buffer of fixed size. What does not fit is cut, and ends in "...". */
#pragma once

#include <stddef.h>

typedef struct {
    char *data;
    size_t capacity, length; /* the capacity is at least 4, and counts the final NUL */
} text_buffer;

__attribute__((format(printf, 2, 3))) void text_append(text_buffer *out, const char *format, ...);
