/* Weights that are packed once, for all the runs of a command. */
#pragma once

#include <stdatomic.h>

#include "command/command.h"
#include "runtime/allocator.h"

/* NULL if there is no memo, or nothing in it yet. Acquire pairs with the release below. */
static inline char *memo_content(command_memo *memo) {
    return memo ? atomic_load_explicit(&memo->packed, memory_order_acquire) : NULL;
}

/* Hands a filled buffer to the memo, and returns the one to use: another thread's, if that was
 * first. */
static inline char *memo_publish(command_memo *memo, void *packed) {
    void *first = NULL;
    if (atomic_compare_exchange_strong_explicit(&memo->packed, &first, packed, memory_order_acq_rel,
                                                memory_order_acquire))
        return packed;
    buffer_free(packed);
    return first;
}
