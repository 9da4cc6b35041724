/* The values of an array at coordinates that need not be whole, for a block of points at a time. */
#include <math.h>
#include <stdalign.h>
#include <string.h>

#include "cpu/borders.h"
#include "cpu/filters.h"
#include "cpu/keys.h"
#include "kernels/filters.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { BLOCK = 128 };

/* An offset that stays negative when those of the other axes are added. */
#define NOWHERE (INT64_MIN / 2 / TFT_MAX_RANK)

typedef struct {
    alignas(CACHE_LINE) double coordinates[BLOCK];
    double fractions[BLOCK];
    int64_t offsets[2][BLOCK];
    int64_t so_far[BLOCK]; /* the offsets of the axes up to this one, added up */
    double second[BLOCK];  /* the values on the far side */
} axis_block;

typedef struct {
    int count;
    bool has_gaps;           /* whether any offset is NOWHERE */
    bool is_lost[BLOCK];     /* whether a point as a whole gets the filler */
    int64_t elements[BLOCK]; /* in the input's dtype */
    alignas(CACHE_LINE) double values[BLOCK];
    axis_block axes[TFT_MAX_RANK];
    int32_t corners[BLOCK];     /* of the points in a plane */
    double pairs[2][4 * BLOCK]; /* their neighbours as they are stored, and as float64 */
    double border_values[BLOCK];
} point_block;

typedef struct {
    const view *out, *in, *places, *offset;
    const warp_parameters *given;
    point_block *blocks; /* one for each thread */
} warp_job;

static void to_doubles(double *out, const void *from, tft_dtype dtype, int count) {
    if (dtype == TFT_F64)
        memcpy(out, from, (size_t)count * sizeof *out);
    else
        kernels.of[dtype].cast_to[TFT_F64](out, from, from, from, (size_t)count);
}

static void transform_positions(const warp_job *job, point_block *b, int64_t first) {
    const double *matrix = (const double *)view_data(job->places);
    const shape *s = &job->out->shape;
    int last = s->ndims - 1;
    int64_t position[TFT_MAX_RANK];
    for (int axis = last; axis >= 0; first /= s->dims[axis--])
        position[axis] = first % s->dims[axis];
    for (int done = 0, run; done < b->count; done += run) {
        run = (int)min64(b->count - done, s->dims[last] - position[last]);
        for (int axis = 0; axis < job->in->shape.ndims; axis++) {
            const double *row = matrix + axis * s->ndims;
            double base = ((const double *)view_data(job->offset))[axis];
            for (int i = 0; i < last; i++) base += (double)position[i] * row[i];
            filter_kernels.ramp(b->axes[axis].coordinates + done, base, row[last],
                                (double)position[last], run);
        }
        position[last] += run;
        for (int axis = last; axis > 0 && position[axis] == s->dims[axis]; axis--) {
            position[axis] = 0;
            position[axis - 1]++;
        }
    }
}

/* Brings a finite coordinate to within one element of the axis. */
static double folded(double x, double length, tft_border_mode mode) {
    double last = length - 1;
    if (x >= 0 && x <= last) return x;
    if (mode == TFT_BORDER_GRID_CONSTANT) return x < -2 ? -2 : x > length ? length : x;
    if (mode == TFT_BORDER_NEAREST || last == 0) return x < 0 ? 0 : last;
    if (mode == TFT_BORDER_WRAP) return fmod(x, last) + (x < 0 ? last : 0);
    if (mode == TFT_BORDER_GRID_WRAP) return fmod(x, length) + (x < 0 ? length : 0);
    double extra = mode == TFT_BORDER_REFLECT, period = 2 * (last + extra);
    double turn = x < 0 ? last + extra : length; /* which decides how halves round, as in SciPy */
    x = x < 0 ? -x - extra : x;
    if (x >= period) x = fmod(x, period);
    return x >= turn ? period - x - extra : x;
}

static void locate_at_border(const warp_job *job, point_block *b, int axis, int i) {
    axis_block *a = &b->axes[axis];
    tft_border_mode mode = job->given->mode;
    int64_t length = job->in->shape.dims[axis];
    double x = a->coordinates[i];
    bool is_outside = x < 0 || x > (double)(length - 1);
    if ((mode == TFT_BORDER_CONSTANT && is_outside) || !isfinite(x)) {
        b->is_lost[i] = true;
        a->offsets[0][i] = a->offsets[1][i] = 0;
        return;
    }
    x = folded(x, (double)length, mode);
    double whole = floor(job->given->is_linear ? x : x + 0.5);
    a->fractions[i] = x - whole;
    if (mode == TFT_BORDER_CONSTANT || mode == TFT_BORDER_WRAP) mode = TFT_BORDER_MIRROR;
    for (int side = 0; side < 2; side++) {
        int64_t at = position_inside((int64_t)whole + side, length, mode);
        a->offsets[side][i] = at < 0 ? NOWHERE : at * job->in->strides[axis];
        b->has_gaps |= at < 0;
    }
}

/* Returns whether any point is near a border, or beyond. */
static bool locate(const warp_job *job, point_block *b, int axis) {
    axis_block *a = &b->axes[axis];
    double last = (double)(job->in->shape.dims[axis] - 1);
    if (!filter_kernels.locate((neighbours){{a->offsets[0], a->offsets[1]}, a->fractions},
                               a->coordinates, (size_t)b->count, last, job->in->strides[axis],
                               !job->given->is_linear))
        return false;
    for (int i = 0; i < b->count; i++)
        if (!(a->coordinates[i] >= 0 && a->coordinates[i] < last))
            locate_at_border(job, b, axis, i);
    return true;
}

static void fetch(double *out, const warp_job *job, point_block *b, const int64_t *offsets) {
    tft_dtype dtype = job->in->dtype;
    const int64_t *readable = b->has_gaps ? b->elements : offsets;
    void *elements = dtype == TFT_F64 ? (void *)out : b->axes[0].coordinates; /* done with */
    for (int i = 0; b->has_gaps && i < b->count; i++) b->elements[i] = max64(offsets[i], 0);
    kernels.keys[__builtin_ctz((unsigned)dtype_width(dtype))].gather(elements, view_data(job->in),
                                                                     readable, (size_t)b->count);
    if (dtype != TFT_F64) to_doubles(out, elements, dtype, b->count);
    for (int i = 0; b->has_gaps && i < b->count; i++)
        if (offsets[i] < 0) out[i] = job->given->filler;
}

/* Along this axis and the later ones, from the offsets that the earlier ones chose. */
static void interpolate(double *out, const warp_job *job, point_block *b, int axis,
                        const int64_t *earlier) {
    axis_block *a = &b->axes[axis];
    for (int side = 0; side <= job->given->is_linear; side++) {
        const int64_t *offsets = earlier ? a->so_far : a->offsets[side];
        if (earlier)
            kernels.of[TFT_I64].map[TFT_OP_ADD](a->so_far, earlier, a->offsets[side], earlier,
                                                (size_t)b->count);
        if (axis + 1 < job->in->shape.ndims)
            interpolate(side ? a->second : out, job, b, axis + 1, offsets);
        else
            fetch(side ? a->second : out, job, b, offsets);
    }
    if (job->given->is_linear) filter_kernels.blend(out, a->second, a->fractions, (size_t)b->count);
}

/* Integers are rounded, halves away from zero, and saturate. */
static void deliver(const view *out, int64_t first, double *values, int count) {
    char *to = view_data(out) + first * dtype_width(out->dtype);
    if (kind_of(out->dtype) == KIND_INTEGER)
        for (int i = 0; i < count; i++) values[i] += copysign(0.5, values[i]);
    if (out->dtype == TFT_BOOL)
        for (int i = 0; i < count; i++) values[i] = trunc(values[i]);
    if (out->dtype == TFT_F64)
        memcpy(to, values, (size_t)count * sizeof *values);
    else
        kernels.of[TFT_F64].cast_to[out->dtype](to, values, values, values, (size_t)count);
}

static void sample(double *out, const warp_job *job, point_block *b) {
    bool meets_border = b->has_gaps = false;
    memset(b->is_lost, 0, sizeof b->is_lost);
    for (int axis = 0; axis < job->in->shape.ndims; axis++) meets_border |= locate(job, b, axis);
    interpolate(out, job, b, 0, NULL);
    for (int i = 0; meets_border && i < b->count; i++)
        if (b->is_lost[i]) out[i] = job->given->filler;
}

/* ---- Linear sampling of a matrix, where neighbours are fetched in pairs ---- */

ALWAYS_INLINE void copy_pairs(char *out, const char *in, const int32_t *corners, plane_points p,
                              size_t width) {
    const char *below = in + (size_t)p.columns * width;
    for (size_t i = 0; i < p.count; i++) {
        size_t offset = (size_t)corners[i] * width;
        memcpy(out + 2 * i * width, in + offset, 2 * width);
        memcpy(out + 2 * (p.count + i) * width, below + offset, 2 * width);
    }
}

static void fetch_pairs(point_block *b, const view *in, plane_points p) {
    char *out = (char *)b->pairs[in->dtype == TFT_F64];
    switch (dtype_width(in->dtype)) {
    case 1: copy_pairs(out, view_data(in), b->corners, p, 1); break;
    case 2: copy_pairs(out, view_data(in), b->corners, p, 2); break;
    case 4: copy_pairs(out, view_data(in), b->corners, p, 4); break;
    default: copy_pairs(out, view_data(in), b->corners, p, 8);
    }
    if (in->dtype != TFT_F64) to_doubles(b->pairs[1], out, in->dtype, 4 * b->count);
}

/* Points without four neighbours move to the front of the block, and go the general way. */
static void sample_plane(const warp_job *job, point_block *b) {
    double *ys = b->axes[0].coordinates, *xs = b->axes[1].coordinates;
    const tft_dim_t *dims = job->in->shape.dims;
    plane_points p = {ys,
                      xs,
                      b->axes[0].fractions,
                      b->axes[1].fractions,
                      (size_t)b->count,
                      (int32_t)dims[0],
                      (int32_t)dims[1]};
    bool meets_border = filter_kernels.locate_squares(b->corners, p);
    fetch_pairs(b, job->in, p);
    filter_kernels.blend_squares(b->values, b->pairs[1], p);
    if (!meets_border) return;
    bool is_constant = job->given->mode == TFT_BORDER_CONSTANT;
    int places[BLOCK], count = 0;
    for (int i = 0; i < b->count; i++) {
        double y = ys[i], x = xs[i];
        if (is_constant && (y < 0 || x < 0 || y > p.rows - 1 || x > p.columns - 1)) {
            b->values[i] = job->given->filler;
        } else if (!has_square(y, x, p)) {
            ys[count] = y;
            xs[count] = x;
            places[count++] = i;
        }
    }
    b->count = count;
    if (count > 0) sample(b->border_values, job, b);
    for (int i = 0; i < count; i++) b->values[places[i]] = b->border_values[i];
}

/* ---- Blocks ---- */

static void warp_blocks(void *context, int thread, int64_t first, int64_t last) {
    const warp_job *job = context;
    point_block *b = &job->blocks[thread];
    const shape *s = &job->in->shape;
    int64_t size = view_size(job->out);
    tft_dtype dtype = job->places->dtype;
    bool is_plane = job->given->is_linear && s->ndims == 2 && min64(s->dims[0], s->dims[1]) > 1 &&
                    view_size(job->in) <= INT32_MAX;
    for (int64_t at = first * BLOCK; at < min64(last * BLOCK, size); at += BLOCK) {
        int count = b->count = (int)min64(BLOCK, size - at);
        if (job->offset) transform_positions(job, b, at);
        for (int axis = 0; !job->offset && axis < s->ndims; axis++)
            to_doubles(b->axes[axis].coordinates,
                       view_data(job->places) + (axis * size + at) * dtype_width(dtype), dtype,
                       count);
        if (is_plane)
            sample_plane(job, b);
        else
            sample(b->values, job, b);
        deliver(job->out, at, b->values, count);
    }
}

tft_status cpu_warp(const view *out, const view *const *inputs, const warp_parameters *p) {
    warp_job job = {out, inputs[0], inputs[1], inputs[2], p};
    int corners = p->is_linear ? 1 << job.in->shape.ndims : 1;
    int threads = pool_threads_for((double)view_size(out) * (1 + 0.5 * corners));
    TRY(buffer_allocate((void **)&job.blocks, (size_t)threads * sizeof *job.blocks, NULL));
    pool_run(threads, ceil_div(view_size(out), BLOCK), warp_blocks, &job);
    buffer_free(job.blocks);
    return TFT_OK;
}
