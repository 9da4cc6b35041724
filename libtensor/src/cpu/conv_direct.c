/* A convolution as plain sums over taps. A task is one box of results for one block of outputs.
 * Vectors run along the outputs; in a depthwise layer along the channels; and if there are few of
 * either, along the rows of the image. */
#include <string.h>

#include "cpu/conv_methods.h"
#include "cpu/memo.h"
#include "cpu/panels.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    MAX_DEPTHWISE_BLOCK = 256,
    MAX_DEPTHWISE_PLANES = 32, /* that are transposed together */
    LONG_ROW = 64,             /* whose ragged end costs less than a copy through a buffer */
    LEAST_BOX = 48,
    MOST_BOX = 512,
    MOST_BOX_OF_ROWS = 8192,
    TASKS_PER_THREAD = 8,
};

typedef struct {
    const conv_problem *p;
    lane_use use;
    staging stage;
    int64_t outputs, blocks; /* of a group; a depthwise layer counts as one */
    int64_t block, panel;    /* the outputs of a task, and of a kernel's call */
    int64_t depth;           /* the taps of a result, over all its channels */
    ptrdiff_t *offsets;      /* of the taps, for each input_place */
    char *packed;            /* NULL, or the memo's panels, of all groups */
    int64_t all_blocks;
    bool is_box_major; /* for groups that share cache lines, if no weights need packing */
    char *memory;
    struct {
        int64_t weights, inputs, results, starts, places, end;
    } at; /* in a thread's memory, which begins with the number of the block whose weights it holds
           */
} direct_job;

static void pack_weights(char *panel, const direct_job *job, int64_t group, int64_t first,
                         int64_t count) {
    const conv_problem *p = job->p;
    int width = p->w.width;
    images from = p->w;
    from.data += group * p->w_group * width;
    if (job->use == BOTH_IN_LANES) from.steps[BATCH_AXIS] = p->w_group;
    extents e =
        with_extent(with_extent(p->taps, CHANNEL_AXIS, p->channels), BATCH_AXIS, job->panel);
    if (count < job->panel) memset(panel, 0, (size_t)(job->depth * job->panel * width));
    copy_box(dense_images(panel, width, e, BATCH_AXIS), images_from(from, BATCH_AXIS, first),
             with_extent(e, BATCH_AXIS, count));
}

static char *kept_panel(const direct_job *job, int64_t group, int64_t first) {
    return job->packed +
           (group * round_up(job->outputs, job->panel) + first) * job->depth * job->p->w.width;
}

static void pack_tasks(void *context, int thread, int64_t first_task, int64_t last_task) {
    (void)thread;
    const direct_job *job = context;
    int64_t panels = ceil_div(job->outputs, job->panel);
    for (int64_t task = first_task; task < last_task; task++) {
        int64_t group = task / panels, first = task % panels * job->panel;
        pack_weights(kept_panel(job, group, first), job, group, first,
                     min64(job->panel, job->outputs - first));
    }
}

static tft_status fill_memo(direct_job *job, int threads) {
    const conv_problem *p = job->p;
    int64_t panels = p->groups * p->outputs / job->outputs * ceil_div(job->outputs, job->panel);
    TRY(buffer_allocate((void **)&job->packed,
                        (size_t)(panels * job->panel * job->depth * p->w.width), NULL));
    pool_run(threads, panels, pack_tasks, job);
    job->packed = memo_publish(p->memo, job->packed);
    return TFT_OK;
}

/* Results go straight to y if its lanes are contiguous, and otherwise through a buffer. */
static void run_panel(const direct_job *job, char *memory, const char *panel, tap_sums s,
                      const box *b, input_place place, bool is_first) {
    const conv_problem *p = job->p;
    int width = p->y.width, lane_axis = job->use == X_IN_LANES ? WIDTH_AXIS : CHANNEL_AXIS;
    int64_t length = b->count.along[lane_axis], whole = round_up(length, p->kernels->lanes);
    images y = images_at(p->y, b->first), out = y;
    bool is_buffered =
        y.steps[lane_axis] != 1 || (job->use != W_IN_LANES && length < whole && length < LONG_ROW);
    if (is_buffered)
        out = dense_images(memory + job->at.results, width, with_extent(b->count, lane_axis, whole),
                           lane_axis);
    extents rows = with_extent(b->count, lane_axis, 1);
    ptrdiff_t *starts = (ptrdiff_t *)(memory + job->at.starts);
    ptrdiff_t *places = (ptrdiff_t *)(memory + job->at.places);
    if (is_first) {
        list_offsets(starts, rows, job->stage.apart[place].result);
        list_offsets(places, rows, out.steps);
    }
    s.count = (size_t)volume_of(rows);
    s.length = (size_t)(is_buffered ? whole : length);
    s.starts = starts;
    s.places = places;
    s.out = out.data;
    s.w_step = job->panel;
    s.w = panel;
    s.taps = (size_t)job->depth;
    s.offsets = job->offsets + place * job->depth;
    padded_bias bias;
    s.bias = pad_bias(&bias, p->bias, b->first.along[CHANNEL_AXIS] * width,
                      b->count.along[CHANNEL_AXIS] * width);
    bool finishes = !is_buffered && job->use == W_IN_LANES;
    sum_panel(&(panel_call){s, p->dtype, job->use,
                            epilogue_in_stores(finishes ? p->epilogue : NULL, y.data),
                            job->packed && (job->outputs > job->panel || p->groups > 1)});
    if (is_buffered) copy_box(y, out, b->count);
    if (!finishes) epilogue_run_box(p->epilogue, STORES_OF_EPILOGUE, y, b->count);
}

static void run_tasks(void *context, int thread, int64_t first_task, int64_t last_task) {
    const direct_job *job = context;
    const conv_problem *p = job->p;
    char *memory = job->memory + thread * job->at.end, *panels = memory + job->at.weights;
    int64_t *held = (int64_t *)memory, boxes = volume_of(job->stage.grid.boxes);
    int64_t bytes_each = job->depth * p->w.width;
    for (int64_t task = first_task; task < last_task; task++) {
        int64_t block = job->is_box_major ? task % job->all_blocks : task / boxes,
                group = block / job->blocks;
        int64_t first = block % job->blocks * job->block;
        int64_t count = min64(job->block, job->outputs - first);
        box b = box_at(&job->stage.grid, job->is_box_major ? task / job->all_blocks : task % boxes);
        b = job->use == BOTH_IN_LANES ? with_channels(b, first, count)
                                      : with_channels(b, group * p->channels, p->channels);
        box_part parts[MAX_BOX_PARTS];
        for (int i = split_box(parts, &job->stage, b) - 1; i >= 0; i--) {
            tap_sums s = {.x = stage_part(memory + job->at.inputs, &job->stage, &parts[i])};
            for (int64_t done = 0; done < count; done += job->panel) {
                int64_t outputs = min64(job->panel, count - done);
                char *panel =
                    job->packed ? kept_panel(job, group, first + done) : panels + done * bytes_each;
                if (!job->packed && *held != block)
                    pack_weights(panel, job, group, first + done, outputs);
                box part = with_channels(parts[i].b, group * job->outputs + first + done, outputs);
                run_panel(job, memory, panel, s, &part, parts[i].place,
                          done == 0 || outputs < job->panel);
            }
            *held = block;
        }
        b = with_channels(b, group * job->outputs + first, count);
        epilogue_run_box(p->epilogue, REST_OF_EPILOGUE, images_at(p->y, b.first), b.count);
    }
}

static lane_use choose_lanes(const conv_problem *p) {
    int64_t lanes = p->kernels->lanes, columns = p->results.along[WIDTH_AXIS];
    bool is_interleaved = p->x.steps[CHANNEL_AXIS] == 1 && p->y.steps[CHANNEL_AXIS] == 1;
    if (is_depthwise(p) && (is_interleaved ? 2 * p->groups > lanes : columns < 3 * lanes))
        return BOTH_IN_LANES;
    /* Idle lanes cost less than transposing each small group there and back. */
    if (is_interleaved && p->groups > 1 && p->outputs > 1) return W_IN_LANES;
    return p->outputs < lanes && p->outputs < columns ? X_IN_LANES : W_IN_LANES;
}

static void plan(direct_job *job, int threads) {
    const conv_problem *p = job->p;
    int64_t wanted = threads > 1 ? TASKS_PER_THREAD * threads : 1, groups = p->groups;
    int64_t positions = volume_of(p->results), most = MOST_BOX, channels = p->channels;
    input_need need = SINGLE_ELEMENTS;
    job->outputs = job->block = p->outputs;
    job->panel = 1;
    if (job->use == X_IN_LANES) {
        need = VECTORS_OF_COLUMNS;
        most = MOST_BOX_OF_ROWS;
    } else if (job->use == BOTH_IN_LANES) {
        need = VECTORS_OF_CHANNELS;
        job->outputs = groups;
        groups = 1;
        int64_t limit = p->x.steps[CHANNEL_AXIS] == 1 ? MAX_DEPTHWISE_BLOCK : MAX_DEPTHWISE_PLANES;
        job->panel = round_up(even_piece(job->outputs, limit, 1), CACHE_LINE / p->x.width);
        channels = job->block = min64(job->panel, job->outputs);
    } else {
        job->panel = panel_width(p->dtype, p->outputs, job->depth);
        int64_t fitting = processor_private_cache() / 3 / (job->depth * job->panel * p->w.width);
        int64_t panels = ceil_div(p->outputs, job->panel);
        /* Threads that share out the outputs each stage all inputs, and the other way round. */
        if (positions < p->outputs * volume_of(p->taps))
            fitting = min64(fitting, panels * groups / wanted);
        job->block = even_piece(panels, max64(fitting, 1), 1) * job->panel;
    }
    job->blocks = ceil_div(job->outputs, job->block);
    most = min64(most, ceil_div(positions, ceil_div(wanted, groups * job->blocks)));
    job->stage = staging_of(p, channels);
    plan_staging(&job->stage, p->results, need, LEAST_BOX, max64(most, LEAST_BOX));
}

tft_status convolve_directly(const conv_problem *p) {
    direct_job job = {p, choose_lanes(p), .depth = p->channels * volume_of(p->taps)};
    int threads = threads_for_convolution(p), width = p->x.width;
    plan(&job, threads);
    job.packed = memo_content(p->memo);
    if (p->memo && !job.packed) TRY(fill_memo(&job, threads));
    extents each = job.stage.grid.each;
    int64_t table_bytes = volume_of(each) * (int64_t)sizeof(ptrdiff_t), *end = &job.at.end;
    if (job.use == X_IN_LANES)
        each.along[WIDTH_AXIS] = round_up(each.along[WIDTH_AXIS], p->kernels->lanes);
    reserve(end, sizeof(int64_t));
    job.at.weights =
        reserve(end, job.packed ? 0 : round_up(job.block, job.panel) * job.depth * width);
    job.at.inputs = reserve(end, job.stage.bytes);
    job.at.results = reserve(end, volume_of(each) * job.panel * width);
    job.at.starts = reserve(end, table_bytes);
    job.at.places = reserve(end, table_bytes);

    size_t bytes = (size_t)(threads * *end);
    TRY(buffer_allocate((void **)&job.memory,
                        bytes + INPUT_PLACES * (size_t)job.depth * sizeof(ptrdiff_t), NULL));
    job.offsets = (ptrdiff_t *)(job.memory + bytes);
    for (input_place place = 0; place < INPUT_PLACES; place++)
        list_offsets(job.offsets + place * job.depth,
                     with_extent(p->taps, CHANNEL_AXIS, p->channels), job.stage.apart[place].tap);
    for (int i = 0; i < threads; i++) *(int64_t *)(job.memory + i * *end) = -1;
    job.all_blocks = p->groups * p->outputs / job.outputs * job.blocks;
    job.is_box_major = job.packed && p->groups > 1 && p->x.steps[CHANNEL_AXIS] == 1;
    (job.packed ? pool_run_forwards : pool_run)(
        threads, job.all_blocks * volume_of(job.stage.grid.boxes), run_tasks, &job);
    buffer_free(job.memory);
    return TFT_OK;
}
