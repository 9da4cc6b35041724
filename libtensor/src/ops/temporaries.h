/* For an operation that is composed of public calls: their results, and the first failure. */
#pragma once

#include "core/view.h"

typedef struct {
    tft_status status;
    int count;
    tft_array held[48];
} temporaries;

static inline tft_array temporary_keep(temporaries *t, tft_status status) {
    t->status = status;
    return status == TFT_OK ? t->held[t->count++] : NULL;
}

/* Yields the call's result. After a failure it calls nothing and yields NULL, so it must not be an
 * argument of another. */
#define MAKE(t, function, ...)                                                                     \
    ((t)->status == TFT_OK ? temporary_keep(t, function(&(t)->held[(t)->count], __VA_ARGS__))      \
                           : NULL)

/* The same for a call that gives only a status. */
#define THEN(t, call) ((t)->status = (t)->status == TFT_OK ? (call) : (t)->status)

static inline tft_status temporaries_release(temporaries *t) {
    while (t->count > 0) tft_release(t->held[--t->count]);
    return t->status;
}
