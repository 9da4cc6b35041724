/* An operation that is a sequence of others. The recipe owns every array on the way, and skips the
 * steps after a failure, so its user has nothing to clean up and one status to check. */
#pragma once

#include "core/handle.h"
#include "runtime/status.h"

typedef tft_scope recipe;

/* A step's arguments may hold steps only if its function takes NULL. */
#define STEP TFT_NEW
#define ACT TFT_DO

/* Hands the result over unless a step has failed, and releases the rest. */
tft_status recipe_end(tft_array *out, recipe *r, tft_array result);

/* The same for several results, which are different steps. A null output is not wanted. */
tft_status recipe_end_all(recipe *r, int count, tft_array *const *outputs,
                          const tft_array *results);

/* Steps. The first two copy only if they must; the second gives `like`'s order in memory, and never
 * its storage. */
tft_status as_dtype(tft_array *out, const view *a, tft_dtype dtype);
tft_status laid_out_like(tft_array *out, const view *a, const view *like, tft_dtype dtype);
tft_status copy_in_order(tft_array *out, const view *a, tft_dtype dtype, axis_order order);
tft_status full_beside(tft_array *out, const view *like, const shape *s, tft_scalar value);

/* For the operands of a command: a new array, and `a` computed and without gaps. NULL stays NULL.
 */
tft_status empty_beside(tft_array *out, const view *like, const shape *s, tft_dtype dtype,
                        axis_order order);
tft_status acquired_as(tft_array *out, const view *a, tft_dtype dtype, axis_order order);
