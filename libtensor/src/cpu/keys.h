/* Keys stand for elements of every real dtype in sorts, searches and sets. */
#pragma once

#include "kernels/kernels.h"

enum {
    KEY_BLOCK = 1024,         /* the keys that are made at a time, where they need not be kept */
    LEAST_SHARED_SORT = 8192, /* the keys that repay several threads */
};

key_code key_code_of(tft_dtype dtype, bool descending);

static inline const key_kernels *keyer(const key_code *code) {
    return &kernels.keys[__builtin_ctz((unsigned)code->width)];
}

/* The keys of `count` elements from `first` on: in `room`, unless they are their own keys. */
static inline const int64_t *wide_keys_of(int64_t *room, const void *elements, int64_t first,
                                          size_t count, const key_code *code) {
    const void *from = (const char *)elements + first * code->width;
    if (code->width == sizeof *room && !code->flip && !code->infinity) return from;
    keyer(code)->encode_wide(room, from, count, code);
    return room;
}

static inline int64_t key_at(const void *elements, int64_t index, const key_code *code) {
    int64_t key;
    keyer(code)->encode_wide(&key, (const char *)elements + index * code->width, 1, code);
    return key;
}

/* For an ascending code. */
static inline bool is_nan_key(int64_t key, const key_code *code) {
    return code->nan && key == code->nan;
}

/* The bits that it takes to write a number. */
static inline int bit_length(uint64_t number) { return number ? 64 - __builtin_clzll(number) : 0; }

/* Describes the wide keys of one element or more. */
key_survey keys_survey(const void *elements, int64_t count, const key_code *code, int threads);

/* Sorts keys of 4 or 8 bytes in place. */
void keys_sort(void *keys, int64_t count, int width, int threads);

/* out[i] = elements[positions[i]], for a width up to 8. out may be positions, if it is 8. */
void cpu_gather(void *out, const void *elements, int width, const int64_t *positions,
                int64_t count);
