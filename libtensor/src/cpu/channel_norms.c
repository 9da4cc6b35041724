/* One pass measures each channel, and a second transforms it. The backward pass is the same two,
 * with more sums and a third term, so it needs nothing saved.
 *
 * A unit goes through both while it is in cache. It is one set if channels are long runs. Otherwise
 * it is all the sets of a sample, or of the batch, and vectors lie across the channels. Its pieces
 * depend on the shape alone, so the number of threads changes no value. */
#include "cpu/channel_norms.h"

#include <math.h>
#include <string.h>

#include "cpu/packing.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    PIECE_BYTES = 128 << 10,
    LEAST_PIECE_ROWS = 32, /* or merging the pieces' sums would cost as much as finding them */
    MOST_PIECES = 64,
    /* The squared mean of the deviations may be this many times the variance, from which it is
     * subtracted. Beyond that they are measured again, from the mean. */
    MOST_CANCELLED = 16,
};

typedef struct {
    channel_parameters p;
    const view *weight, *bias, *mean, *variance;
    const view *set_means, *set_variances, *by_weight, *by_bias;
    const channel_norm_kernels *kernels;
    tft_dtype stored;
    int bytes;                    /* of the working dtype */
    channel_block whole;          /* the first unit, but for its tables */
    int64_t units, unit_channels; /* units follow each other by channel, then by sample */
    int64_t repeats;              /* columns to a channel */
    int64_t pieces, piece_rows, piece_columns;
    int threads_in_unit;
    double *memory;
    /* For half precision, each thread has room for a piece of x and of the result, widened. */
    char *stages;
    int64_t stage_bytes;
} norm_job;

typedef struct {
    const norm_job *job;
    channel_block block;
    double *coefficients;
    int64_t sample, first_channel;
    int thread; /* 0 if threads share its pieces */
} unit;

static double get(const view *v, int64_t i, double if_absent) {
    if (!v) return if_absent;
    return v->dtype == TFT_F32 ? ((const float *)view_data(v))[i]
                               : ((const double *)view_data(v))[i];
}

static void put(const view *v, int64_t i, double value) {
    if (v && v->dtype == TFT_F32) ((float *)view_data(v))[i] = (float)value;
    if (v && v->dtype == TFT_F64) ((double *)view_data(v))[i] = value;
}

static void move_on(channel_block *b, int64_t bytes) {
    b->x = (const char *)b->x + bytes;
    b->out = (char *)b->out + bytes;
    if (b->gradient) b->gradient = (const char *)b->gradient + bytes;
}

/* Pieces that are rows each have their own table of moments. */
static int64_t row_pieces(const norm_job *job) {
    return ceil_div(job->whole.rows, job->piece_rows);
}

static channel_block piece_of(const unit *u, int64_t piece) {
    const norm_job *job = u->job;
    channel_block b = u->block;
    if (job->pieces == 1) return b;
    int64_t down = piece % row_pieces(job), row = down * job->piece_rows;
    int64_t column = piece / row_pieces(job) * job->piece_columns;
    move_on(&b, (row * b.pitch + column * b.run) * dtype_width(job->stored));
    b.rows = min64(job->piece_rows, b.rows - row);
    b.columns = min64(job->piece_columns, b.columns - column);
    b.moments += down * MOMENTS * b.table_row + column;
    b.coefficients += column;
    return b;
}

static channel_block widened(const unit *u, int thread, channel_block b) {
    const norm_job *job = u->job;
    if (!job->stages) return b;
    matrix x = {.dtype = job->stored, .steps = {b.pitch, 1}};
    char *stage = job->stages + 2 * (u->thread + thread) * job->stage_bytes;
    b.pitch = b.columns * b.run;
    int64_t rows = b.pitch == x.steps.row ? 1 : b.rows;
    pack_rows(stage, b.pitch, TFT_F32, &x, b.x, rows, b.rows / rows * b.pitch);
    b.x = stage;
    b.out = stage + job->stage_bytes;
    return b;
}

static void measure_pieces(void *context, int thread, int64_t first, int64_t last) {
    const unit *u = context;
    for (int64_t piece = first; piece < last; piece++) {
        channel_block b = widened(u, thread, piece_of(u, piece));
        u->job->kernels->measure(&b);
    }
}

static void transform_pieces(void *context, int thread, int64_t first, int64_t last) {
    const unit *u = context;
    for (int64_t piece = first; piece < last; piece++) {
        channel_block b = piece_of(u, piece), wide = widened(u, thread, b);
        u->job->kernels->transform(&wide);
        if (!u->job->stages) continue;
        matrix result = {.dtype = TFT_F32, .steps = {wide.pitch, 1}};
        int64_t rows = b.pitch == wide.pitch ? 1 : b.rows;
        pack_rows(b.out, b.pitch, u->job->stored, &result, wide.out, rows,
                  b.rows / rows * wide.pitch);
    }
}

static void measure(unit *u) {
    const norm_job *job = u->job;
    pool_run(job->threads_in_unit, job->pieces, measure_pieces, u);
    int64_t row = u->block.table_row, used = (u->block.gradient ? MOMENTS : SUM_OF_GRADIENTS) * row;
    double *totals = u->block.moments;
    for (int64_t piece = 1; piece * job->piece_rows < u->block.rows; piece++)
        for (int64_t i = 0; i < used; i++) totals[i] += totals[piece * MOMENTS * row + i];
}

/* These three take channels of the unit. */
static double moment(const unit *u, int which, int64_t channel, int64_t count) {
    const double *sums = u->block.moments + which * u->block.table_row + channel * u->job->repeats;
    double total = 0;
    for (int64_t i = 0; i < count * u->job->repeats; i++) total += sums[i];
    return total;
}

static void set_coefficient(const unit *u, int which, int64_t channel, int64_t count,
                            double value) {
    double *to = u->coefficients + which * u->block.table_row + channel * u->job->repeats;
    for (int64_t i = 0; i < count * u->job->repeats; i++) to[i] = value;
}

static double shift_of(const unit *u, int64_t channel) {
    return u->coefficients[SHIFT * u->block.table_row + channel * u->job->repeats];
}

typedef struct {
    double share;           /* of one element in a mean */
    double drift, variance; /* the drift is the mean less the shift */
} statistics;

static statistics statistics_of(const unit *u, int64_t set) {
    const channel_parameters *p = &u->job->p;
    if (u->job->mean) return (statistics){0, 0, get(u->job->variance, u->first_channel + set, 0)};
    double share = 1 / (double)((p->is_batch ? p->samples : 1) * p->members * p->positions);
    double drift = moment(u, SUM_OF_DEVIATIONS, set, p->members) * share;
    return (statistics){share, drift,
                        moment(u, SUM_OF_SQUARES, set, p->members) * share - drift * drift};
}

/* Moves the shift as near to the mean as the dtype allows, and returns how far that was. */
static double recentre(const unit *u, int64_t set, double drift) {
    double before = shift_of(u, set), mean = before + drift;
    double shift = u->job->bytes == 4 ? (float)mean : mean;
    set_coefficient(u, SHIFT, set, u->job->p.members, shift);
    return shift - before;
}

static bool recentre_if_coarse(const unit *u) {
    bool has_moved = false;
    for (int64_t set = 0; set < u->job->unit_channels; set += u->job->p.members) {
        statistics s = statistics_of(u, set);
        bool is_fine = isfinite(s.variance) && s.drift * s.drift <= MOST_CANCELLED * s.variance;
        if (is_fine || !isfinite(s.drift)) continue;
        recentre(u, set, s.drift);
        has_moved = true;
    }
    return has_moved;
}

static void conclude_set(const unit *u, int64_t set) {
    const norm_job *job = u->job;
    int64_t members = job->p.members, row = u->sample * job->p.channels + u->first_channel;
    statistics s = statistics_of(u, set);
    if (s.variance < 0 && !job->mean) s.variance = 0;
    if (job->set_means) {
        put(job->set_means, (row + set) / members, shift_of(u, set) + s.drift);
        put(job->set_variances, (row + set) / members, s.variance);
    }
    double inverse = 1 / sqrt(s.variance + job->p.epsilon);
    double rest = job->mean ? 0 : s.drift - recentre(u, set, s.drift);
    double gradients = 0, products = 0;
    for (int64_t c = set; c < set + members; c++) {
        double weight = get(job->weight, u->first_channel + c, 1), scale = weight * inverse;
        if (!u->block.gradient) {
            double bias = get(job->bias, u->first_channel + c, 0);
            set_coefficient(u, SCALE, c, 1, scale);
            set_coefficient(u, OFFSET, c, 1, rest == 0 ? bias : bias - rest * scale);
            continue;
        }
        double by_bias = moment(u, SUM_OF_GRADIENTS, c, 1),
               centred = moment(u, SUM_OF_PRODUCTS, c, 1);
        double by_weight = (job->mean ? centred : centred - s.drift * by_bias) * inverse;
        put(job->by_bias, row + c, by_bias);
        put(job->by_weight, row + c, by_weight);
        set_coefficient(u, job->mean ? SCALE : SLOPE, c, 1, scale);
        gradients += weight * by_bias;
        products += weight * by_weight;
    }
    if (!u->block.gradient || job->mean) return;
    double scale = -products * s.share * inverse * inverse;
    set_coefficient(u, SCALE, set, members, scale);
    set_coefficient(u, OFFSET, set, members, -gradients * s.share * inverse - rest * scale);
}

static void get_row(double *to, const view *v, int64_t count, double if_absent) {
    for (int64_t i = 0; !v && i < count; i++) to[i] = if_absent;
    if (v && v->dtype == TFT_F64) memcpy(to, view_data(v), (size_t)count * sizeof *to);
    if (v && v->dtype == TFT_F32) {
        const void *from = view_data(v);
        kernels.of[TFT_F32].cast_to[TFT_F64](to, from, from, from, (size_t)count);
    }
}

/* Inference has one unit and nothing to measure, so whole rows of coefficients are made at once. */
static void conclude_given(const unit *u) {
    const norm_job *job = u->job;
    int64_t row = u->block.table_row, channels = job->p.channels, repeats = job->repeats;
    double *scales = u->coefficients + SCALE * row, *roots = u->coefficients + SLOPE * row;
    get_row(u->coefficients + SHIFT * row, job->mean, channels, 0);
    get_row(u->coefficients + OFFSET * row, job->bias, channels, 0);
    get_row(scales, job->weight, channels, 1);
    get_row(roots, job->variance, channels, 0);
    for (int64_t c = 0; c < channels; c++) roots[c] += job->p.epsilon;
    const map_kernel *map = kernels.of[TFT_F64].map;
    map[TFT_OP_SQRT](roots, roots, roots, roots, (size_t)channels);
    map[TFT_OP_DIV](scales, scales, roots, roots, (size_t)channels);
    for (int which = SHIFT; repeats > 1 && which < SLOPE; which++)
        for (int64_t c = channels - 1; c >= 0; c--)
            set_coefficient(u, which, c, 1, u->coefficients[which * row + c]);
}

static void measure_and_conclude(unit *u) {
    const norm_job *job = u->job;
    size_t table_bytes = (size_t)u->block.table_row * sizeof(double);
    memset(u->coefficients + SHIFT * u->block.table_row, 0, table_bytes);
    for (int64_t c = 0; job->mean && c < job->unit_channels; c++)
        set_coefficient(u, SHIFT, c, 1, get(job->mean, u->first_channel + c, 0));
    measure(u);
    if (!job->mean && recentre_if_coarse(u)) measure(u);
    for (int64_t set = 0; set < job->unit_channels; set += job->p.members) conclude_set(u, set);
    if (job->mean) { /* the gradient is only scaled, whatever x holds */
        u->block.x = u->block.gradient;
        u->block.gradient = NULL;
        memset(u->coefficients + SHIFT * u->block.table_row, 0, table_bytes);
        memset(u->coefficients + OFFSET * u->block.table_row, 0, table_bytes);
    }
}

static int64_t table_entries(const norm_job *job) {
    int64_t entries = (COEFFICIENTS + row_pieces(job) * MOMENTS) * job->whole.table_row;
    return round_up(entries, 2 * CACHE_LINE / sizeof(double));
}

static void run_units(void *context, int thread, int64_t first, int64_t last) {
    const norm_job *job = context;
    double *tables = job->memory + thread * table_entries(job);
    for (int64_t index = first; index < last; index++) {
        int64_t channel = index * job->unit_channels;
        unit u = {job,   job->whole, tables, channel / job->p.channels, channel % job->p.channels,
                  thread};
        u.block.coefficients = tables;
        u.block.moments = tables + COEFFICIENTS * u.block.table_row;
        move_on(&u.block, channel * job->p.positions * dtype_width(job->stored));
        job->mean && !u.block.gradient ? conclude_given(&u) : measure_and_conclude(&u);
        pool_run(job->threads_in_unit, job->pieces, transform_pieces, &u);
    }
}

static void lay_out(norm_job *job) {
    const channel_parameters *p = &job->p;
    channel_block *b = &job->whole;
    int64_t run = p->is_channels_last ? 1 : p->positions;
    bool has_runs = run >= SHORTEST_RUN;
    /* With nothing to measure, there is nothing to keep in cache for a second pass. */
    bool is_one_set = has_runs && (!job->mean || b->gradient);
    job->unit_channels = is_one_set ? p->members : p->channels;
    job->units = (p->is_batch ? 1 : p->samples) * p->channels / job->unit_channels;
    job->repeats = has_runs ? 1 : run;
    b->run = has_runs ? run : 1;
    b->rows = (p->is_batch ? p->samples : 1) * p->positions / run;
    b->pitch = p->channels * run;
    b->table_row = b->columns = job->unit_channels * job->repeats;
    int64_t bytes = b->rows * b->columns * b->run * job->bytes;
    int64_t wanted = min64(ceil_div(bytes, PIECE_BYTES), MOST_PIECES);
    job->piece_rows = max64(ceil_div(b->rows, wanted), has_runs ? 1 : LEAST_PIECE_ROWS);
    int64_t across = has_runs ? wanted / row_pieces(job) : 1;
    job->piece_columns = ceil_div(b->columns, across);
    job->pieces = row_pieces(job) * ceil_div(b->columns, job->piece_columns);
}

tft_status cpu_channel_norm(const view *const *outputs, const view *const *inputs,
                            const channel_parameters *p, bool is_backward) {
    const view *x = inputs[0];
    norm_job job = {*p,
                    inputs[1],
                    .mean = inputs[3],
                    .variance = inputs[4],
                    .kernels = &kernels.of[dtype_working(x->dtype)].channel_norm,
                    .stored = x->dtype,
                    .bytes = dtype_width(dtype_working(x->dtype)),
                    .whole = {view_data(x), .out = view_data(outputs[0])}};
    if (is_backward) {
        job.whole.gradient = view_data(inputs[2]);
        job.by_weight = outputs[1];
        job.by_bias = outputs[2];
    } else {
        job.bias = inputs[2];
        job.set_means = outputs[1];
        job.set_variances = outputs[2];
    }
    lay_out(&job);
    int threads =
        pool_threads_for((double)(view_size(x) * job.bytes) * (is_backward ? 0.12 : 0.06));
    bool shares_units = job.pieces == 1 || 4 * round_up(job.units, threads) <= 5 * job.units;
    job.threads_in_unit = shares_units ? 1 : threads;
    threads = shares_units ? (int)min64(threads, job.units) : 1;
    int64_t piece = min64(job.piece_rows, job.whole.rows) * job.piece_columns * job.whole.run;
    job.stage_bytes = is_half(x->dtype) ? round_up(piece * job.bytes, CACHE_LINE) : 0;
    int64_t table_bytes = threads * table_entries(&job) * (int64_t)sizeof(double);
    int64_t stage_bytes = 2 * threads * job.threads_in_unit * job.stage_bytes;
    TRY(buffer_allocate((void **)&job.memory, (size_t)(table_bytes + stage_bytes), NULL));
    if (stage_bytes > 0) job.stages = (char *)job.memory + table_bytes;
    pool_run(threads, job.units, run_units, &job);
    buffer_free(job.memory);
    return TFT_OK;
}
