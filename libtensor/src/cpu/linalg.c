/* Shares a batch out, and settles what every method has in common: matrices that are not finite,
 * and which failure is reported. */
#include "cpu/linalg.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>

#include "cpu/factors.h"
#include "cpu/linalg_methods.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { STACK_BYTES = 16 << 10, LEAST_SHARED_NANOSECONDS = 300000 };

typedef struct {
    linalg_problem p;
    int lanes;
    bool is_alone;                /* whether one thread does all of a matrix */
    _Atomic int64_t first_failed; /* the count, if none has */
    _Atomic tft_status status;    /* any other failure */
} batch_job;

static bool needs_lapack(command_kind kind) {
    return kind == COMMAND_SVD || kind == COMMAND_EIGH || kind == COMMAND_EIG ||
           kind == COMMAND_LSTSQ;
}

/* ---- What is not finite ---- */

static bool are_finite(matrices m, int64_t first, int64_t count) {
    block b = matrix_number(m, first);
    return !b.data ||
           panels_for(b.dtype)->is_finite(b.data, b.rows * b.columns * (m.step ? count : 1));
}

typedef struct {
    const linalg_problem *p;
    block a;
    atomic_bool is_spoiled;
} scan_job;

/* Only the part of each row that the command reads. */
static void scan_rows(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    scan_job *job = context;
    command_kind kind = job->p->kind;
    bool is_triangle =
        kind == COMMAND_SUBSTITUTE || kind == COMMAND_CHOLESKY || kind == COMMAND_EIGH;
    bool upper = kind == COMMAND_SUBSTITUTE && job->p->options.upper;
    int skipped = kind == COMMAND_SUBSTITUTE && job->p->options.unit_diagonal;
    for (int64_t i = first; i < last; i++) {
        int64_t start = upper ? i + skipped : 0;
        int64_t end = is_triangle && !upper ? i + 1 - skipped : job->a.columns;
        if (!panels_for(job->a.dtype)->is_finite(block_at(job->a, i, start), end - start))
            job->is_spoiled = true;
    }
}

static bool is_spoiled(const linalg_problem *p, int64_t index) {
    scan_job job = {p, matrix_number(p->a, index), false};
    double bytes = (double)(job.a.rows * job.a.columns * dtype_width(job.a.dtype));
    pool_run(pool_threads_for(bytes / 64), job.a.rows, scan_rows, &job);
    return job.is_spoiled;
}

static void fill_with_nan(block b) {
    cell nan = cell_of(NAN, b.dtype);
    for (int64_t i = 0; i < b.rows; i++)
        mover(dtype_width(b.dtype))->fill(block_at(b, i, 0), &nan, (size_t)b.columns);
}

/* Pivots say that nothing was swapped. */
static void spoil_outputs(const linalg_problem *p, int64_t index) {
    for (int i = 0; i < MAX_LINALG_OUTPUTS; i++) {
        block out = matrix_number(p->outputs[i], index);
        if (out.dtype != TFT_I64)
            fill_with_nan(out);
        else
            for (int64_t j = 0; j < out.columns; j++) ((int64_t *)out.data)[j] = j;
    }
}

/* Each column of b is a system of its own. */
static void spoil_columns(const linalg_problem *p, int64_t index) {
    if (are_finite(p->b, index, 1)) return;
    block b = matrix_number(p->b, index), x = matrix_number(p->outputs[0], index);
    for (int64_t j = 0; j < b.columns; j++) {
        int64_t i = 0;
        while (i < b.rows && panels_for(b.dtype)->is_finite(block_at(b, i, j), 1)) i++;
        if (i < b.rows) fill_with_nan(block_part(x, 0, j, x.rows, 1));
    }
}

/* ---- Tasks ---- */

static void note(batch_job *job, int64_t index, tft_status status) {
    if (status == TFT_OK) return;
    if (status != TFT_ERR_LINALG) job->status = status;
    int64_t seen = job->first_failed;
    while (index < seen && !atomic_compare_exchange_weak(&job->first_failed, &seen, index))
        continue;
}

/* The lanes compute whatever they hold, and the results are mended afterwards. */
static void run_group(batch_job *job, int64_t first, char *scratch) {
    const linalg_problem *p = &job->p;
    int count = (int)min64(job->lanes, p->count - first);
    lane_set failed = run_in_lanes(p, first, count, scratch) & ((1u << count) - 1);
    if (!failed && are_finite(p->a, first, count) && are_finite(p->b, first, count)) return;
    for (int lane = 0; lane < count; lane++) {
        if (is_spoiled(p, first + lane))
            spoil_outputs(p, first + lane);
        else if (failed >> lane & 1)
            note(job, first + lane, TFT_ERR_LINALG);
        else
            spoil_columns(p, first + lane);
    }
}

static void run_groups(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    batch_job *job = context;
    alignas(CACHE_LINE) char on_stack[STACK_BYTES];
    size_t bytes = lane_scratch_bytes(&job->p);
    void *allocated = NULL;
    tft_status status = bytes > STACK_BYTES ? buffer_allocate(&allocated, bytes, NULL) : TFT_OK;
    note(job, first * job->lanes, status);
    for (int64_t group = first; group < last && status == TFT_OK; group++)
        run_group(job, group * job->lanes, allocated ? allocated : on_stack);
    buffer_free(allocated);
}

static void run_matrices(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    batch_job *job = context;
    const linalg_problem *p = &job->p;
    kept_lu kept = {0};
    bool was_alone = pool_work_alone(job->is_alone);
    for (int64_t index = first; index < last && index < job->first_failed; index++) {
        if (is_spoiled(p, index)) {
            spoil_outputs(p, index);
            continue;
        }
        note(job, index,
             needs_lapack(p->kind) ? run_in_lapack(p, index) : run_in_blocks(p, index, &kept));
        spoil_columns(p, index);
    }
    kept_lu_free(&kept);
    pool_work_alone(was_alone);
}

/* Threads take whole matrices, unless those are few and large. LAPACK has threads of its own. */
static void run_batch(batch_job *job) {
    const linalg_problem *p = &job->p;
    block a = p->a.first;
    double side = (double)(min64(a.rows, a.columns) + 8);
    double work = (double)a.rows * (double)(a.columns + p->outputs[0].first.columns) * side;
    double each = block_nanoseconds(a.dtype, work);
    int threads = pool_threads_for((double)p->count * each);
    job->is_alone =
        each < LEAST_SHARED_NANOSECONDS || p->count % threads == 0 || p->count >= 4 * threads;
    if (job->lanes)
        pool_run(threads, ceil_div(p->count, job->lanes), run_groups, job);
    else
        pool_run(job->is_alone && !needs_lapack(p->kind) ? threads : 1, p->count, run_matrices,
                 job);
}

/* ---- Commands ---- */

static matrices matrices_of(const view *v, int batch_axes) {
    if (!v) return (matrices){0};
    int axes = v->shape.ndims - batch_axes;
    int64_t rows = axes == 2 ? v->shape.dims[batch_axes] : 1;
    int64_t columns = axes > 0 ? v->shape.dims[v->shape.ndims - 1] : 1, size = rows * columns;
    return (matrices){{view_data(v), v->dtype, rows, columns, {columns, 1}},
                      view_size(v) > size ? size * dtype_width(v->dtype) : 0};
}

/* The first two are in NumPy's words, which its users look for. */
static tft_status report(const batch_job *job) {
    command_kind kind = job->p.kind;
    const char *fault = kind == COMMAND_CHOLESKY ? "Matrix is not positive definite"
                        : needs_lapack(kind)     ? "LAPACK did not converge"
                                                 : "Singular matrix";
    if (job->status == TFT_ERR_MEMORY) return scratch_failure();
    if (job->status != TFT_OK || job->first_failed == job->p.count) return job->status;
    if (job->p.a.step == 0) return FAIL(TFT_ERR_LINALG, "%s", fault);
    return FAIL(TFT_ERR_LINALG, "%s, at position %lld of the batch", fault,
                (long long)job->first_failed);
}

tft_status cpu_linalg(const command *c) {
    const view *a = c->inputs.at[0], *b = c->inputs.at[1];
    shape batch = (b ? b : a)->shape;
    batch.ndims -= 2;
    batch_job job = {{c->kind, *(const linalg_parameters *)c->parameters, shape_size(&batch),
                      matrices_of(a, a->shape.ndims - 2), matrices_of(b, batch.ndims)}};
    for (int i = 0; i < c->outputs.count; i++)
        job.p.outputs[i] = matrices_of(c->outputs.at[i], batch.ndims);
    job.lanes = needs_lapack(c->kind) ? 0 : lanes_for(&job.p);
    atomic_init(&job.first_failed, job.p.count);
    run_batch(&job);
    return report(&job);
}

tft_status cpu_row_order(const view *order, const view *pivots) {
    int last = order->shape.ndims - 1;
    int64_t rows = order->shape.dims[last], count = pivots->shape.dims[last];
    for (int64_t index = 0; index < view_size(order) / rows; index++)
        TRY(order_of_swaps((int64_t *)view_data(order) + index * rows, rows,
                           (const int64_t *)view_data(pivots) + index * count, count));
    return TFT_OK;
}
