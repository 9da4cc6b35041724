/* Convolutions of signals: directly, or through their spectra. */
#include <math.h>

#include "core/fft_lengths.h"
#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/recipe.h"
#include "ops/signals.h"

/* The result is a box within the full convolution. Along the other axes the operands broadcast. */
typedef struct {
    view signal, kernel;
    axis_set axes;
    tft_dim_t starts[TFT_MAX_RANK];
    shape result;
    tft_dtype dtype;
} problem;

static double volume(const shape *s, axis_set axes) {
    double size = 1;
    for (int axis = 0; axis < s->ndims; axis++)
        size *= has_axis(axes, axis) ? (double)s->dims[axis] : 1;
    return size;
}

static int list_axes(int *list, axis_set axes) {
    int count = 0;
    for (int axis = 0; axis < TFT_MAX_RANK; axis++)
        if (has_axis(axes, axis)) list[count++] = axis;
    return count;
}

/* ---- Directly ---- */

static tft_status real_dots(tft_array *out, const view *signal, const view *taps,
                            const shape *result, tft_dtype dtype, int batch_axes) {
    recipe r = {0};
    tft_array x = STEP(&r, acquired_as, signal, dtype, ROW_MAJOR);
    tft_array k = STEP(&r, acquired_as, taps, dtype, ROW_MAJOR);
    tft_array y = STEP(&r, empty_beside, signal, result, dtype, ROW_MAJOR);
    ACT(&r, submit(&(command){COMMAND_SLIDING_DOTS, view_device(y), VIEWS(y), VIEWS(x, k),
                              &batch_axes}));
    return recipe_end(out, &r, y);
}

static tft_status complex_dots(tft_array *out, const view *signal, const view *taps,
                               const shape *result, tft_dtype dtype, int batch_axes) {
    recipe r = {0};
    tft_array y = STEP(&r, empty_beside, signal, result, dtype, ROW_MAJOR);
    for (int part = 0; part < 2 && y; part++) {
        view re = view_complex_part(signal, false), im = view_complex_part(signal, true);
        view by_re = view_complex_part(taps, part), by_im = view_complex_part(taps, !part);
        view target = view_complex_part(y, part);
        tft_array first = STEP(&r, real_dots, &re, &by_re, result, target.dtype, batch_axes);
        tft_array second = STEP(&r, real_dots, &im, &by_im, result, target.dtype, batch_axes);
        tft_array total = STEP(&r, (part ? tft_add : tft_sub), first, second);
        ACT(&r, assign(&target, total));
    }
    return recipe_end(out, &r, y);
}

static tft_status directly(tft_array *out, const problem *p) {
    int ndims = p->result.ndims, order[TFT_MAX_RANK], back[TFT_MAX_RANK];
    int batch_axes = list_axes(order, ~p->axes & ((1u << ndims) - 1));
    int naxes = list_axes(order + batch_axes, p->axes);
    tft_dtype dtype = dtype_working(p->dtype);
    if (kind_of(dtype) < KIND_FLOAT) dtype = dtype_width(dtype) == 8 ? TFT_U64 : TFT_U32;
    tft_dim_t starts[TFT_MAX_RANK] = {0};
    shape reach = p->signal.shape, result = p->result;
    for (int i = 0; i < ndims; i++) {
        int axis = order[i];
        back[axis] = i;
        result.dims[i] = p->result.dims[axis];
        if (i < batch_axes) continue;
        starts[axis] = p->starts[axis] - (p->kernel.shape.dims[axis] - 1);
        reach.dims[axis] = p->result.dims[axis] + p->kernel.shape.dims[axis] - 1;
    }
    recipe r = {0};
    tft_array x = STEP(&r, signal_window, &p->signal, starts, &reach, dtype);
    tft_array k = STEP(&r, as_dtype, &p->kernel, dtype);
    k = STEP(&r, tft_flip, k, naxes, order + batch_axes);
    x = STEP(&r, tft_permute, x, ndims, order);
    k = STEP(&r, tft_permute, k, ndims, order);
    tft_array y = STEP(&r, (kind_of(dtype) == KIND_COMPLEX ? complex_dots : real_dots), x, k,
                       &result, dtype, batch_axes);
    y = STEP(&r, tft_permute, y, ndims, back);
    return recipe_end(out, &r, y);
}

/* ---- Through spectra ---- */

/* Long enough that what wraps around misses the box. It is even, which real transforms prefer. */
static tft_dim_t circular_length(const problem *p, int axis) {
    tft_dim_t n = p->signal.shape.dims[axis], m = p->kernel.shape.dims[axis];
    tft_dim_t least = max64(p->starts[axis] + p->result.dims[axis], n + m - 1 - p->starts[axis]);
    int64_t unit = least > 1024 ? 64 : 2;
    return unit * fft_good_length(ceil_div(least, unit));
}

/* For floats. The result is a view. */
static tft_status circularly(tft_array *out, const problem *p) {
    int axes[TFT_MAX_RANK], naxes = list_axes(axes, p->axes);
    tft_dim_t lengths[TFT_MAX_RANK];
    for (int i = 0; i < naxes; i++) lengths[i] = circular_length(p, axes[i]);
    bool is_real = kind_of(p->dtype) != KIND_COMPLEX;
    recipe r = {0};
    tft_array spectra[2];
    for (int i = 0; i < 2; i++) {
        tft_array values = STEP(&r, as_dtype, i ? &p->kernel : &p->signal, dtype_working(p->dtype));
        spectra[i] = STEP(&r, (is_real ? tft_rfft : tft_fft), values, naxes, axes, lengths,
                          TFT_FFT_BACKWARD);
    }
    tft_array y = STEP(&r, tft_mul, spectra[0], spectra[1]);
    y = STEP(&r, (is_real ? tft_irfft : tft_ifft), y, naxes, axes, lengths, TFT_FFT_BACKWARD);
    for (int i = 0; y && i < naxes; i++)
        *y = view_narrowed(y, axes[i], p->starts[axes[i]], p->result.dims[axes[i]]);
    return recipe_end(out, &r, y);
}

/* With several axes, even a short block has many elements. */
static tft_dim_t block_length(const problem *p, int axis) {
    tft_dim_t length = p->axes == 1u << axis ? 1024 : 64;
    while (length < 6 * p->kernel.shape.dims[axis]) length *= 2;
    return length;
}

/* One along which the signal holds several blocks, or -1. */
static int axis_of_blocks(const problem *p) {
    for (int axis = 0; axis < p->result.ndims && p->result.ndims < TFT_MAX_RANK; axis++)
        if (has_axis(p->axes, axis) && p->result.dims[axis] >= 2 * block_length(p, axis))
            return axis;
    return -1;
}

static bool has_one_vector_of_taps(const problem *p) {
    int last = p->result.ndims - 1;
    return p->axes == 1u << last && view_size(&p->kernel) == p->kernel.shape.dims[last];
}

/* The usual case of in_blocks() is one command. */
static tft_status rows_in_blocks(tft_array *out, const problem *p, int last) {
    tft_dim_t length = block_length(p, last);
    tft_dtype dtype = dtype_working(p->dtype);
    overlap_save_parameters taken = {p->kernel.shape.dims[last], p->starts[last]};
    recipe r = {0};
    tft_array k = STEP(&r, as_dtype, &p->kernel, dtype);
    k = STEP(&r, tft_fft, k, 1, &last, &length, TFT_FFT_FORWARD);
    tft_array x = STEP(&r, acquired_as, &p->signal, dtype, ROW_MAJOR);
    tft_array y = STEP(&r, empty_beside, &p->signal, &p->result, dtype, ROW_MAJOR);
    ACT(&r,
        submit(&(command){COMMAND_OVERLAP_SAVE, view_device(y), VIEWS(y), VIEWS(x, k), &taken}));
    return recipe_end(out, &r, y);
}

/* Overlap-save: overlapping blocks become a batch along a new axis before this one. The kernel's
 * transform is then short, and the others stay in cache. */
static tft_status in_blocks(tft_array *out, const problem *p, int axis) {
    int last = p->result.ndims, order[TFT_MAX_RANK];
    tft_dim_t overlap = p->kernel.shape.dims[axis] - 1, length = block_length(p, axis);
    tft_dim_t step = length - overlap, blocks = ceil_div(p->result.dims[axis], step);
    tft_dim_t starts[TFT_MAX_RANK] = {0};
    shape reach = p->signal.shape, joined = p->result;
    starts[axis] = p->starts[axis] - overlap;
    reach.dims[axis] = (joined.dims[axis] = blocks * step) + overlap;
    for (int i = 0; i <= last; i++) order[i] = i == axis + 1 ? last : i - (i > axis);

    recipe r = {0};
    tft_array x = STEP(&r, signal_window, &p->signal, starts, &reach, dtype_working(p->dtype));
    x = STEP(&r, tft_sliding_windows, x, axis, length, step);
    x = STEP(&r, tft_permute, x, last + 1, order);
    tft_array k = STEP(&r, tft_sliding_windows, (tft_array)&p->kernel, axis, overlap + 1, 1);
    k = STEP(&r, tft_permute, k, last + 1, order);
    if (!k) return recipe_end(out, &r, NULL);
    problem each = {*x, *k, .result = {last + 1}, p->dtype};
    for (int i = 0; i < last; i++) {
        int moved = i + (i >= axis);
        each.axes |= (axis_set)has_axis(p->axes, i) << moved;
        each.starts[moved] = i == axis ? overlap : p->starts[i];
        each.result.dims[moved] = i == axis ? step : p->result.dims[i];
    }
    each.result.dims[axis] = blocks;
    tft_array y = STEP(&r, circularly, &each);
    y = STEP(&r, tft_reshape, y, joined.ndims, joined.dims);
    if (y) *y = view_narrowed(y, axis, 0, p->result.dims[axis]);
    return recipe_end(out, &r, y);
}

static tft_status through_spectra(tft_array *out, const problem *p) {
    int axis = axis_of_blocks(p);
    if (axis < 0) return circularly(out, p);
    return has_one_vector_of_taps(p) ? rows_in_blocks(out, p, axis) : in_blocks(out, p, axis);
}

/* ---- Integers through spectra ---- */

static int bits_of(tft_dtype dtype) { return dtype == TFT_BOOL ? 1 : 8 * dtype_width(dtype); }

/* Integers are cut into digits of so many bits that float64 gives their convolution to within 1/2.
 * The error is below 2^-53 times the operands' norms times 2^9, which covers the passes of three
 * transforms of any length. 0 if that cannot be done. */
static int digit_bits(const problem *p) {
    double size = sqrt(volume(&p->signal.shape, p->axes) * volume(&p->kernel.shape, p->axes));
    bool has_doubles = dtype_widest_on(TFT_F32, view_device(&p->signal)) == TFT_F64;
    if (p->result.ndims == TFT_MAX_RANK || !has_doubles) return 0;
    int bits = (int)min64(bits_of(p->dtype), 16);
    while (bits > 0 && ldexp(size, 2 * bits) * (double)ceil_div(bits_of(p->dtype), bits) > 0x1p43)
        bits--;
    return bits;
}

/* Along a new first axis, as the shifts are. */
static tft_status as_digits(tft_array *out, const view *a, tft_array shifts, int bits) {
    recipe r = {0};
    tft_array x = STEP(&r, as_dtype, a, TFT_U64);
    x = STEP(&r, tft_bitwise_right_shift, x, shifts);
    x = STEP(&r, tft_bitwise_and_scalar, x, tft_uint((1u << bits) - 1));
    x = STEP(&r, tft_cast, x, TFT_F64);
    return recipe_end(out, &r, x);
}

/* A product of two numbers is the convolution of their digits, so those are one more axis. Its
 * upper half is beyond the dtype, and is dropped as wrapping would. */
static tft_status through_digits(tft_array *out, const problem *p) {
    int bits = digit_bits(p), ndims = p->result.ndims;
    tft_dim_t count = ceil_div(bits_of(p->dtype), bits);
    problem digits = {.axes = p->axes << 1 | (count > 1), .result = {ndims + 1, {count}}};
    shape upright = digits.result;
    for (int axis = 0; axis < ndims; axis++) {
        digits.starts[axis + 1] = p->starts[axis];
        digits.result.dims[axis + 1] = p->result.dims[axis];
        upright.dims[axis + 1] = 1;
    }
    recipe r = {0};
    tft_device place = TFT_CPU;
    ACT(&r, tft_get_device(&place, (tft_array)&p->signal));
    tft_array shifts =
        STEP(&r, tft_arange, tft_int(0), tft_int(count * bits), tft_int(bits), TFT_U64, place);
    shifts = STEP(&r, tft_reshape, shifts, upright.ndims, upright.dims);
    tft_array x = STEP(&r, as_digits, &p->signal, shifts, bits);
    tft_array k = STEP(&r, as_digits, &p->kernel, shifts, bits);
    if (k) digits.signal = *x, digits.kernel = *k, digits.dtype = TFT_F64;
    tft_array y = STEP(&r, through_spectra, &digits);
    y = STEP(&r, tft_round, y);
    y = STEP(&r, tft_cast, y, TFT_U64);
    y = STEP(&r, tft_bitwise_left_shift, y, shifts);
    y = STEP(&r, tft_sum, y, 1, (int[]){0}, false);
    return recipe_end(out, &r, y);
}

/* ---- The choice ---- */

/* By rough times in nanoseconds, which are the same on every machine, and so is the choice. */
static bool spectra_are_quicker(const problem *p) {
    int last = 31 - __builtin_clz(p->axes), blocked = axis_of_blocks(p);
    double taps = volume(&p->kernel.shape, p->axes), results = (double)shape_size(&p->result);
    double points = volume(&p->result, ~p->axes), row = (double)p->kernel.shape.dims[last];
    double width = dtype_width(dtype_working(p->dtype)), each_tap = fmax(width, 4) / 250;
    for (int axis = 0; axis <= last; axis++)
        points *= has_axis(p->axes, axis) ? (double)circular_length(p, axis) : 1;
    if (kind_of(p->dtype) == KIND_COMPLEX) each_tap *= 2;
    if (kind_of(p->dtype) < KIND_FLOAT) {
        int64_t digits = ceil_div(bits_of(p->dtype), digit_bits(p));
        width = 12 * (double)(2 * digits - 1);
        each_tap *= 1.5;
    }
    if (p->result.dims[last] < 16) each_tap = 2 * each_tap + fmin(row, 8) / row;
    double each_byte = blocked < 0 ? 0.7 : has_one_vector_of_taps(p) ? 0.2 : 0.5;
    return 3000 + points * width * each_byte < results * taps * each_tap;
}

static tft_status solve(tft_array *out, problem *p, tft_convolution_method method) {
    if (!p->axes) return tft_mul(out, &p->signal, &p->kernel);
    if (shape_size(&p->result) == 0)
        return empty_beside(out, &p->signal, &p->result, p->dtype, ROW_MAJOR);
    bool is_whole = kind_of(p->dtype) < KIND_FLOAT;
    if (method == TFT_CONVOLVE_DIRECT || (is_whole && digit_bits(p) == 0) ||
        (method == TFT_CONVOLVE_AUTO && !spectra_are_quicker(p)))
        return directly(out, p);
    return is_whole ? through_digits(out, p) : through_spectra(out, p);
}

/* ---- The box ---- */

static tft_status refuse_shapes(const char *complaint, const view *a, const view *b) {
    return FAIL(TFT_ERR_SHAPE, "%s, not shapes %s and %s", complaint, SHAPE_TEXT(&a->shape),
                SHAPE_TEXT(&b->shape));
}

static tft_status pose(problem *p, const view *a, const view *b, int naxes, const int *axes,
                       tft_convolution_mode mode) {
    bool is_longer[2] = {false, false};
    *p = (problem){*a, *b, .result = a->shape};
    if (a->shape.ndims != b->shape.ndims) return refuse_shapes("needs one rank", a, b);
    TRY(axes_resolve(&p->axes, naxes, axes, a->shape.ndims));
    TRY(view_check_on(b, view_device(a)));
    TRY(dtype_promote(&p->dtype, a->dtype, b->dtype));
    for (int axis = 0; axis < a->shape.ndims; axis++) {
        tft_dim_t n = a->shape.dims[axis], m = b->shape.dims[axis];
        tft_dim_t *start = &p->starts[axis], *count = &p->result.dims[axis];
        if (!has_axis(p->axes, axis)) {
            if (n != m && n != 1 && m != 1)
                return refuse_shapes("needs the other axes to broadcast", a, b);
            *count = n == 1 ? m : n;
            continue;
        }
        if (n == 0 || m == 0) return refuse_shapes("needs elements along each axis", a, b);
        if (n != m) is_longer[m > n] = true;
        if (mode == TFT_CONVOLVE_FULL) *count = n + m - 1;
        if (mode == TFT_CONVOLVE_SAME) *start = (m - 1) / 2;
        if (mode == TFT_CONVOLVE_VALID) *start = min64(n, m) - 1, *count = abs64(n - m) + 1;
        if (n > 1 && m > 1) continue;
        view *other = n > 1 ? &p->signal : &p->kernel; /* one element only scales the other */
        *other = view_narrowed(other, axis, *start, *count);
        p->axes ^= 1u << axis;
    }
    if (mode == TFT_CONVOLVE_VALID && is_longer[0] && is_longer[1])
        return refuse_shapes("a valid result needs one operand to cover the other", a, b);
    if (volume(&p->kernel.shape, p->axes) > volume(&p->signal.shape, p->axes)) {
        view larger = p->kernel;
        p->kernel = p->signal, p->signal = larger;
    }
    return shape_check(&p->result);
}

static tft_status convolve(tft_array *out, tft_array a, tft_array b, int naxes, const int *axes,
                           tft_convolution_mode mode, tft_convolution_method method) {
    problem p;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    if ((unsigned)mode > TFT_CONVOLVE_VALID)
        return FAIL(TFT_ERR_ARGUMENT, "%d is not a mode", (int)mode);
    if ((unsigned)method > TFT_CONVOLVE_FFT)
        return FAIL(TFT_ERR_ARGUMENT, "%d is not a method", (int)method);
    TRY(pose(&p, a, b, naxes, axes, mode));
    recipe r = {0};
    tft_array y = STEP(&r, solve, &p, method);
    y = STEP(&r, acquired_as, y, p.dtype, view_order(y));
    return recipe_end(out, &r, y);
}

tft_status tft_signal_convolve(tft_array *out, tft_array a, tft_array b, int naxes, const int *axes,
                               tft_convolution_mode mode, tft_convolution_method method) {
    return named("convolve", convolve(out, a, b, naxes, axes, mode, method));
}

tft_status tft_signal_correlate(tft_array *out, tft_array a, tft_array b, int naxes,
                                const int *axes, tft_convolution_mode mode,
                                tft_convolution_method method) {
    recipe r = {0};
    if (!out) return FAIL(TFT_ERR_ARGUMENT, "correlate: out is null");
    b = STEP(&r, tft_flip, b, naxes, axes);
    if (b && kind_of(b->dtype) == KIND_COMPLEX) b = STEP(&r, tft_conj, b);
    tft_array y = STEP(&r, convolve, a, b, naxes, axes, mode, method);
    return named("correlate", recipe_end(out, &r, y));
}
