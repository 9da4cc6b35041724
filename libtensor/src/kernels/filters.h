/* The inner loops of image filters and of sampling at coordinates. */
#pragma once

#include "core/dtype.h"

/* A tap is a run of elements, and element j of a result comes from element j of each tap. Results
 * are written exactly, but taps are read up to this many bytes past their end. */
enum { TAP_OVERREAD = 256 };

typedef void (*fold_kernel)(char *out, const char *const *taps, size_t count, size_t bytes);

/* Weights have the dtype of the taps. */
typedef void (*weighing_kernel)(char *out, const char *const *taps, const void *weights,
                                size_t count, size_t bytes);

/* With pairs, the first tap has a weight of its own, and each two that follow share one. */
typedef enum { SINGLE_TAPS, SUMMED_PAIRS, SUBTRACTED_PAIRS, TAP_GROUPING_COUNT } tap_grouping;

/* The results of a few neighbouring rows, whose windows share most of what is loaded. */
typedef struct {
    char *out;
    const char *const *rows;      /* those under the first window, and one for each later result */
    int64_t height, pitch, bytes; /* of the results */
    int64_t depth, size, step;    /* a window's rows and columns, and the bytes between columns */
} band;

typedef struct {
    weighing_kernel weigh[TAP_GROUPING_COUNT];
    void (*weigh_band)(const band *, const void *weights); /* which are row-major */
    int band_height;                                       /* the most that it takes */
    fold_kernel add;
    void (*divide)(char *values, double divisor, size_t bytes);
} linear_filter_kernels;

/* Puts the lesser of two runs at `low` and the greater at `high`. All are offsets in one block of
 * memory, and a result that is not wanted is negative. It works in whole vectors. */
typedef struct {
    int32_t a, b, low, high;
    int32_t extra_bytes; /* for later comparators that read further along */
} comparator;

typedef struct {
    fold_kernel least, greatest;
    void (*median_of_3x3)(const band *), (*median_of_5x5)(const band *);
    void (*compare)(char *memory, const comparator *network, size_t count, size_t bytes);
} rank_filter_kernels;

/* Where coordinates fall along one axis: the offsets of the elements on both sides, and how far
 * each lies towards the second. */
typedef struct {
    int64_t *offsets[2];
    double *fractions;
} neighbours;

/* Points in a matrix of fewer than 2**31 elements, which has at least two rows and columns. */
typedef struct {
    const double *ys, *xs;
    double *down, *across; /* how far each lies from its first neighbour */
    size_t count;
    int32_t rows, columns;
} plane_points;

typedef struct {
    linear_filter_kernels linear[DTYPE_SLOTS]; /* for float32 and float64 */
    rank_filter_kernels rank[DTYPE_SLOTS];     /* for uint8, int16, uint16, int32 and int64 */
    /* out[i] = base + (first + i) * slope */
    void (*ramp)(double *out, double base, double slope, double first, int count);
    /* With `rounds`, the first neighbour is the nearest. Returns whether any coordinate is outside
     * [0, last), which leaves its neighbours to the caller. */
    bool (*locate)(neighbours, const double *coordinates, size_t count, double last, int64_t stride,
                   bool rounds);
    void (*blend)(double *first, const double *second, const double *fractions, size_t count);
    /* Finds the fractions, and the offset of the element above and left of each point. That is 0
     * for one without four neighbours, and it returns whether there is any such. */
    bool (*locate_squares)(int32_t *offsets, plane_points);
    /* From the two upper neighbours of each point, and then the two lower ones of each. */
    void (*blend_squares)(double *out, const double *pairs, plane_points);
} filter_kernel_table;

static inline bool has_square(double y, double x, plane_points p) {
    return (y >= 0) & (y < p.rows - 1) & (x >= 0) & (x < p.columns - 1);
}

extern filter_kernel_table filter_kernels;
