/* The gradient of a weight as plain sums. It is the kernel of conv_direct.c with the tables of taps
 * and of results swapped, and the result's gradient in place of the weights. A task sums one slice
 * of the boxes for one block of the weight, and the slices are then added up. */
#include "cpu/conv_methods.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    BLOCK_ROWS = 600, /* of the weight; enough to repay packing the gradient for them */
    BLOCK_OUTPUTS = 128,
    DEPTHWISE_BLOCK = 64,
    LEAST_BOX = 96,
    MOST_BOX = 320,
    WANTED_TASKS = 16,
    SUMMED_PIECE = 4096,
};

typedef struct {
    const conv_problem *p;
    bool is_depthwise;
    staging stage;
    box_grid blocks; /* of the groups, the channels and the outputs */
    int64_t panel, slices, size;
    ptrdiff_t *taps[INPUT_PLACES], *places;
    char *memory, *partial_sums;
    struct {
        int64_t gradient, inputs, results, end;
    } at; /* in a thread's memory */
} gradient_job;

static char *sums_of_slice(const gradient_job *job, int64_t slice) {
    const images *w = &job->p->w;
    return slice == 0 ? w->data : job->partial_sums + (slice - 1) * job->size * w->width;
}

static void add_part(const gradient_job *job, char *memory, images sums, const box *block,
                     box_part part, bool accumulate) {
    const conv_problem *p = job->p;
    int64_t group = block->first.along[BATCH_AXIS], channel = block->first.along[CHANNEL_AXIS];
    int64_t first = group * p->outputs + block->first.along[WIDTH_AXIS];
    int64_t channels = block->count.along[CHANNEL_AXIS], outputs = block->count.along[WIDTH_AXIS];
    box b = part.b;
    part.b = job->is_depthwise ? with_channels(b, first, outputs)
                               : with_channels(b, group * p->channels + channel, channels);
    ptrdiff_t *results = (ptrdiff_t *)(memory + job->at.results);
    list_offsets(results, b.count, job->stage.apart[part.place].result);
    tap_sums s = {.count = (size_t)(channels * volume_of(p->taps)),
                  .taps = (size_t)volume_of(b.count),
                  .starts = job->taps[part.place],
                  .offsets = results,
                  .places = job->places,
                  .x = stage_part(memory + job->at.inputs, &job->stage, &part),
                  .w = memory + job->at.gradient,
                  .w_step = job->panel,
                  .accumulate = accumulate};
    extents room = with_extent(b.count, CHANNEL_AXIS, job->panel);
    images panel = dense_images(memory + job->at.gradient, p->y.width, room, CHANNEL_AXIS);
    for (int64_t done = 0; done < outputs; done += job->panel) {
        b = with_channels(b, first + done, min64(job->panel, outputs - done));
        if (b.count.along[CHANNEL_AXIS] % p->kernels->lanes != 0) zero_box(panel, room);
        copy_box(panel, images_at(p->y, b.first), b.count);
        s.length = (size_t)b.count.along[CHANNEL_AXIS];
        s.out = images_at(sums, (extents){{first + done, channel}}).data;
        p->kernels->sum_taps[job->is_depthwise ? BOTH_IN_LANES : W_IN_LANES](&s);
    }
}

static void run_tasks(void *context, int thread, int64_t first_task, int64_t last_task) {
    const gradient_job *job = context;
    int64_t boxes = volume_of(job->stage.grid.boxes), blocks = volume_of(job->blocks.boxes);
    for (int64_t task = first_task; task < last_task; task++) {
        box block = box_at(&job->blocks, task % blocks);
        int64_t slice = task / blocks, first = slice * boxes / job->slices;
        images sums = job->p->w;
        sums.data = sums_of_slice(job, slice);
        for (int64_t index = first; index < (slice + 1) * boxes / job->slices; index++) {
            box_part parts[MAX_BOX_PARTS];
            int count = split_box(parts, &job->stage, box_at(&job->stage.grid, index));
            for (int i = 0; i < count; i++)
                add_part(job, job->memory + thread * job->at.end, sums, &block, parts[i],
                         index > first || i > 0);
        }
    }
}

static void add_slices(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const gradient_job *job = context;
    for (int64_t at = first * SUMMED_PIECE; at < last * SUMMED_PIECE; at += SUMMED_PIECE) {
        char *total = job->p->w.data + at * job->p->w.width;
        for (int64_t slice = 1; slice < job->slices; slice++) {
            const char *term = sums_of_slice(job, slice) + at * job->p->w.width;
            kernels.of[job->p->dtype].map[TFT_OP_ADD](total, total, term, term,
                                                      (size_t)min64(SUMMED_PIECE, job->size - at));
        }
    }
}

/* A depthwise layer counts as one group, with one channel and many outputs. */
static void plan(gradient_job *job) {
    const conv_problem *p = job->p;
    bool depthwise = job->is_depthwise;
    int64_t outputs = depthwise ? p->groups : p->outputs, taps = volume_of(p->taps);
    int64_t widest = depthwise ? DEPTHWISE_BLOCK : p->kernels->tile_columns;
    job->panel = round_up(even_piece(outputs, widest, depthwise ? 1 : widest), p->kernels->lanes);
    int64_t channels = even_piece(p->channels, max64(BLOCK_ROWS / taps, 1), 1);
    int64_t block = depthwise ? job->panel : even_piece(outputs, BLOCK_OUTPUTS, job->panel);
    extents whole = {{depthwise ? 1 : p->groups, p->channels, 1, 1, outputs}};
    extents boxes = whole;
    boxes.along[CHANNEL_AXIS] = ceil_div(p->channels, channels);
    boxes.along[WIDTH_AXIS] = ceil_div(outputs, block);
    job->blocks = (box_grid){whole, {{1, channels, 1, 1, block}}, boxes};
    job->stage = staging_of(p, depthwise ? block : channels);
    plan_staging(&job->stage, p->results, depthwise ? VECTORS_OF_CHANNELS : SINGLE_ELEMENTS,
                 LEAST_BOX, MOST_BOX);
    job->slices = min64(ceil_div(WANTED_TASKS, volume_of(boxes)), volume_of(job->stage.grid.boxes));
    job->size = p->groups * p->outputs * p->channels * taps;
}

tft_status weight_gradient_directly(const conv_problem *p) {
    gradient_job job = {p, .is_depthwise = is_depthwise(p)};
    int threads = threads_for_convolution(p), width = p->x.width;
    plan(&job);
    int64_t positions = volume_of(job.stage.grid.each), entry = sizeof(ptrdiff_t);
    job.at.gradient = reserve(&job.at.end, positions * job.panel * width);
    job.at.inputs = reserve(&job.at.end, job.stage.bytes);
    job.at.results = reserve(&job.at.end, positions * entry);
    extents rows = with_extent(p->taps, CHANNEL_AXIS, job.blocks.each.along[CHANNEL_AXIS]);
    int64_t bytes = threads * job.at.end,
            tables = reserve(&bytes, (INPUT_PLACES + 1) * volume_of(rows) * entry);
    int64_t partial_sums = reserve(&bytes, (job.slices - 1) * job.size * width);

    TRY(buffer_allocate((void **)&job.memory, (size_t)bytes, NULL));
    job.places = (ptrdiff_t *)(job.memory + tables);
    job.partial_sums = job.memory + partial_sums;
    for (input_place place = 0; place < INPUT_PLACES; place++) {
        job.taps[place] = job.places + (place + 1) * volume_of(rows);
        list_offsets(job.taps[place], rows, job.stage.apart[place].tap);
    }
    list_offsets(job.places, rows, p->w.steps);
    pool_run(threads, job.slices * volume_of(job.blocks.boxes), run_tasks, &job);
    if (job.slices > 1) pool_run(threads, ceil_div(job.size, SUMMED_PIECE), add_slices, &job);
    buffer_free(job.memory);
    return TFT_OK;
}
