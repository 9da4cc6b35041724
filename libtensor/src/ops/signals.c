#include "ops/signals.h"

#include "ops/copy.h"
#include "ops/recipe.h"

tft_status signal_window(tft_array *out, const view *a, const tft_dim_t *starts, const shape *s,
                         tft_dtype dtype) {
    view source = *a;
    for (int axis = 0; axis < s->ndims; axis++) {
        tft_dim_t start = starts ? starts[axis] : 0, first = max64(start, 0);
        tft_dim_t end = min64(start + s->dims[axis], a->shape.dims[axis]);
        source = view_narrowed(&source, axis, first, end - first);
    }
    if (shape_equal(&source.shape, s)) return acquired_as(out, &source, dtype, view_order(a));
    recipe r = {0};
    tft_array box = STEP(&r, empty_beside, a, s, dtype, view_order(a));
    if (!box) return r.status;
    view inner = *box; /* it sheds the margins of one axis after another */
    for (int axis = 0; axis < s->ndims; axis++) {
        tft_dim_t before = starts ? max64(-starts[axis], 0) : 0, kept = source.shape.dims[axis];
        view margins[] = {
            view_narrowed(&inner, axis, 0, before),
            view_narrowed(&inner, axis, before + kept, s->dims[axis] - before - kept)};
        for (int side = 0; side < 2; side++)
            if (view_size(&margins[side]) > 0) ACT(&r, fill(&margins[side], tft_bool(false)));
        inner = view_narrowed(&inner, axis, before, kept);
    }
    ACT(&r, assign(&inner, &source));
    return recipe_end(out, &r, box);
}
