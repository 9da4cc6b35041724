/* Many short rows take a lane each. Otherwise each row is split into a matrix whose columns fill
 * the lanes, and a length with a large prime factor becomes a convolution, by Bluestein's method.
 */
#include "cpu/fft_rows.h"

#include <string.h>

#include "core/dtype.h"
#include "core/fft_lengths.h"
#include "cpu/fft_split.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    LONGEST_IN_LANES = 1024,       /* beyond it a panel of whole rows is slower than a split */
    LONGEST_PREFETCHED = 64 << 10, /* bytes of a row; four must fit the level 2 cache */
    PIECE = 2048,                  /* elements of a row that are one task */
};

/* ---- Steps along a row, which threads share in pieces ---- */

typedef struct row_step row_step;
struct row_step {
    void (*run)(const row_step *, int64_t first, int64_t last);
    tft_dtype dtype;
    char *out;
    const char *in;
    int64_t length;
    const void *table;
    bool is_inverse;
    double scale;
};

typedef struct {
    const row_step *step;
    int64_t count;
} step_job;

static void run_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const step_job *job = context;
    job->step->run(job->step, first * PIECE, min64(last * PIECE, job->count));
}

static void run_step(const row_step *step, int64_t count, crew c) {
    pool_run(c.threads, ceil_div(count, PIECE), run_pieces, &(step_job){step, count});
}

/* By the table, up to the length, and zeros follow. */
static void multiply(const row_step *s, int64_t first, int64_t last) {
    int64_t width = 2 * dtype_width(s->dtype), at = first * width;
    int64_t end = max64(min64(last, s->length), first);
    if (end > first)
        fft_kernels_of(s->dtype)->multiply_row(s->out + at, s->in + at, (const char *)s->table + at,
                                               end - first, s->is_inverse, s->scale);
    memset(s->out + end * width, 0, (size_t)((last - end) * width));
}

static void untangle(const row_step *s, int64_t first, int64_t last) {
    fft_kernels_of(s->dtype)->untangle_row(s->out, s->in, s->table, first, last);
}

static void mirror(const row_step *s, int64_t first, int64_t last) {
    fft_kernels_of(s->dtype)->mirror_row(s->out, s->length, max64(first, 1), last);
}

static inline double real_at(const row_step *s, int64_t i) {
    return s->dtype == TFT_F32 ? ((const float *)s->in)[i] : ((const double *)s->in)[i];
}

static inline void set_real(const row_step *s, int64_t i, double value) {
    if (s->dtype == TFT_F32)
        ((float *)s->out)[i] = (float)value;
    else
        ((double *)s->out)[i] = value;
}

/* For an odd length: the whole complex row, from real values or from half a spectrum. */
static void complete(const row_step *given, int64_t first, int64_t last) {
    const row_step s = *given;
    for (int64_t j = first; j < last; j++) {
        int64_t k = min64(j, s.length - j);
        double im = s.is_inverse && j > 0 ? real_at(&s, 2 * k + 1) : 0;
        set_real(&s, 2 * j, real_at(&s, s.is_inverse ? 2 * k : j));
        set_real(&s, 2 * j + 1, j == k ? im : -im);
    }
}

/* And the reals of its transform that are wanted. */
static void extract(const row_step *given, int64_t first, int64_t last) {
    const row_step s = *given;
    for (int64_t j = first; j < last; j++) set_real(&s, j, real_at(&s, s.is_inverse ? 2 * j : j));
    if (first == 0 && !s.is_inverse) set_real(&s, 1, 0);
}

/* ---- Bluestein's method ---- */

int64_t fft_padded_length(int64_t length) {
    if (fft_has_radices(length)) return length;
    return 64 * fft_good_length(ceil_div(2 * length - 1, 64)); /* which leaves few lanes idle */
}

/* The transform of the chirp's conjugate, laid out for a circular convolution. */
static tft_status build_chirp_spectrum(void **out, tft_dtype dtype, int64_t length) {
    int64_t padded = fft_padded_length(length), width = 2 * dtype_width(dtype);
    const void *chirp;
    char *wrapped = NULL;
    *out = NULL;
    TRY(table_get(&chirp, build_chirp, dtype, length));
    tft_status status = buffer_allocate((void **)&wrapped, (size_t)(padded * width), NULL);
    if (status == TFT_OK) status = table_allocate(out, padded * width);
    if (status == TFT_OK) {
        row_step copy = {NULL, dtype, wrapped, chirp};
        memset(wrapped, 0, (size_t)(padded * width));
        for (int64_t j = 1 - length; j < length; j++) {
            int64_t place = j < 0 ? padded + j : j;
            set_real(&copy, 2 * place, real_at(&copy, 2 * abs64(j)));
            set_real(&copy, 2 * place + 1, -real_at(&copy, 2 * abs64(j) + 1));
        }
        status = fft_rows(*out, wrapped, 1,
                          &(line_transform){dtype, padded, .scale = 1 / (double)padded});
    }
    if (status != TFT_OK) table_release(*out);
    buffer_free(wrapped);
    table_release(chirp);
    return status;
}

/* A length with radices gets none. It must be released after a failure too. */
static tft_status chirp_get(fft_chirp *c, tft_dtype dtype, int64_t length) {
    *c = (fft_chirp){length};
    if (fft_has_radices(length)) return TFT_OK;
    TRY(table_get(&c->values, build_chirp, dtype, length));
    return table_get(&c->spectrum, build_chirp_spectrum, dtype, length);
}

static void chirp_release(fft_chirp *c) {
    table_release(c->values);
    table_release(c->spectrum);
}

/* ---- One row at a time ---- */

typedef struct {
    line_transform t;
    int64_t length, padded; /* of the complex transform, and of its split */
    split_plan split;
    fft_chirp chirp;
    fft_untangling untangling;
    char *out;
    const char *in;
    int64_t out_reals, in_reals;
    /* For each row at work there are panels, then spare rows for a real one, then Bluestein's. */
    char *scratch;
    int64_t scratch_bytes, panel_bytes, spare_bytes, padded_bytes;
    int threads_to_a_row;
    int64_t prefetch_step; /* as transform_split() takes it */
} row_job;

static void transform_complex(char *out, const char *in, const row_job *job, double scale, crew c,
                              char *scratch) {
    const line_transform *t = &job->t;
    const void *chirp = job->chirp.values;
    if (!chirp) {
        transform_split(out, in, &job->split, t->is_inverse, scale, c, job->prefetch_step);
        return;
    }
    char *a = scratch, *b = scratch + job->padded_bytes;
    run_step(&(row_step){multiply, t->dtype, a, in, job->length, chirp, t->is_inverse, 1},
             job->padded, c);
    transform_split(b, a, &job->split, false, 1, c, 0);
    run_step(
        &(row_step){multiply, t->dtype, b, b, job->padded, job->chirp.spectrum, t->is_inverse, 1},
        job->padded, c);
    transform_split(a, b, &job->split, true, 1, c, 0);
    run_step(&(row_step){multiply, t->dtype, out, a, job->length, chirp, t->is_inverse, scale},
             job->length, c);
}

static void transform_row(char *out, const char *in, const row_job *job, char *scratch) {
    const line_transform *t = &job->t;
    crew c = {job->threads_to_a_row, scratch, job->panel_bytes};
    char *spare = scratch + c.threads * c.panel_bytes, *rest = spare + job->spare_bytes;
    int64_t pairs = job->length / 2 + 1;
    if (!t->is_real) {
        transform_complex(out, in, job, t->scale, c, rest);
    } else if (t->length % 2) {
        char *whole = spare + job->spare_bytes / 2;
        run_step(&(row_step){complete, t->dtype, spare, in, t->length, NULL, t->is_inverse},
                 t->length, c);
        transform_complex(whole, spare, job, t->scale, c, rest);
        run_step(&(row_step){extract, t->dtype, out, whole, .is_inverse = t->is_inverse},
                 t->is_inverse ? t->length : t->length + 1, c);
    } else if (t->is_inverse) {
        run_step(&(row_step){untangle, t->dtype, spare, in, .table = &job->untangling}, pairs, c);
        transform_complex(out, spare, job, 2 * t->scale, c, rest);
    } else {
        transform_complex(out, in, job, t->scale, c, rest);
        run_step(&(row_step){untangle, t->dtype, out, out, .table = &job->untangling}, pairs, c);
    }
    if (t->is_whole)
        run_step(&(row_step){mirror, t->dtype, out, NULL, t->length}, (t->length + 1) / 2, c);
}

static void run_rows(void *context, int thread, int64_t first, int64_t last) {
    const row_job *job = context;
    int width = dtype_width(job->t.dtype);
    for (int64_t row = first; row < last; row++)
        transform_row(job->out + row * job->out_reals * width,
                      job->in + row * job->in_reals * width, job,
                      job->scratch + thread * job->scratch_bytes);
}

/* Threads take whole rows if those go round, and otherwise share each. The values are the same. */
static tft_status share_rows(row_job *job, int64_t rows) {
    const line_transform *t = &job->t;
    int64_t width = 2 * dtype_width(t->dtype);
    int64_t spare_rows = !t->is_real ? 0 : t->length % 2 ? 2 : t->is_inverse;
    double time = fft_time(t->dtype, job->chirp.values ? 2 * job->padded : job->padded);
    int threads = pool_threads_for(time * (double)rows);
    /* Sharing a row moves it between the threads' caches at every step. */
    int helpers = rows >= 4 * threads || rows % threads == 0 ? 1 : pool_threads_for(time / 16);
    job->threads_to_a_row = helpers > rows ? helpers : 1;
    threads = helpers > rows ? 1 : (int)min64(threads, rows);
    int64_t row_bytes = job->length * width;
    bool prefetches = row_bytes <= LONGEST_PREFETCHED && rows * row_bytes > NEAR_BYTES;
    job->prefetch_step = prefetches ? row_bytes : 0;
    job->panel_bytes = fft_panel_bytes(t->dtype, job->split.second->length);
    job->spare_bytes = spare_rows * round_up((job->length + 1) * width, CACHE_LINE);
    job->padded_bytes = job->chirp.values ? job->padded * width : 0;
    job->scratch_bytes =
        job->threads_to_a_row * job->panel_bytes + job->spare_bytes + 2 * job->padded_bytes;
    TRY(buffer_allocate((void **)&job->scratch, (size_t)(threads * job->scratch_bytes), NULL));
    pool_run(threads, rows, run_rows, job);
    buffer_free(job->scratch);
    return TFT_OK;
}

static tft_status one_at_a_time(row_job *job, int64_t rows) {
    tft_dtype dtype = job->t.dtype;
    job->padded = fft_padded_length(job->length);
    tft_status status = split_get(&job->split, dtype, job->padded);
    if (status == TFT_OK) status = chirp_get(&job->chirp, dtype, job->length);
    if (status == TFT_OK) status = share_rows(job, rows);
    split_release(&job->split);
    chirp_release(&job->chirp);
    return status;
}

/* ---- A row in each lane ---- */

tft_status plan_and_sweep(sweep s, int64_t length) {
    int64_t panels = s.blocks * ceil_div(s.lines, fft_kernels_of(s.dtype)->lanes);
    int64_t padded = fft_padded_length(length), elements = padded > length ? 2 * padded : length;
    int wanted = pool_threads_for(fft_time(s.dtype, s.blocks * s.lines * elements));
    crew c = {(int)min64(wanted, panels), NULL, fft_panel_bytes(s.dtype, elements)};
    fft_chirp chirp;
    TRY(table_get((const void **)&s.plan, build_panel_plan, s.dtype, padded));
    tft_status status = chirp_get(&chirp, s.dtype, length);
    s.chirp = chirp.values ? &chirp : NULL;
    if (status == TFT_OK)
        status = buffer_allocate((void **)&c.panels, (size_t)(c.threads * c.panel_bytes), NULL);
    if (status == TFT_OK) run_sweep(&s, c);
    buffer_free(c.panels);
    chirp_release(&chirp);
    table_release(s.plan);
    return status;
}

static bool suits_lanes(tft_dtype dtype, int64_t rows, int64_t length) {
    int lanes = fft_kernels_of(dtype)->lanes;
    int64_t split_elements, padded = fft_padded_length(length);
    if (padded > LONGEST_IN_LANES) return false;
    fft_split(&split_elements, lanes, padded);
    return 4 * ceil_div(rows, lanes) * padded <= 3 * rows * (split_elements + 16);
}

static tft_status in_lanes(const row_job *job, int64_t rows) {
    const line_transform *t = &job->t;
    bool is_odd = t->is_real && t->length % 2, is_paired = t->is_real && !is_odd;
    sweep s = {t->dtype,
               NULL,
               {job->in, job->in_reals / 2, job->in_reals},
               {job->out, t->is_whole ? t->length / 2 + 1 : job->out_reals / 2, job->out_reals},
               1,
               rows,
               t->is_inverse,
               is_paired && t->is_inverse ? 2 * t->scale : t->scale,
               .untangling = is_paired ? &job->untangling : NULL,
               .whole_length = t->is_whole ? t->length : 0};
    sweep_side *values = t->is_inverse ? &s.out : &s.in;
    if (is_odd) values->is_real = true, values->length = t->length;
    return plan_and_sweep(s, job->length);
}

tft_status fft_rows(void *out, const void *in, int64_t rows, const line_transform *t) {
    bool is_paired = t->is_real && t->length % 2 == 0;
    int64_t values = t->is_real ? t->length : 2 * t->length;
    int64_t spectrum = 2 * (t->is_real && !t->is_whole ? t->length / 2 + 1 : t->length);
    row_job job = {*t, is_paired ? t->length / 2 : t->length, .out = out, .in = in};
    job.out_reals = t->is_inverse ? values : spectrum;
    job.in_reals = t->is_inverse ? spectrum : values;
    if (is_paired) {
        const void *factors;
        TRY(table_get(&factors, build_untangling, t->dtype, job.length));
        const char *im = (const char *)factors + (job.length / 2 + 1) * dtype_width(t->dtype);
        job.untangling = (fft_untangling){job.length, factors, im, t->is_inverse};
    }
    tft_status status =
        suits_lanes(t->dtype, rows, job.length) ? in_lanes(&job, rows) : one_at_a_time(&job, rows);
    table_release(job.untangling.re);
    return status;
}
