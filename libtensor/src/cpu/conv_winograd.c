/* 3x3 convolutions of float32 by Winograd's F(4x4, 3x3). Tiles of 6x6 inputs and the filters are
 * transformed to 36 points, at each of which the channels meet in a matrix product. The transform
 * back gives 4x4 results, for a quarter of the multiplications. F(2x2, 3x3) saves less, but its
 * filters are less than half as large, which counts where a memo's are used for few tiles. */
#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "cpu/conv_methods.h"
#include "cpu/gemm.h"
#include "cpu/memo.h"
#include "cpu/panels.h"
#include "runtime/environment.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    TAPS = WINOGRAD_FILTER * WINOGRAD_FILTER,
    LINE = CACHE_LINE / sizeof(float),
    WIDEST_PANEL = 64,
    FILTER_ROWS = 8, /* channels whose filters are gathered at a time */
    LEAST_TILES = 40,
    MOST_TILES = 96,
    ROUND_TILES = 384, /* of the weight's gradient: the depth of its products */
};

static bool is_enabled;

ON_LOAD void configure_winograd(void) {
    is_enabled = environment_integer("TFTENSOR_WINOGRAD", 0, 1, 1);
}

static int points_of(const winograd_form *form) { return form->tile * form->tile; }

static extents tiles_of(const conv_problem *p, const winograd_form *form) {
    extents tiles = p->results;
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++)
        tiles.along[axis] = ceil_div(tiles.along[axis], form->result);
    return tiles;
}

/* Roughly, in multiplications for one channel and one output. A memo's filters need no transform,
 * but must come from memory while the products run. */
static double cost_of(const conv_problem *p, const winograd_form *form) {
    double tiles = (double)volume_of(tiles_of(p, form)), points = points_of(form);
    double transforms = tiles * (1.0 / (double)p->outputs + 1.0 / (double)p->channels);
    return p->memo ? points * (fmax(tiles * 1.1, 16) + 12 * transforms)
                   : points * (tiles * 1.2 + 16.7 * transforms + 19.4);
}

const winograd_form *winograd_form_for(const conv_problem *p) {
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++) {
        const sliding_axis *a = &p->axes[axis];
        if (a->taps != WINOGRAD_FILTER || a->stride != 1 || a->dilation != 1) return NULL;
    }
    if (!is_enabled || p->dtype != TFT_F32 || p->groups > 1 || volume_of(p->taps) != TAPS)
        return NULL;
    const winograd_form *form = &layers_f32.winograd[WINOGRAD_4X4],
                        *small = &layers_f32.winograd[WINOGRAD_2X2];
    if (p->memo && cost_of(p, small) < cost_of(p, form)) form = small;
    return cost_of(p, form) < (double)volume_of(p->results) * TAPS ? form : NULL;
}

/* An array of matrices, one for each point. An odd number of cache lines from one to the next keeps
 * the points of a tile in different sets of the cache. */
typedef struct {
    ptrdiff_t row, point, side;
} point_layout;

static point_layout point_layout_of(const winograd_form *form, int64_t rows, int64_t columns) {
    ptrdiff_t row = round_up(columns, LINE);
    if (row % 256 == 0) row += LINE;
    return (point_layout){row, (rows * row / LINE | 1) * LINE, form->tile};
}

static int64_t bytes_of(point_layout l) {
    return l.side * l.side * l.point * (int64_t)sizeof(float);
}

static winograd_grid points_at(char *data, point_layout l, int64_t row) {
    return (winograd_grid){(float *)data + row * l.row, l.side * l.point, l.point};
}

typedef struct {
    const conv_problem *p;
    const winograd_form *form;
    staging stage;                        /* whose results are tiles */
    bool reads_in_place, writes_in_place; /* as it can, if the channels are whole vectors */
    point_layout inputs, filters, results;
    int64_t panel, panels; /* the outputs of a panel, and the panels of all */
    int64_t first_box;     /* of a round */
    char *memory, *filter_points, *input_points, *result_points;
    struct {
        int64_t staged, starts, results, input_points, result_points, end;
    } at;                   /* in a thread's memory */
    atomic_bool not_finite; /* relaxed: the pool orders it */
} winograd_job;

static void note_finite(winograd_job *job, bool is_finite) {
    if (!is_finite) atomic_store_explicit(&job->not_finite, true, memory_order_relaxed);
}

static extents results_of_tiles(const winograd_job *job, extents tiles, int64_t outputs) {
    tiles.along[HEIGHT_AXIS] *= job->form->result;
    tiles.along[WIDTH_AXIS] *= job->form->result;
    return with_extent(tiles, CHANNEL_AXIS, outputs);
}

static bool lies_in_vectors(const conv_problem *p, const images *a, int64_t channels) {
    return a->steps[CHANNEL_AXIS] == 1 && channels % p->kernels->lanes == 0;
}

static void plan(winograd_job *job, int64_t most_tiles, int64_t buffered_outputs) {
    const conv_problem *p = job->p;
    const sliding_axis *depth = &p->axes[DEPTH_AXIS];
    job->reads_in_place = lies_in_vectors(p, &p->x, p->channels) && depth->front == 0 &&
                          depth->stride == 1 && depth->length >= p->results.along[DEPTH_AXIS];
    job->stage = staging_of(p, p->channels);
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++) {
        job->stage.axes[axis].taps = job->form->tile;
        job->stage.axes[axis].stride = job->form->result;
    }
    plan_staging(&job->stage, tiles_of(p, job->form), TILES_OF_CHANNELS, most_tiles, most_tiles);
    extents each = job->stage.grid.each;
    int64_t results = volume_of(results_of_tiles(job, each, buffered_outputs));
    job->at.staged = reserve(&job->at.end, job->reads_in_place ? 0 : job->stage.bytes);
    job->at.starts = reserve(&job->at.end, volume_of(each) * (int64_t)sizeof(ptrdiff_t));
    job->at.results = reserve(&job->at.end, results * (int64_t)sizeof(float));
}

/* Moves on to the next tile of a box, in row-major order. */
static void advance(extents *tile, const box *b) {
    for (int axis = WIDTH_AXIS; axis >= 0; axis--) {
        if (++tile->along[axis] < b->first.along[axis] + b->count.along[axis]) return;
        tile->along[axis] = b->first.along[axis];
    }
}

/* The bits of the `side` positions from `first` on that are inside an axis. */
static unsigned inside(int64_t first, int64_t length, int side) {
    int64_t low = max64(-first, 0), high = min64(length - first, side);
    return high > low ? (1u << high) - (1u << low) : 0;
}

static winograd_grid grid_at(images a, extents corner) {
    return (winograd_grid){images_at(a, corner).data, a.steps[HEIGHT_AXIS], a.steps[WIDTH_AXIS]};
}

static void transform_inputs(const winograd_job *job, char *memory, box tiles, char *points,
                             int64_t first_row) {
    const staging *s = &job->stage;
    ptrdiff_t *starts = (ptrdiff_t *)(memory + job->at.starts);
    float *staged = NULL;
    if (!job->reads_in_place) {
        list_offsets(starts, tiles.count, s->apart[IN_BUFFER].result);
        box_part read = {with_channels(tiles, 0, s->channels), IN_BUFFER};
        staged = (float *)stage_part(memory + job->at.staged, s, &read);
    }
    winograd_tile t = {.length = (size_t)s->channels, .rows = ~0u, .columns = ~0u};
    extents tile = tiles.first;
    for (int64_t i = 0, count = volume_of(tiles.count); i < count; i++, advance(&tile, &tiles)) {
        if (staged) {
            t.image =
                (winograd_grid){staged + starts[i], s->steps[HEIGHT_AXIS], s->steps[WIDTH_AXIS]};
        } else {
            const sliding_axis *down = &s->axes[HEIGHT_AXIS], *across = &s->axes[WIDTH_AXIS];
            extents at = results_of_tiles(job, tile, 0);
            t.rows = inside(at.along[HEIGHT_AXIS] -= down->front, down->length, job->form->tile);
            t.columns =
                inside(at.along[WIDTH_AXIS] -= across->front, across->length, job->form->tile);
            t.image = grid_at(s->source, at);
        }
        t.points = points_at(points, job->inputs, first_row + i);
        job->form->from_input(&t);
    }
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
    extents start = results_of_tiles(job, tiles->first, first);
    tile_results r = {
        .y = images_at(p->y, start),
        .room = results_of_tiles(job, tiles->count, round_up(outputs, p->kernels->lanes))};
    r.buffer = dense_images(memory + job->at.results, sizeof(float), r.room, CHANNEL_AXIS);
    r.count = with_extent(r.room, CHANNEL_AXIS, outputs);
    images corners = r.buffer;
    for (int axis = HEIGHT_AXIS; axis <= WIDTH_AXIS; axis++) {
        r.count.along[axis] = min64(r.room.along[axis], p->results.along[axis] - start.along[axis]);
        corners.steps[axis] *= job->form->result;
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
            job->form->from_filter(&(winograd_tile){
                {gathered + i * TAPS * job->panel, WINOGRAD_FILTER * job->panel, job->panel},
                points_at(points, job->filters, channel + i),
                (size_t)job->panel,
                ~0u,
                ~0u});
    }
}

static void multiply_points(const winograd_job *job, char *memory, int64_t panel, int64_t tiles,
                            int64_t outputs) {
    const float *filters = (float *)(job->filter_points + panel * bytes_of(job->filters));
    ptrdiff_t starts[MOST_TILES], places[MOST_TILES];
    list_rows(starts, tiles, job->inputs.row);
    list_rows(places, tiles, job->results.row);
    tap_sums s = {(size_t)tiles,
                  (size_t)job->p->channels,
                  (size_t)round_up(outputs, job->p->kernels->lanes),
                  .starts = starts,
                  .places = places,
                  .w_step = job->filters.row};
    for (int64_t point = 0; point < points_of(job->form); point++) {
        s.x = (float *)(memory + job->at.input_points) + point * job->inputs.point;
        s.w = filters + point * job->filters.point;
        s.out = (float *)(memory + job->at.result_points) + point * job->results.point;
        sum_panel(&(panel_call){s, TFT_F32, W_IN_LANES, .is_followed = true});
    }
}

static void transform_results(winograd_job *job, char *memory, box tiles, int64_t output,
                              int64_t outputs) {
    const conv_problem *p = job->p;
    padded_bias bias;
    winograd_tile t = {.length = (size_t)outputs, .rows = ~0u, .columns = ~0u};
    t.bias = pad_bias(&bias, p->bias, output * p->y.width, outputs * p->y.width);
    tile_results r = results_at(job, memory, &tiles, output, outputs);
    extents tile = tiles.first;
    for (int64_t i = 0, count = volume_of(tiles.count); i < count; i++, advance(&tile, &tiles)) {
        if (job->writes_in_place) {
            extents at = results_of_tiles(job, tile, output);
            int side = job->form->result;
            t.rows = inside(at.along[HEIGHT_AXIS], p->results.along[HEIGHT_AXIS], side);
            t.columns = inside(at.along[WIDTH_AXIS], p->results.along[WIDTH_AXIS], side);
            t.image = grid_at(p->y, at);
            t.finish = epilogue_in_stores(p->epilogue, t.image.data);
        } else {
            t.image = tile_of(&r, i);
        }
        t.points = points_at(memory + job->at.result_points, job->results, i);
        note_finite(job, job->form->to_result(&t));
    }
    if (!job->writes_in_place) copy_box(r.y, r.buffer, r.count);
    epilogue_run_box(p->epilogue, job->writes_in_place ? REST_OF_EPILOGUE : WHOLE_EPILOGUE, r.y,
                     r.count);
}

static void convolve_boxes(void *context, int thread, int64_t first, int64_t last) {
    winograd_job *job = context;
    char *memory = job->memory + thread * job->at.end;
    int64_t *held = (int64_t *)memory;
    for (int64_t task = first; task < last; task++) {
        int64_t index = task / job->panels, panel = task % job->panels, output = panel * job->panel;
        int64_t outputs = min64(job->panel, job->p->outputs - output);
        box tiles = box_at(&job->stage.grid, index);
        if (*held != index) transform_inputs(job, memory, tiles, memory + job->at.input_points, 0);
        *held = index;
        multiply_points(job, memory, panel, volume_of(tiles.count), outputs);
        transform_results(job, memory, tiles, output, outputs);
    }
}

static tft_status make_filter_points(winograd_job *job, int threads) {
    const conv_problem *p = job->p;
    job->filter_points = memo_content(p->memo);
    if (job->filter_points) return TFT_OK;
    TRY(buffer_allocate((void **)&job->filter_points,
                        (size_t)(job->panels * bytes_of(job->filters)), NULL));
    pool_run(threads, job->panels * ceil_div(p->channels, FILTER_ROWS), transform_filters, job);
    if (p->memo) job->filter_points = memo_publish(p->memo, job->filter_points);
    return TFT_OK;
}

/* A task is one panel for one box of tiles. A thread's memory begins with the number of the box
 * whose inputs it holds. */
tft_status convolve_by_winograd(bool *is_finite, const conv_problem *p, const winograd_form *form) {
    winograd_job job = {p, form, .writes_in_place = lies_in_vectors(p, &p->y, p->outputs)};
    job.panel = even_piece(round_up(p->outputs, LINE), max64(p->kernels->tile_columns, LINE), LINE);
    job.panels = ceil_div(p->outputs, job.panel);
    int threads = threads_for_convolution(p);
    int64_t fitting =
        processor_private_cache() / 2 / bytes_of(point_layout_of(form, 1, p->channels + job.panel));
    reserve(&job.at.end, sizeof(int64_t));
    plan(&job, min64(max64(fitting, LEAST_TILES), MOST_TILES), job.writes_in_place ? 0 : job.panel);
    int64_t tiles = volume_of(job.stage.grid.each);
    job.inputs = point_layout_of(form, tiles, p->channels);
    job.filters = point_layout_of(form, p->channels, job.panel);
    job.results = point_layout_of(form, tiles, job.panel);
    job.at.input_points = reserve(&job.at.end, bytes_of(job.inputs));
    job.at.result_points = reserve(&job.at.end, bytes_of(job.results));

    TRY(make_filter_points(&job, threads));
    tft_status status = buffer_allocate((void **)&job.memory, (size_t)(threads * job.at.end), NULL);
    if (status == TFT_OK) {
        for (int i = 0; i < threads; i++) *(int64_t *)(job.memory + i * job.at.end) = -1;
        pool_run_forwards(threads, volume_of(job.stage.grid.boxes) * job.panels, convolve_boxes,
                          &job);
    }
    buffer_free(job.memory);
    if (!p->memo) buffer_free(job.filter_points);
    *is_finite = !atomic_load_explicit(&job.not_finite, memory_order_relaxed);
    return status;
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
    winograd_job job = {p, &layers_f32.winograd[WINOGRAD_4X4]};
    int threads = threads_for_convolution(p);
    plan(&job, 16, p->outputs);
    int64_t tiles = volume_of(job.stage.grid.each), boxes = volume_of(job.stage.grid.boxes);
    int64_t round = even_piece(boxes, ROUND_TILES / tiles, 1), bytes = threads * job.at.end;
    job.inputs = point_layout_of(job.form, round * tiles, p->channels);
    job.results = point_layout_of(job.form, round * tiles, p->outputs);
    job.filters = point_layout_of(job.form, p->channels, p->outputs);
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
        .batch = {1, points_of(job.form)},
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
