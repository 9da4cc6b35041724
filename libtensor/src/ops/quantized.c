/* Quantised arrays: making them, reading them, and multiplying by them. */
#include "core/handle.h"
#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/factories.h"
#include "runtime/status.h"

static tft_status find_traits(const block_traits **out, tft_block_format format) {
    if ((unsigned)format >= BLOCK_FORMAT_SLOTS || !kernels.blocks[format].name)
        return FAIL(TFT_ERR_ARGUMENT, "%d is not a block format", (int)format);
    *out = &kernels.blocks[format];
    return TFT_OK;
}

static tft_status block_size(tft_dim_t *values, tft_dim_t *bytes, tft_block_format format) {
    const block_traits *traits;
    REQUIRE(values);
    REQUIRE(bytes);
    TRY(find_traits(&traits, format));
    *values = traits->values;
    *bytes = traits->bytes;
    return TFT_OK;
}

tft_status tft_block_size(tft_dim_t *values, tft_dim_t *bytes, tft_block_format format) {
    return named("block_size", block_size(values, bytes, format));
}

static tft_status check_floats(const view *a) {
    REQUIRE(a);
    if (kind_of(a->dtype) == KIND_FLOAT) return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "needs real floats, not %s", dtype_name(a->dtype));
}

/* The shape in which each `from` elements of the last axis have become `to`. */
static tft_status converted_shape(shape *out, const view *a, int from, int to, const char *name) {
    int last = a->shape.ndims - 1;
    if (last < 0 || a->shape.dims[last] % from != 0)
        return FAIL(TFT_ERR_SHAPE, "%s needs a last axis that is a multiple of %d, not shape %s",
                    name, from, SHAPE_TEXT(&a->shape));
    *out = a->shape;
    out->dims[last] = a->shape.dims[last] / from * to;
    return shape_check(out);
}

static tft_status shape_of_values(shape *out, const view *blocks, tft_block_format format) {
    const block_traits *traits;
    REQUIRE(blocks);
    TRY(find_traits(&traits, format));
    if (blocks->dtype != TFT_U8)
        return FAIL(TFT_ERR_TYPE, "blocks must be uint8, not %s", dtype_name(blocks->dtype));
    return converted_shape(out, blocks, traits->bytes, traits->values, traits->name);
}

/* ---- Conversions ---- */

static tft_status submit_conversion(command_kind kind, const view *result, const view *a,
                                    tft_block_format format) {
    view in;
    if (view_size(a) == 0) return TFT_OK;
    TRY(dense_view(&in, a, kind == COMMAND_QUANTIZE ? TFT_F32 : TFT_U8));
    tft_status status =
        submit(&(command){kind, view_device(a), VIEWS(result), VIEWS(&in), &format});
    storage_release(in.storage);
    return status;
}

static tft_status quantize(tft_array *out, const view *a, tft_block_format format) {
    const block_traits *traits;
    shape s;
    view result;
    REQUIRE(out);
    TRY(check_floats(a));
    TRY(find_traits(&traits, format));
    if (!traits->from_float)
        return FAIL(TFT_ERR_ARGUMENT, "%s can only be read; use q8_0 or q4_0", traits->name);
    TRY(converted_shape(&s, a, traits->values, traits->bytes, traits->name));
    TRY(view_allocate_on(&result, &s, TFT_U8, ROW_MAJOR, view_device(a)));
    TRY(view_keep_if(&result, submit_conversion(COMMAND_QUANTIZE, &result, a, format)));
    return handle_publish(out, &result);
}

tft_status tft_quantize(tft_array *out, tft_array a, tft_block_format format) {
    return named("quantize", quantize(out, a, format));
}

static tft_status dequantize(tft_array *out, const view *blocks, tft_block_format format) {
    shape s;
    view result;
    REQUIRE(out);
    TRY(shape_of_values(&s, blocks, format));
    TRY(view_allocate_on(&result, &s, TFT_F32, ROW_MAJOR, view_device(blocks)));
    TRY(view_keep_if(&result, submit_conversion(COMMAND_DEQUANTIZE, &result, blocks, format)));
    return handle_publish(out, &result);
}

tft_status tft_dequantize(tft_array *out, tft_array blocks, tft_block_format format) {
    return named("dequantize", dequantize(out, blocks, format));
}

/* ---- Products ---- */

/* For a dense array that is not empty. */
static view as_matrix(view v) {
    tft_dim_t width = v.shape.dims[v.shape.ndims - 1];
    view_reshape(&v, &(shape){2, {view_size(&v) / width, width}});
    return v;
}

static tft_status submit_product(command_kind kind, const view *result, const view *a,
                                 const view *blocks, tft_block_format format) {
    view rows = {0}, weight = {0};
    if (view_size(a) == 0 || view_size(result) == 0) return factory_clear(result);
    tft_status status = dense_view(&rows, a, TFT_F32);
    if (status == TFT_OK) status = dense_view(&weight, blocks, TFT_U8);
    if (status == TFT_OK) {
        view c = as_matrix(*result), left = as_matrix(rows);
        status =
            submit(&(command){kind, view_device(a), VIEWS(&c), VIEWS(&left, &weight), &format});
    }
    storage_release(rows.storage);
    storage_release(weight.storage);
    return status;
}

static tft_status product(command_kind kind, tft_array *out, const view *a, const view *blocks,
                          tft_block_format format) {
    shape weight;
    view result;
    REQUIRE(out);
    TRY(check_floats(a));
    TRY(shape_of_values(&weight, blocks, format));
    TRY(view_check_on(a, view_device(blocks)));
    shape s = a->shape;
    int last = s.ndims - 1, summed = kind == COMMAND_BLOCK_LINEAR ? 1 : 0;
    if (weight.ndims != 2 || last < 0 || s.dims[last] != weight.dims[summed])
        return FAIL(TFT_ERR_SHAPE, "shape %s does not fit a weight of shape %s", SHAPE_TEXT(&s),
                    SHAPE_TEXT(&weight));
    s.dims[last] = weight.dims[1 - summed];
    TRY(shape_check(&s));
    TRY(view_allocate_on(&result, &s, TFT_F32, ROW_MAJOR, view_device(a)));
    TRY(view_keep_if(&result, submit_product(kind, &result, a, blocks, format)));
    return handle_publish(out, &result);
}

tft_status tft_quantized_linear(tft_array *out, tft_array a, tft_array blocks,
                                tft_block_format format) {
    return named("quantized_linear", product(COMMAND_BLOCK_LINEAR, out, a, blocks, format));
}

tft_status tft_quantized_matmul(tft_array *out, tft_array a, tft_array blocks,
                                tft_block_format format) {
    return named("quantized_matmul", product(COMMAND_BLOCK_MATMUL, out, a, blocks, format));
}
