/* Sorts contiguous real elements into groups of equal ones. Each NaN is a group of its own. */
#pragma once

#include "cpu/keys.h"

typedef struct {
    int64_t size, count; /* of elements, and of groups */
    int width;
    void *sorted;
    int64_t *order;  /* the position that each of those came from, if that was asked for */
    int64_t *starts; /* of the groups among them, and then the size */
} groups;

/* groups_free() must follow, even after a failure. */
tft_status groups_find(groups *g, const void *elements, int64_t size, tft_dtype dtype,
                       bool with_order);
void groups_free(groups *g);

/* For each group, its first element, that element's position, and its size. */
void groups_values(void *out, const groups *g);
void groups_positions(int64_t *out, const groups *g);
void groups_counts(int64_t *out, const groups *g);

/* For each element, its group. Like the positions, this needs the order. */
void groups_inverse(int64_t *out, const groups *g);
