/* 3x3 convolutions of float32 by Winograd's F(4x4, 3x3). Tiles of 6x6 inputs and the filters are
 * transformed to 36 points, at each of which the channels meet in a matrix product. The transform
 * back gives 4x4 results, for a quarter of the multiplications. */
#include <stdalign.h>
#include <stdatomic.h>

#include "cpu/conv_methods.h"
#include "cpu/gemm.h"
#include "runtime/allocator.h"
#include "runtime/environment.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    POINTS = WINOGRAD_TILE * WINOGRAD_TILE,
    TAPS = WINOGRAD_FILTER * WINOGRAD_FILTER,
    LINE = CACHE_LINE / sizeof(float),
    WIDEST_PANEL = 64,
    FILTER_ROWS = 8, /* channels whose filters are gathered at a time */
    LEAST_TILES = 24,
    MOST_TILES = 96,
    ROUND_TILES = 384, /* of the weight's gradient: the depth of its products */
};

static bool is_enabled;

ON_LOAD void configure_winograd(void) {
    is_enabled = environment_integer("TFTENSOR_WINOGRAD", 0, 1, 1);
}

static extents tiles_of(const conv_problem *p) {
    extents tiles = p->results;
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++)
        tiles.along[axis] = ceil_div(tiles.along[axis], WINOGRAD_RESULT);
    return tiles;
}

/* Rough costs, in multiplications for one channel and one output. */
bool suits_winograd(const conv_problem *p) {
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++) {
        const sliding_axis *a = &p->axes[axis];
        if (a->taps != WINOGRAD_FILTER || a->stride != 1 || a->dilation != 1) return false;
    }
    if (!is_enabled || p->dtype != TFT_F32 || p->groups > 1 || volume_of(p->taps) != TAPS)
        return false;
    double of_tile = POINTS * 1.2 + 600.0 / (double)p->outputs + 600.0 / (double)p->channels;
    double of_filter = 700;
    return (double)volume_of(tiles_of(p)) * of_tile + of_filter <
           (double)volume_of(p->results) * TAPS;
}

/* An array of matrices, one for each point. An odd number of cache lines from one to the next keeps
 * the points of a tile in different sets of the cache. */
typedef struct {
    ptrdiff_t row, point;
} point_layout;

static point_layout point_layout_of(int64_t rows, int64_t columns) {
    ptrdiff_t row = round_up(columns, LINE);
    if (row % 256 == 0) row += LINE;
    return (point_layout){row, (rows * row / LINE | 1) * LINE};
}

static int64_t bytes_of(point_layout l) { return POINTS * l.point * (int64_t)sizeof(float); }

static winograd_grid points_at(char *data, point_layout l, int64_t row) {
    return (winograd_grid){(float *)data + row * l.row, WINOGRAD_TILE * l.point, l.point};
}

typedef struct {
    const conv_problem *p;
    staging stage; /* whose results are tiles */
    point_layout inputs, filters, results;
    int64_t panel, panels, blocks; /* outputs of a panel; the panels of all, and their blocks */
    int64_t first_box;             /* of a round */
    char *memory, *filter_points, *input_points, *result_points;
    struct {
        int64_t staged, starts, results, input_points, result_points, end;
    } at;                   /* in a thread's memory */
    atomic_bool not_finite; /* relaxed: the pool orders it */
} winograd_job;

static void note_finite(winograd_job *job, bool is_finite) {
    if (!is_finite) atomic_store_explicit(&job->not_finite, true, memory_order_relaxed);
}

static extents results_of_tiles(extents tiles, int64_t outputs) {
    tiles.along[HEIGHT_AXIS] *= WINOGRAD_RESULT;
    tiles.along[WIDTH_AXIS] *= WINOGRAD_RESULT;
    return with_extent(tiles, CHANNEL_AXIS, outputs);
}

static void plan(winograd_job *job, int64_t most_tiles, int64_t buffered_outputs) {
    const conv_problem *p = job->p;
    job->stage = staging_of(p, p->channels);
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++) {
        job->stage.axes[axis].taps = WINOGRAD_TILE;
        job->stage.axes[axis].stride = WINOGRAD_RESULT;
    }
    plan_staging(&job->stage, tiles_of(p), TILES_OF_CHANNELS, most_tiles, most_tiles);
    extents each = job->stage.grid.each;
    int64_t results = volume_of(results_of_tiles(each, buffered_outputs));
    job->at.staged = reserve(&job->at.end, job->stage.bytes);
    job->at.starts = reserve(&job->at.end, volume_of(each) * (int64_t)sizeof(ptrdiff_t));
    job->at.results = reserve(&job->at.end, results * (int64_t)sizeof(float));
}

static void transform_inputs(const winograd_job *job, char *memory, box tiles, char *points,
                             int64_t first_row) {
    const staging *s = &job->stage;
    ptrdiff_t *starts = (ptrdiff_t *)(memory + job->at.starts);
    list_offsets(starts, tiles.count, s->apart[IN_BUFFER].result);
    box_part read = {with_channels(tiles, 0, s->channels), IN_BUFFER};
    float *staged = (float *)stage_part(memory + job->at.staged, s, &read);
    for (int64_t i = 0; i < volume_of(tiles.count); i++)
        job->p->kernels->winograd[FROM_INPUT](
            points_at(points, job->inputs, first_row + i),
            (winograd_grid){staged + starts[i], s->steps[HEIGHT_AXIS], s->steps[WIDTH_AXIS]}, NULL,
            (size_t)s->channels);
}

/* The results of some tiles in a thread's buffer, and the part of y that they are. */
typedef struct {
    images buffer, y;
    extents room, count;
    const ptrdiff_t *starts;
} tile_results;

static tile_results results_at(const winograd_job *job, char *memory, const box *tiles,
                               int64_t first, int64_t outputs) {
    const conv_problem *p = job->p;
    extents start = results_of_tiles(tiles->first, first);
    tile_results r = {.y = images_at(p->y, start),
                      .room = results_of_tiles(tiles->count, round_up(outputs, p->kernels->lanes))};
    r.buffer = dense_images(memory + job->at.results, sizeof(float), r.room, CHANNEL_AXIS);
    r.count = with_extent(r.room, CHANNEL_AXIS, outputs);
    images corners = r.buffer;
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++) {
        r.count.along[axis] = min64(r.room.along[axis], p->results.along[axis] - start.along[axis]);
        corners.steps[axis] *= WINOGRAD_RESULT;
    }
    list_offsets((ptrdiff_t *)(memory + job->at.starts), tiles->count, corners.steps);
    r.starts = (ptrdiff_t *)(memory + job->at.starts);
    return r;
}

static winograd_grid tile_of(const tile_results *r, int64_t tile) {
    return (winograd_grid){(float *)r->buffer.data + r->starts[tile], r->buffer.steps[HEIGHT_AXIS],
                           r->buffer.steps[WIDTH_AXIS]};
}

/* ---- The convolution ---- */

static void transform_filters(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const winograd_job *job = context;
    const conv_problem *p = job->p;
    alignas(CACHE_LINE) float gathered[FILTER_ROWS * TAPS * WIDEST_PANEL];
    extents room = {{job->panel, FILTER_ROWS, 1, WINOGRAD_FILTER, WINOGRAD_FILTER}};
    images filters = dense_images((char *)gathered, sizeof(float), room, BATCH_AXIS);
    int64_t pieces = ceil_div(p->channels, FILTER_ROWS);
    for (int64_t task = first; task < last; task++) {
        int64_t panel = task / pieces, channel = task % pieces * FILTER_ROWS;
        int64_t channels = min64(FILTER_ROWS, p->channels - channel), output = panel * job->panel;
        extents count = with_extent(room, BATCH_AXIS, min64(job->panel, p->outputs - output));
        if (count.along[BATCH_AXIS] < job->panel) zero_box(filters, room);
        copy_box(filters, images_at(p->w, (extents){{output, channel}}),
                 with_extent(count, CHANNEL_AXIS, channels));
        char *points = job->filter_points + panel * bytes_of(job->filters);
        for (int64_t i = 0; i < channels; i++)
            p->kernels->winograd[FROM_FILTER](points_at(points, job->filters, channel + i),
                                              (winograd_grid){gathered + i * TAPS * job->panel,
                                                              WINOGRAD_FILTER * job->panel,
                                                              job->panel},
                                              NULL, (size_t)job->panel);
    }
}

static void multiply_points(const winograd_job *job, char *memory, int64_t panel, int64_t tiles,
                            int64_t outputs) {
    const gemm_kernels *g = &kernels.of[TFT_F32].gemm;
    const float one = 1, *filters = (float *)(job->filter_points + panel * bytes_of(job->filters));
    gemm_strip strip = {.columns = (size_t)round_up(outputs, g->lanes),
                        .depth = (size_t)job->p->channels,
                        .a_row = job->inputs.row,
                        .a_step = 1,
                        .b_step = job->filters.row,
                        .b_panel = g->tile_columns,
                        .c_row = job->results.row,
                        .alpha = &one,
                        .beta = &one};
    for (int64_t point = 0; point < POINTS; point++) {
        const float *a = (float *)(memory + job->at.input_points) + point * job->inputs.point;
        float *c = (float *)(memory + job->at.result_points) + point * job->results.point;
        strip.b = filters + point * job->filters.point;
        for (int64_t done = 0, rows; done < tiles; done += rows) {
            rows = strip_rows(g, tiles - done);
            strip.rows = (size_t)rows;
            strip.a = a + done * strip.a_row;
            strip.c = c + done * strip.c_row;
            g->strip(&strip);
        }
    }
}

static void convolve_boxes(void *context, int thread, int64_t first, int64_t last) {
    winograd_job *job = context;
    const conv_problem *p = job->p;
    char *memory = job->memory + thread * job->at.end;
    for (int64_t task = first; task < last; task++) {
        box tiles = box_at(&job->stage.grid, task / job->blocks);
        int64_t block = task % job->blocks, count = volume_of(tiles.count);
        transform_inputs(job, memory, tiles, memory + job->at.input_points, 0);
        for (int64_t panel = block * job->panels / job->blocks;
             panel < (block + 1) * job->panels / job->blocks; panel++) {
            int64_t output = panel * job->panel, outputs = min64(job->panel, p->outputs - output);
            float bias[WIDEST_PANEL] = {0};
            for (int64_t i = 0; p->bias && i < outputs; i++)
                bias[i] = ((const float *)p->bias)[output + i];
            multiply_points(job, memory, panel, count, outputs);
            tile_results r = results_at(job, memory, &tiles, output, outputs);
            for (int64_t i = 0; i < count; i++)
                note_finite(job, p->kernels->winograd[TO_RESULT](
                                     tile_of(&r, i),
                                     points_at(memory + job->at.result_points, job->results, i),
                                     bias, (size_t)outputs));
            copy_box(r.y, r.buffer, r.count);
            if (p->epilogue) epilogue_run_box(p->epilogue, r.y, r.count);
        }
    }
}

tft_status convolve_by_winograd(bool *is_finite, const conv_problem *p) {
    winograd_job job = {p, .panel = max64(p->kernels->tile_columns, LINE)};
    int threads = threads_for_convolution(p);
    int64_t fitting = processor_private_cache() / 2 / bytes_of(point_layout_of(1, p->channels));
    int64_t most = min64(max64(fitting, LEAST_TILES), MOST_TILES);
    plan(&job, most, job.panel);
    int64_t tiles = volume_of(job.stage.grid.each), boxes = volume_of(job.stage.grid.boxes);
    job.panels = ceil_div(p->outputs, job.panel);
    /* Each block of the outputs transforms the inputs again. */
    job.blocks = 1;
    while (job.blocks < job.panels && boxes * job.blocks % threads != 0 &&
           boxes * job.blocks < 4 * threads)
        job.blocks++;
    job.inputs = point_layout_of(tiles, p->channels);
    job.filters = point_layout_of(p->channels, job.panel);
    job.results = point_layout_of(tiles, job.panel);
    job.at.input_points = reserve(&job.at.end, bytes_of(job.inputs));
    job.at.result_points = reserve(&job.at.end, bytes_of(job.results));
    int64_t bytes = threads * job.at.end,
            filters = reserve(&bytes, job.panels * bytes_of(job.filters));

    TRY(buffer_allocate((void **)&job.memory, (size_t)bytes, NULL));
    job.filter_points = job.memory + filters;
    pool_run(threads, job.panels * ceil_div(p->channels, FILTER_ROWS), transform_filters, &job);
    pool_run(threads, boxes * job.blocks, convolve_boxes, &job);
    buffer_free(job.memory);
    *is_finite = !atomic_load_explicit(&job.not_finite, memory_order_relaxed);
    return TFT_OK;
}

/* ---- The weight's gradient: at each point, the products of inputs and results over all tiles ----
 */

/* The tiles of the round's boxes before this one. */
static int64_t tiles_before(const winograd_job *job, int64_t index) {
    int64_t tiles = 0;
    for (int64_t i = 0; i < index; i++)
        tiles += volume_of(box_at(&job->stage.grid, job->first_box + i).count);
    return tiles;
}

static void transform_boxes(void *context, int thread, int64_t first, int64_t last) {
    const winograd_job *job = context;
    const conv_problem *p = job->p;
    char *memory = job->memory + thread * job->at.end;
    for (int64_t index = first; index < last; index++) {
        box tiles = box_at(&job->stage.grid, job->first_box + index);
        int64_t row = tiles_before(job, index);
        transform_inputs(job, memory, tiles, job->input_points, row);
        tile_results r = results_at(job, memory, &tiles, 0, p->outputs);
        if (volume_of(r.count) < volume_of(r.room)) zero_box(r.buffer, r.room);
        copy_box(r.buffer, r.y, r.count);
        for (int64_t i = 0; i < volume_of(tiles.count); i++)
            p->kernels->winograd[FROM_RESULT](points_at(job->result_points, job->results, row + i),
                                              tile_of(&r, i), NULL, (size_t)p->outputs);
    }
}

static void collect_filters(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    winograd_job *job = context;
    const conv_problem *p = job->p;
    for (int64_t channel = first; channel < last; channel++) {
        float *filters = (float *)p->w.data + channel * TAPS * p->outputs;
        note_finite(job, p->kernels->winograd[TO_FILTER](
                             (winograd_grid){filters, WINOGRAD_FILTER * p->outputs, p->outputs},
                             points_at(job->filter_points, job->filters, channel), NULL,
                             (size_t)p->outputs));
    }
}

tft_status weight_gradient_by_winograd(bool *is_finite, const conv_problem *p) {
    winograd_job job = {.p = p};
    int threads = threads_for_convolution(p);
    plan(&job, 16, p->outputs);
    int64_t tiles = volume_of(job.stage.grid.each), boxes = volume_of(job.stage.grid.boxes);
    int64_t round = even_piece(boxes, ROUND_TILES / tiles, 1), bytes = threads * job.at.end;
    job.inputs = point_layout_of(round * tiles, p->channels);
    job.results = point_layout_of(round * tiles, p->outputs);
    job.filters = point_layout_of(p->channels, p->outputs);
    int64_t inputs = reserve(&bytes, bytes_of(job.inputs));
    int64_t results = reserve(&bytes, bytes_of(job.results));
    int64_t filters = reserve(&bytes, bytes_of(job.filters));

    TRY(buffer_allocate((void **)&job.memory, (size_t)bytes, NULL));
    job.input_points = job.memory + inputs;
    job.result_points = job.memory + results;
    job.filter_points = job.memory + filters;
    gemm_problem product = {
        .rows = p->channels,
        .columns = p->outputs,
        .terms = 1,
        .batch = {1, POINTS},
        .a = {job.input_points, TFT_F32, {1, job.inputs.row}, {0, job.inputs.point}},
        .b = {job.result_points, TFT_F32, {job.results.row, 1}, {0, job.results.point}},
        .c = {job.filter_points, TFT_F32, {job.filters.row, 1}, {0, job.filters.point}},
        .alpha = cell_of(1, TFT_F32),
        .beta = cell_of(1, TFT_F32)};
    tft_status status = TFT_OK;
    for (; job.first_box < boxes && status == TFT_OK; job.first_box += round) {
        int64_t count = min64(round, boxes - job.first_box);
        pool_run(threads, count, transform_boxes, &job);
        product.depth = tiles_before(&job, count);
        status = cpu_gemm(&product);
        product.addend = product.c;
    }
    if (status == TFT_OK) pool_run(threads, p->channels, collect_filters, &job);
    buffer_free(job.memory);
    *is_finite = !atomic_load_explicit(&job.not_finite, memory_order_relaxed);
    return status;
}
