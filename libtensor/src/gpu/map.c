/* Element-wise programs, and the ranges and random numbers that are programs too. */
#include <math.h>

#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/texts.h"
#include "runtime/status.h"

static const kernel_form plain = {{map_text}, "TARGET", "size", 1, 1, true};
static const kernel_form drawing = {
    {random_text, map_text}, "TARGET", "size, key, draw, is_normal", 1, 4, true};
static const kernel_form dense = {{dense_map_text}, "TARGET", "size", 1, 1, true};

/* It takes about this much of each operand, for each member, to keep the memory busy. */
enum { MEMBER_BYTES = 16 };

static int widest_operand(const program *p, const view *target) {
    int widest = dtype_width(target->dtype);
    for (int i = 0; i < p->input_count; i++)
        widest = (int)max64(widest, dtype_width(p->inputs[i].dtype));
    return widest;
}

static kernel_job map_job(const kernel_form *form, const program *p, const view *target) {
    int widest = widest_operand(p, target);
    int each = form == &dense ? MEMBER_BYTES / widest : widest < 4 ? 8 : 4;
    return (kernel_job){form,
                        each,
                        target->dtype,
                        p,
                        view_order(target),
                        {target},
                        {view_size(target)},
                        ceil_div(view_size(target), each * GROUP_SIZE)};
}

/* What the library allocates is aligned, whether its handle is an address or not. */
static bool is_aligned(const view *v) {
    uintptr_t start = v->storage->borrowed ? (uintptr_t)v->storage->data : 0;
    return (start + (uintptr_t)v->offset) % MEMBER_BYTES == 0;
}

static bool is_all_dense(const program *p, const view *target) {
    bool all = view_is_dense(target, view_order(target)) && is_aligned(target);
    for (const view *input = p->inputs; input < p->inputs + p->input_count && all; input++)
        all = view_same_strides(input, target) && (!input->storage || is_aligned(input));
    return all;
}

tft_status gpu_map(const program *p, const view *target) {
    if (view_size(target) == 0) return TFT_OK;
    /* NVRTC does not join accesses to single bytes. */
    bool joins = widest_operand(p, target) > 1 && is_all_dense(p, target);
    kernel_job job = map_job(joins ? &dense : &plain, p, target);
    return launch(&job);
}

tft_status gpu_range(const view *target, const cell *start, const cell *step, tft_dtype dtype) {
    program p;
    view positions = offsets_input(target);
    program_begin(&p, &target->shape);
    int value = program_cast(&p, program_load(&p, &positions), dtype);
    value = program_binary(&p, TFT_OP_MUL, value, program_constant(&p, step, dtype));
    value = program_binary(&p, TFT_OP_ADD, program_constant(&p, start, dtype), value);
    program_finish(&p, program_cast(&p, value, target->dtype));
    return gpu_map(&p, target);
}

static int times(program *p, int value, double factor) {
    return program_binary(p, TFT_OP_MUL, value, program_number(p, factor, value_dtype(p, value)));
}

tft_status gpu_random(const view *target, random_stream stream, bool is_normal) {
    if (view_size(target) == 0) return TFT_OK;
    /* A complex array is filled as twice as many reals. */
    bool is_complex = kind_of(target->dtype) == KIND_COMPLEX;
    view reals;
    view_dense(&reals, &(shape){1, {view_size(target) << is_complex, 1, 1, 1}},
               dtype_part(target->dtype), ROW_MAJOR);
    reals.storage = target->storage;
    view drawn = offsets_input(&reals);
    drawn.dtype = dtype_working(dtype_inexact(reals.dtype));

    program p;
    program_begin(&p, &reals.shape);
    int value = program_load(&p, &drawn);
    if (is_normal && is_complex) value = times(&p, value, M_SQRT1_2);
    if (kind_of(reals.dtype) == KIND_INTEGER) value = program_unary(&p, TFT_OP_ROUND, value);
    if (dtypes[reals.dtype].is_unsigned) value = program_unary(&p, TFT_OP_ABS, value);
    if (!is_normal && is_half(reals.dtype)) {
        double grid = uniform_half_grid(reals.dtype);
        value = times(&p, program_unary(&p, TFT_OP_FLOOR, times(&p, value, grid)), 1 / grid);
    }
    program_finish(&p, program_cast(&p, value, reals.dtype));
    kernel_job job = map_job(&drawing, &p, &reals);
    job.scalars[1] = (int64_t)stream.key;
    job.scalars[2] = (int64_t)stream.draw;
    job.scalars[3] = is_normal;
    return launch(&job);
}
