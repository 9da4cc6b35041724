/* Makes one call many times over: as it is written, with each argument wrong in each of its ways,
 * and with each of its allocations failing. After a failure the outputs must be untouched and the
 * inputs intact, and no call may leak. */
#pragma once

#include "../check.h"

#define CALL(function, ...) CALL_THROUGH(function, function, __VA_ARGS__)

/* For a function that needs a helper to prepare for it, or to clean up after it. */
#define CALL_THROUGH(function, helper, ...)                                                        \
    for (trial_begin(#function); trial_next();) trial_judge(helper(__VA_ARGS__))

/* For a function that has no status, and a condition that calls it. */
#define INFALLIBLE(function, condition)                                                            \
    do {                                                                                           \
        trial_note_covered(#function);                                                             \
        CHECK(condition, "%s", #condition);                                                        \
    } while (0)

typedef enum { DENSE, DEFERRED, TRANSPOSED_AND_AWAITED, LOCKED } input_form;

/* The table is run once in each setting, since what a call allocates depends on its inputs. */
typedef struct {
    const char *name;
    tft_dim_t rows, columns;
    tft_dtype real;
    input_form form;
    bool tries_arguments;
} setting;

extern setting current;

void trial_begin(const char *function);
bool trial_next(void);
void trial_judge(tft_status status);

void trial_note_covered(const char *function);
bool trial_was_covered(const char *function);

/* ---- For the makers of arguments ---- */

enum { AS_WRITTEN = -1 };

/* Each argument asks once which of its `count` other values to take. The call must fail with the
 * first `invalid` of them; with the rest, which are extreme, it may. */
int trial_choose(const char *kind, int invalid, int count);

/* The same for an array. Its first other value is null, and the rest are also tried in all the
 * call's arrays at once. */
int trial_choose_array(bool is_optional, int count);

/* Hands over an array, which must have that digest after a failure. */
void trial_add_input(tft_array array, uint64_t digest);

/* A place for a handle. The elements of an unset one are not compared. */
tft_array *trial_array_output(bool is_unset);

/* Marked bytes. The result of a success is in them, unless it is_opaque. */
void *trial_bytes_output(size_t size, bool is_opaque);

/* Memory that lasts until the call has been judged. */
void *trial_memory(size_t size);

/* Of the dtype, shape and elements. */
uint64_t digest_of(tft_array a);
