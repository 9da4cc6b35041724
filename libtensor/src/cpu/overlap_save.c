/* A thread takes a block of the signal to its spectrum and back while that is in its cache. A real
 * kernel keeps real and imaginary parts apart, so two real blocks go together as a complex one. */
#include "cpu/overlap_save.h"

#include <string.h>

#include "cpu/fft_split.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"

typedef struct {
    char *out;
    const char *signal, *spectrum;
    int64_t count, length; /* of a row of results, and of a signal */
    int64_t start, overlap, block, width;
    int parts;     /* blocks to a task */
    int64_t tasks; /* to a row */
    split_plan split;
    char *scratch; /* each thread has two complex blocks, and then a panel */
    int64_t block_bytes, scratch_bytes;
} block_job;

/* The block that gives the results from `at` on. Beyond the signal's ends it needs zeros. */
static const char *block_for(const block_job *job, const char *signal, int64_t at, char *spare) {
    int64_t first = job->start + at - job->overlap, width = job->width;
    int64_t from = max64(first, 0), end = min64(first + job->block, job->length);
    if (end - from == job->block) return signal + first * width;
    memset(spare, 0, (size_t)(job->block * width));
    if (end > from)
        memcpy(spare + (from - first) * width, signal + from * width,
               (size_t)((end - from) * width));
    return spare;
}

static void run_blocks(void *context, int thread, int64_t first, int64_t last) {
    const block_job *job = context;
    const fft_kernels *k = fft_kernels_of(job->split.dtype);
    int64_t step = job->block - job->overlap, width = job->width;
    char *values = job->scratch + thread * job->scratch_bytes,
         *spectrum = values + job->block_bytes;
    char *spare[] = {spectrum, spectrum + job->block_bytes / 2};
    const char *kept = values + job->overlap * job->parts * width;
    crew alone = {1, spectrum + job->block_bytes};
    for (int64_t task = first; task < last; task++) {
        int64_t row = task / job->tasks, at = task % job->tasks * job->parts * step;
        const char *signal = job->signal + row * job->length * width, *in = values;
        char *out = job->out + (row * job->count + at) * width;
        if (job->parts == 1)
            in = block_for(job, signal, at, values);
        else
            k->join_parts(values, block_for(job, signal, at, spare[0]),
                          block_for(job, signal, at + step, spare[1]), job->block);
        transform_split(spectrum, in, &job->split, false, 1, alone, 0);
        k->multiply_row(spectrum, spectrum, job->spectrum, job->block, false, 1);
        transform_split(values, spectrum, &job->split, true, 1, alone, 0);
        int64_t wanted = min64(job->count - at, job->parts * step);
        char *to = wanted == 2 * step ? out : spectrum;
        if (job->parts == 2) k->separate_parts(to, to + step * width, kept, step);
        if (to != out) memcpy(out, job->parts == 2 ? to : kept, (size_t)(wanted * width));
    }
}

tft_status cpu_overlap_save(const view *out, const view *signal, const view *spectrum,
                            const overlap_save_parameters *p) {
    int last = out->shape.ndims - 1;
    tft_dtype dtype = dtype_part(out->dtype);
    block_job job = {view_data(out),
                     view_data(signal),
                     view_data(spectrum),
                     out->shape.dims[last],
                     signal->shape.dims[last],
                     p->start,
                     p->taps - 1,
                     view_size(spectrum),
                     dtype_width(out->dtype),
                     dtype == out->dtype ? 2 : 1};
    job.tasks = ceil_div(job.count, job.parts * (job.block - job.overlap));
    job.block_bytes = round_up((int64_t)view_bytes(spectrum), CACHE_LINE);
    int64_t tasks = view_size(out) / job.count * job.tasks;
    int threads = (int)min64(pool_threads_for(fft_time(dtype, 2 * tasks * job.block)), tasks);
    tft_status status = split_get(&job.split, dtype, job.block);
    if (status == TFT_OK) {
        job.scratch_bytes = 2 * job.block_bytes + fft_panel_bytes(dtype, job.split.second->length);
        status =
            buffer_allocate((void **)&job.scratch, (size_t)(threads * job.scratch_bytes), NULL);
    }
    if (status == TFT_OK) pool_run(threads, tasks, run_blocks, &job);
    buffer_free(job.scratch);
    split_release(&job.split);
    return status;
}
