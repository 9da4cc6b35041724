/* Pending results that are computed in one pass, by one program with an output for each. */
#pragma once

#include "fusion/pending.h"

/* How far a batch looks for results, so that very many results take linear time. */
enum { MOST_CANDIDATES = 64 };

typedef struct {
    int count;
    pending *results[MAX_OUTPUTS]; /* each is claimed, and its storage retained */
    int values[MAX_OUTPUTS];
    program program; /* unused while there is one result */
} batch;

/* With the lock held. It passes over a result that is claimed, laid out unlike the first, or too
 * much for the program, and tells whether it took it. */
bool batch_add(batch *b, pending *p);

/* With the lock held, which it drops meanwhile. Results that there is no memory for stay pending;
 * the status tells of the first. */
tft_status batch_compute(batch *b);

/* Computes those of the arrays that are pending, in as few passes as they allow. */
tft_status compute_together(const tft_array *arrays, int count);
