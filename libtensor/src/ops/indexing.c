/* Basic indexing: positions, slices, new axes and an ellipsis. */
#include <inttypes.h>

#include "core/handle.h"
#include "runtime/status.h"

/* The number of axes that an ellipsis, written or implied at the end, stands for. */
static tft_status count_untouched(int *out, const view *a, int count, const tft_indexer *indexers) {
    int kinds[TFT_INDEX_ELLIPSIS + 1] = {0};
    if (count < 0) return FAIL(TFT_ERR_ARGUMENT, "the count of indexers is %d", count);
    if (count > 0) REQUIRE(indexers);
    for (int i = 0; i < count; i++) {
        if ((unsigned)indexers[i].kind > TFT_INDEX_ELLIPSIS)
            return FAIL(TFT_ERR_ARGUMENT, "%d is not a kind of indexer", (int)indexers[i].kind);
        kinds[indexers[i].kind]++;
    }
    int used = kinds[TFT_INDEX_AT] + kinds[TFT_INDEX_SLICE];
    if (used > a->shape.ndims)
        return FAIL(TFT_ERR_INDEX, "%d indices are too many for shape %s", used,
                    SHAPE_TEXT(&a->shape));
    if (kinds[TFT_INDEX_ELLIPSIS] > 1) return FAIL(TFT_ERR_INDEX, "there may be only one ellipsis");
    *out = a->shape.ndims - used;
    return rank_check(a->shape.ndims - kinds[TFT_INDEX_AT] + kinds[TFT_INDEX_NEW_AXIS]);
}

static int64_t clamp_bound(int64_t bound, int64_t dim, bool backwards) {
    if (bound < 0) return bound < -dim ? -backwards : bound + dim;
    return bound >= dim ? dim - backwards : bound;
}

static void append_axis(view *v, tft_dim_t dim, tft_dim_t stride) {
    v->shape.dims[v->shape.ndims] = dim;
    v->strides[v->shape.ndims++] = stride;
}

static tft_status take_slice(view *v, const tft_indexer *slice, tft_dim_t dim, tft_dim_t stride) {
    if (slice->step == 0) return FAIL(TFT_ERR_ARGUMENT, "a slice's step is zero");
    bool backwards = slice->step < 0;
    int64_t step = max64(min64(slice->step, MAX_ELEMENTS), -MAX_ELEMENTS);
    int64_t start = clamp_bound(slice->start, dim, backwards),
            stop = clamp_bound(slice->stop, dim, backwards);
    int64_t length = ceil_div(max64(backwards ? start - stop : stop - start, 0), abs64(step));
    if (length > 0) v->offset += start * stride * dtype_width(v->dtype);
    append_axis(v, length, length > 1 ? stride * step : stride);
    return TFT_OK;
}

static tft_status index_view(tft_array *out, const view *a, int count,
                             const tft_indexer *indexers) {
    int untouched, axis = 0;
    REQUIRE(out);
    REQUIRE(a);
    TRY(count_untouched(&untouched, a, count, indexers));
    view v = *a;
    v.shape = RANK_ZERO;
    for (int i = 0; i <= count; i++) {
        const tft_indexer *indexer = i < count ? &indexers[i] : NULL;
        if (!indexer || indexer->kind == TFT_INDEX_ELLIPSIS) {
            for (; untouched > 0; untouched--, axis++)
                append_axis(&v, a->shape.dims[axis], a->strides[axis]);
        } else if (indexer->kind == TFT_INDEX_NEW_AXIS) {
            append_axis(&v, 1, 0);
        } else if (indexer->kind == TFT_INDEX_SLICE) {
            TRY(take_slice(&v, indexer, a->shape.dims[axis], a->strides[axis]));
            axis++;
        } else {
            tft_dim_t dim = a->shape.dims[axis], at = indexer->start;
            if (at < -dim || at >= dim)
                return FAIL(TFT_ERR_INDEX, "%" PRId64 " is out of range for axis %d of shape %s",
                            at, axis, SHAPE_TEXT(&a->shape));
            v.offset += (at < 0 ? at + dim : at) * a->strides[axis++] * dtype_width(v.dtype);
        }
    }
    if (view_size(&v) == 0) v.offset = a->offset; /* there may be no memory to point into */
    return handle_share(out, &v);
}

tft_status tft_index(tft_array *out, tft_array a, int count, const tft_indexer *indexers) {
    return named("index", index_view(out, a, count, indexers));
}
