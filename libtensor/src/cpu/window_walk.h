/* Slides a window over an array. Each row of the input is staged once, in the dtype of the
 * arithmetic and with its borders, so that a filter only combines runs of elements.
 *
 * A row is the last axis that the window spans together with any short ones after it, or else the
 * axes after that one. Long rows are cut into strips. */
#pragma once

#include "command/parameters.h"
#include "kernels/filters.h"

/* One strip of one row of the result, or of a band of them. */
typedef struct {
    const char *const *sources; /* a staged strip for each row of the window, in row-major order */
    char *out;                  /* in the staged dtype */
    size_t bytes;
    int64_t height, out_pitch; /* a band has one more source for each row after its first */
    int64_t index;             /* along the axis before the row */
    bool follows;              /* whether this thread's last strip was the one above */
    char *scratch;             /* this thread's, which is kept from one strip to the next */
} window_strip;

typedef void (*strip_function)(const void *context, const window_strip *);

typedef struct {
    const view *out, *in;
    const filter_window *window;
    tft_dtype staged;
    bool is_keyed; /* whether elements are staged as their sorting keys, and not cast */
    int naxes;     /* before the row */
    int64_t rows, window_rows;
    int64_t height;            /* the most rows of results at a time: 1, or more if it slides */
    int64_t length, step;      /* a row has `length` positions of `step` elements */
    int64_t size, before;      /* of the window along the row */
    int64_t strip, strips;     /* the most elements of a strip, and the strips of a row */
    int64_t step_bytes, pitch; /* staged: of a position, and of a strip with all its margins */
} window_walk;

/* An element of the window. */
typedef struct {
    int64_t row, shift; /* which source, and how many bytes along */
} window_tap;

window_walk plan_walk(const view *out, const view *in, const filter_window *, tft_dtype staged,
                      bool is_keyed);

/* Whether the window's rows are several, and neighbours along one axis. */
static inline bool slides(const window_walk *w) {
    return w->window_rows > 1 && w->window->sizes[w->naxes - 1] == w->window_rows;
}

static inline band band_of(const window_walk *w, const window_strip *s) {
    return (band){s->out,         s->sources, s->height,    s->out_pitch, (int64_t)s->bytes,
                  w->window_rows, w->size,    w->step_bytes};
}

/* By its row-major position in the window. */
static inline window_tap tap_at(const window_walk *w, int64_t position) {
    return (window_tap){position / w->size, position % w->size * w->step_bytes};
}

static inline void point_at_taps(const char **out, const window_tap *taps, int64_t count,
                                 const window_strip *s) {
    for (int64_t t = 0; t < count; t++) out[t] = s->sources[taps[t].row] + taps[t].shift;
}

/* `passes` says how often the function reads a strip, which decides on threads. */
tft_status run_walk(const window_walk *, strip_function, const void *context, int64_t scratch_bytes,
                    double passes);

/* Folds all the elements of each window. `finish`, unless NULL, is then called on the results with
 * the number of those. */
tft_status fold_windows(const window_walk *, fold_kernel, void (*finish)(char *, double, size_t));
