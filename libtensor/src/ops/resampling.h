/* Pooling, resizing, unfolding and padding all work one axis at a time: each position of the result
 * reads a few positions of the input, its taps. A rule says which, and the tables that it fills
 * drive one command (tap_tables.h), or else gathers, reductions and scatters. */
#pragma once

#include "command/parameters.h"
#include "ops/recipe.h"

/* Bounds the lengths and settings that rules multiply, so that none overflows. */
#define MAX_SAMPLED_LENGTH ((tft_dim_t)INT32_MAX)

/* An absent tap counts as zero in a sum. It still names a position of the input, and for a maximum
 * the nearest one of its own window. */
typedef struct {
    tft_dim_t position;
    bool is_absent;
    double weight;
} tap;

typedef enum {
    UNWEIGHTED,
    TIMES_WEIGHTS, /* each tap, before the sum */
    OVER_WEIGHT    /* the sum is divided by the weight of the first tap */
} weighting;

typedef struct sampling {
    tft_dim_t length, count, taps; /* of the input, of the result, and for each result */
    tap (*rule)(const struct sampling *s, tft_dim_t result, tft_dim_t which);
    weighting weighting;
    /* If above 1, the axis is that many parts, each of which is sampled as the first is. */
    tft_dim_t repeats;
    /* The rest is the rule's own. */
    tft_dim_t skipped; /* results before the first */
    tft_window window;
    tft_dim_t divisor;
    bool count_padding;
    double scale, shift;
} sampling;

/* The last naxes axes of an array. */
typedef struct {
    int naxes;
    sampling axes[MAX_SAMPLED_AXES];
} grid;

/* Checks that `a` has naxes axes after its channels, and sets the lengths to dims, or if that is
 * NULL to a's own. */
tft_status grid_begin(grid *g, const tft_array *out, const view *a, int naxes,
                      const tft_dim_t *dims);

tft_status check_sampled(tft_dim_t value, tft_dim_t least, const char *name);
tft_status check_window(const tft_window *w);

/* Sets the rule and count of each axis to those of a moving window. */
tft_status grid_of_windows(grid *g, const tft_window *windows, bool ceil_mode);

/* These replace an axis with the two axes (taps, count), and the reverse, which adds them up. */
tft_status gather_taps(tft_array *out, tft_array a, int axis, const sampling *s, bool zero_absent);
tft_status scatter_taps(tft_array *out, tft_array taps, int axis, const sampling *s);

/* gather_taps for every axis of the grid. */
tft_status gather_grid(tft_array *out, tft_array a, const grid *g, bool zero_absent);

/* The same two for one tap, with no axis for it, and of any dtype. The sums are updated. */
tft_status take_taps(tft_array *out, tft_array a, int axis, const sampling *s);
tft_status add_back_taps(tft_array sums, tft_array taken, int axis, const sampling *s);

/* The weighted sums over all axes of the grid, and the transpose of that linear map. */
tft_status resample(tft_array *out, tft_array a, const grid *g);
tft_status resample_backward(tft_array *out, tft_array gradient, const grid *g);

/* Sets the rule of an axis to windows that cut it evenly into its count, with their average. */
void sample_evenly(sampling *s);

/* grid_begin for the gradient of a result, whose dims become the counts. */
tft_status grid_begin_backward(grid *g, const tft_array *out, const view *gradient, int naxes,
                               const tft_dim_t *input_dims);

/* Sets the counts. */
tft_status grid_resize(grid *g, const tft_dim_t *dims);
