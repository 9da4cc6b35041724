#include "cpu/rows.h"

#include "cpu/interpreter.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { GROUP_BYTES = 8 << 10 };

typedef struct {
    bytecode bytecode;
    axis_order order;
    row_kernel kernel;
    const norm_parameters *parameters;
    int64_t length, group; /* of a row; rows to a kernel call */
    char *results;
    char *buffers; /* only if a row gives one value; otherwise it is staged where its result goes */
} row_job;

static void run_rows(void *context, int thread, int64_t first, int64_t last) {
    const row_job *job = context;
    int width = job->bytecode.result_width;
    interpreter vm;
    interpreter_start(&vm, &job->bytecode, (last - first) * job->length);
    interpreter_bind_in_order(&vm, job->order);
    for (int64_t row = first; row < last; row += job->group) {
        int64_t count = min64(job->group, last - row);
        char *out = job->results + row * (job->buffers ? 1 : job->length) * width;
        char *stage = job->buffers ? job->buffers + thread * job->group * job->length * width : out;
        const void *in = interpreter_read(&vm, row * job->length, count * job->length, stage);
        job->kernel(out, in, (size_t)count, (size_t)job->length, job->parameters);
    }
}

tft_status cpu_rows(void *results, const program *p, axis_order order, int64_t length,
                    row_function function, const norm_parameters *parameters) {
    int width = dtype_width(program_dtype(p));
    int64_t size = shape_size(&p->shape), rows = size / length;
    row_job job;
    bytecode_prepare(&job.bytecode, p, false);
    job.order = order;
    job.kernel = kernels.of[program_dtype(p)].row_functions[function];
    job.parameters = parameters;
    job.length = length;
    job.group = min64(max64(GROUP_BYTES / width / length, 1), rows);
    job.results = results;
    job.buffers = NULL;
    double each = program_cost(p) + SERIES * 1e-3 / 4 * width;
    int threads = (int)min64(pool_threads_for((double)size * each + (double)rows * 20), rows);
    if (function == ROW_LOGSUMEXP)
        TRY(buffer_allocate((void **)&job.buffers, (size_t)(threads * job.group * length * width),
                            NULL));
    pool_run(threads, rows, run_rows, &job);
    buffer_free(job.buffers);
    return TFT_OK;
}
