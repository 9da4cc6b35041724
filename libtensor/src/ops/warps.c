/* map_coordinates and affine_transform. */
#include "executor/submit.h"
#include "ops/filters.h"
#include "ops/recipe.h"

static tft_status check_warp(const tft_array *out, const view *a, const view *places, int order,
                             tft_border_mode mode, tft_dtype dtype) {
    TRY(check_image(out, a, mode, dtype));
    REQUIRE(places);
    TRY(dtype_check_cast(places->dtype, TFT_F64));
    TRY(view_check_on(places, view_device(a)));
    if (order != 0 && order != 1)
        return FAIL(TFT_ERR_ARGUMENT, "the order must be 0 (nearest) or 1 (linear), not %d", order);
    if (a->shape.ndims > 0 && view_size(a) > 0) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "there is nothing to sample in the shape %s", SHAPE_TEXT(&a->shape));
}

static tft_status warp(tft_array *out, const view *a, const view *places, const view *offset,
                       const shape *s, tft_dtype dtype, const warp_parameters *p) {
    recipe r = {0};
    tft_array made = STEP(&r, empty_beside, a, s, dtype_working(dtype), ROW_MAJOR);
    tft_array in = STEP(&r, acquired_as, a, dtype_working(a->dtype), ROW_MAJOR);
    places =
        STEP(&r, acquired_as, places, offset ? TFT_F64 : dtype_working(places->dtype), ROW_MAJOR);
    offset = STEP(&r, acquired_as, offset, TFT_F64, ROW_MAJOR);
    if (made && view_size(made) > 0)
        ACT(&r, submit(&(command){COMMAND_WARP, view_device(a), VIEWS(made),
                                  VIEWS(in, places, offset), p}));
    return recipe_end(out, &r, STEP(&r, as_dtype, made, dtype));
}

static tft_status map_coordinates(tft_array *out, const view *a, const view *coordinates, int order,
                                  tft_border_mode mode, double filler, tft_dtype dtype) {
    shape s;
    TRY(check_warp(out, a, coordinates, order, mode, dtype));
    if (coordinates->shape.ndims == 0 || coordinates->shape.dims[0] != a->shape.ndims)
        return FAIL(TFT_ERR_SHAPE, "coordinates of shape %s do not begin with the rank of %s",
                    SHAPE_TEXT(&coordinates->shape), SHAPE_TEXT(&a->shape));
    TRY(shape_make(&s, coordinates->shape.ndims - 1, coordinates->shape.dims + 1));
    return warp(out, a, coordinates, NULL, &s, dtype, &(warp_parameters){mode, order == 1, filler});
}

tft_status tft_map_coordinates(tft_array *out, tft_array a, tft_array coordinates, int order,
                               tft_border_mode mode, double filler, tft_dtype dtype) {
    return named("map_coordinates",
                 map_coordinates(out, a, coordinates, order, mode, filler, dtype));
}

static tft_status affine_transform(tft_array *out, const view *a, const view *matrix,
                                   const view *offset, int ndims, const tft_dim_t *dims, int order,
                                   tft_border_mode mode, double filler, tft_dtype dtype) {
    shape s;
    TRY(check_warp(out, a, matrix, order, mode, dtype));
    TRY(check_warp(out, a, offset, order, mode, dtype));
    TRY(shape_make(&s, ndims, dims));
    if (ndims == 0 || !shape_equal(&matrix->shape, &(shape){2, {a->shape.ndims, ndims}}) ||
        !shape_equal(&offset->shape, &(shape){1, {a->shape.ndims}}))
        return FAIL(TFT_ERR_SHAPE, "a matrix of shape %s and an offset of %s do not map %s into %s",
                    SHAPE_TEXT(&matrix->shape), SHAPE_TEXT(&offset->shape), SHAPE_TEXT(&s),
                    SHAPE_TEXT(&a->shape));
    return warp(out, a, matrix, offset, &s, dtype, &(warp_parameters){mode, order == 1, filler});
}

tft_status tft_affine_transform(tft_array *out, tft_array a, tft_array matrix, tft_array offset,
                                int ndims, const tft_dim_t *dims, int order, tft_border_mode mode,
                                double filler, tft_dtype dtype) {
    return named("affine_transform",
                 affine_transform(out, a, matrix, offset, ndims, dims, order, mode, filler, dtype));
}
