/* The lengths, dtypes and layouts of Fourier transforms. */
#include <inttypes.h>
#include <math.h>

#include "core/default_dtype.h"
#include "executor/submit.h"
#include "ops/recipe.h"
#include "ops/signals.h"

/* Which side is real values. The other is then half a spectrum. */
typedef enum { NEITHER_REAL, REAL_INPUT, REAL_RESULT } real_side;

typedef struct {
    real_side real;
    bool is_inverse;
} direction;

typedef struct {
    fft_parameters p;
    shape input, result; /* the first after padding and cropping */
    double points;
} transform_plan;

static tft_status plan_transform(transform_plan *t, const view *a, int naxes, const int *axes,
                                 const tft_dim_t *lengths, real_side real) {
    int ndims = a->shape.ndims, count = naxes < 0 ? ndims : naxes;
    *t = (transform_plan){.input = a->shape, a->shape, 1};
    TRY(axes_resolve(&t->p.axes, naxes, axes, ndims));
    if (real != NEITHER_REAL && count == 0) return FAIL(TFT_ERR_AXIS, "needs at least one axis");
    for (int i = 0; i < count; i++) {
        int axis = i;
        if (naxes >= 0) TRY(axis_resolve(&axis, axes[i], ndims));
        bool is_halved = real != NEITHER_REAL && i == count - 1;
        tft_dim_t own = a->shape.dims[axis], length = lengths ? lengths[i] : -1;
        if (length == -1) length = is_halved && real == REAL_RESULT ? 2 * (own - 1) : own;
        if (length < 1 || length > MAX_ELEMENTS)
            return FAIL(TFT_ERR_SHAPE, "cannot transform %" PRId64 " points along axis %d of %s",
                        length, axis, SHAPE_TEXT(&a->shape));
        t->input.dims[axis] = t->result.dims[axis] = length;
        if (is_halved) (real == REAL_INPUT ? &t->result : &t->input)->dims[axis] = length / 2 + 1;
        t->points *= (double)length;
        t->p.halved_axis = axis;
    }
    TRY(shape_check(&t->input));
    return shape_check(&t->result);
}

/* The result takes the input's order in memory, in which both are row-major. */
static tft_status submit_transform(const view *result, const view *input, axis_order order,
                                   const fft_parameters *given) {
    view out = view_in_order(result, order), in = view_in_order(input, order);
    fft_parameters p = {0, 0, given->is_inverse, given->scale};
    for (int i = 0; i < in.shape.ndims; i++) {
        p.axes |= (axis_set)has_axis(given->axes, order.axes[i]) << i;
        if (order.axes[i] == given->halved_axis) p.halved_axis = i;
    }
    if (view_size(result) == 0) return TFT_OK;
    return submit(&(command){COMMAND_FFT, view_device(result), VIEWS(&out), VIEWS(&in), &p});
}

/* Whether to transform half and mirror it, rather than make the values complex. */
static bool gains_by_symmetry(const view *a, const transform_plan *t) {
    int axis = t->p.halved_axis;
    return kind_of(a->dtype) != KIND_COMPLEX && t->input.dims[axis] >= 64 &&
           view_order(a).axes[a->shape.ndims - 1] == axis;
}

static tft_status transform(tft_array *out, tft_array a, int naxes, const int *axes,
                            const tft_dim_t *lengths, tft_fft_norm norm, direction d) {
    transform_plan t;
    REQUIRE(out);
    REQUIRE(a);
    if ((unsigned)norm > TFT_FFT_FORWARD)
        return FAIL(TFT_ERR_ARGUMENT, "%d is not a norm", (int)norm);
    if (d.real == REAL_INPUT && kind_of(a->dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "needs real values, not %s", dtype_name(a->dtype));
    TRY(plan_transform(&t, a, naxes, axes, lengths, d.real));
    tft_dtype part = dtype_part(a->dtype) == TFT_F64 ? TFT_F64 : TFT_F32;
    tft_dtype whole = part == TFT_F64 ? TFT_C128 : TFT_C64;
    if (!t.p.axes) return tft_cast(out, a, whole);
    bool is_scaled = norm == (d.is_inverse ? TFT_FFT_BACKWARD : TFT_FFT_FORWARD);
    t.p.scale = norm == TFT_FFT_ORTHO ? 1 / sqrt(t.points) : is_scaled ? 1 / t.points : 1;
    /* Commands go forwards from real values and inversely to them. Conjugates give the others. */
    t.p.is_inverse = d.real == NEITHER_REAL ? d.is_inverse : d.real == REAL_RESULT;
    bool is_conjugated = t.p.is_inverse != d.is_inverse;

    recipe r = {0};
    bool is_mirrored = d.real == NEITHER_REAL && !d.is_inverse && gains_by_symmetry(a, &t);
    tft_dtype dtype = d.real == REAL_INPUT || is_mirrored ? part : whole;
    if (is_conjugated && d.real == REAL_RESULT && kind_of(a->dtype) == KIND_COMPLEX)
        a = STEP(&r, tft_conj, a);
    a = STEP(&r, signal_window, a, NULL, &t.input, dtype);
    if (!a) return recipe_end(out, &r, NULL);
    axis_order order = view_order(a);
    tft_array result =
        STEP(&r, empty_beside, a, &t.result, d.real == REAL_RESULT ? part : whole, order);
    ACT(&r, submit_transform(result, a, order, &t.p));
    if (is_conjugated && d.real == REAL_INPUT) result = STEP(&r, tft_conj, result);
    return recipe_end(out, &r, result);
}

#define TRANSFORM(name, real, is_inverse)                                                          \
    tft_status tft_##name(tft_array *out, tft_array a, int naxes, const int *axes,                 \
                          const tft_dim_t *lengths, tft_fft_norm norm) {                           \
        return named(                                                                              \
            #name, transform(out, a, naxes, axes, lengths, norm, (direction){real, is_inverse}));  \
    }

TRANSFORM(fft, NEITHER_REAL, false)
TRANSFORM(ifft, NEITHER_REAL, true)
TRANSFORM(rfft, REAL_INPUT, false)
TRANSFORM(irfft, REAL_RESULT, true)
TRANSFORM(hfft, REAL_RESULT, false)
TRANSFORM(ihfft, REAL_INPUT, true)

static tft_status stft(tft_array *out, tft_array a, tft_array window, tft_dim_t hop) {
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(window);
    if (window->shape.ndims != 1)
        return FAIL(TFT_ERR_SHAPE, "the window must be a vector, not of shape %s",
                    SHAPE_TEXT(&window->shape));
    recipe r = {0};
    tft_array frames = STEP(&r, tft_sliding_windows, a, -1, window->shape.dims[0], hop);
    frames = STEP(&r, as_dtype, frames, dtype_working(dtype_fractional(a->dtype)));
    frames = STEP(&r, tft_mul, frames, window);
    direction d = {frames && kind_of(frames->dtype) == KIND_COMPLEX ? NEITHER_REAL : REAL_INPUT};
    tft_array result = STEP(&r, transform, frames, 1, axes_from_last, NULL, TFT_FFT_BACKWARD, d);
    return recipe_end(out, &r, result);
}

tft_status tft_stft(tft_array *out, tft_array a, tft_array window, tft_dim_t hop) {
    return named("stft", stft(out, a, window, hop));
}
