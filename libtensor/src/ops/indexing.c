#include "ops/indexing.h"

#include <inttypes.h>

#include "core/handle.h"
#include "runtime/status.h"

static const view *array_at(const index_key *key, int i) {
    return key->arrays ? key->arrays[i] : NULL;
}

static int axes_covered(const view *array) {
    return array->dtype == TFT_BOOL ? array->shape.ndims : 1;
}

/* The number of axes that an ellipsis, written or implied at the end, stands for. */
static tft_status count_untouched(int *out, const view *a, const index_key *key) {
    int kinds[TFT_INDEX_ELLIPSIS + 1] = {0}, arrays = 0, covered = 0;
    const tft_indexer *indexers = key->indexers;
    if (key->count < 0) return FAIL(TFT_ERR_ARGUMENT, "the count of indexers is %d", key->count);
    for (int i = 0; i < key->count; i++) {
        if (array_at(key, i)) {
            if (++arrays > TFT_MAX_RANK)
                return FAIL(TFT_ERR_INDEX, "the key holds more than %d arrays", TFT_MAX_RANK);
            covered += axes_covered(array_at(key, i));
        } else if (!indexers) {
            return FAIL(TFT_ERR_ARGUMENT, "indexers is null, and entry %d of the key is no array",
                        i);
        } else if ((unsigned)indexers[i].kind > TFT_INDEX_ELLIPSIS) {
            return FAIL(TFT_ERR_ARGUMENT, "%d is not a kind of indexer", (int)indexers[i].kind);
        } else {
            kinds[indexers[i].kind]++;
        }
    }
    int used = kinds[TFT_INDEX_AT] + kinds[TFT_INDEX_SLICE] + covered;
    if (used > a->shape.ndims)
        return FAIL(TFT_ERR_INDEX, "%d indices are too many for shape %s", used,
                    SHAPE_TEXT(&a->shape));
    if (kinds[TFT_INDEX_ELLIPSIS] > 1) return FAIL(TFT_ERR_INDEX, "there may be only one ellipsis");
    *out = a->shape.ndims - used;
    return rank_check(*out + kinds[TFT_INDEX_SLICE] + kinds[TFT_INDEX_NEW_AXIS]);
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
    int64_t length = max64(backwards ? start - stop : stop - start, 0);
    if (abs64(step) > 1) length = ceil_div(length, abs64(step));
    if (length > 0) v->offset += start * stride * dtype_width(v->dtype);
    append_axis(v, length, length > 1 ? stride * step : stride);
    return TFT_OK;
}

static tft_status take_position(view *v, const view *a, int axis, tft_dim_t at) {
    tft_dim_t dim = a->shape.dims[axis];
    if (at < -dim || at >= dim)
        return FAIL(TFT_ERR_INDEX, "%" PRId64 " is out of range for axis %d of shape %s", at, axis,
                    SHAPE_TEXT(&a->shape));
    v->offset += (at < 0 ? at + dim : at) * a->strides[axis] * dtype_width(v->dtype);
    return TFT_OK;
}

tft_status key_resolve(resolved_key *out, const view *a, const index_key *key) {
    int untouched, axis = 0, last_pick = -1;
    TRY(count_untouched(&untouched, a, key));
    view *v = &out->kept;
    *v = *a;
    v->shape.ndims = 0;
    out->count = out->place = 0;
    for (int i = 0; i <= key->count; i++) {
        const view *array = i < key->count ? array_at(key, i) : NULL;
        tft_index_kind kind = array            ? TFT_INDEX_AT
                              : i < key->count ? key->indexers[i].kind
                                               : TFT_INDEX_ELLIPSIS;
        if (kind == TFT_INDEX_AT) {
            /* Arrays and positions that stand together keep their place; otherwise they lead. */
            if (last_pick < 0 || last_pick != i - 1)
                out->place = last_pick < 0 ? v->shape.ndims : 0;
            last_pick = i;
        }
        if (array) {
            out->arrays[out->count++] = (key_array){array, axis, axes_covered(array)};
            axis += axes_covered(array);
        } else if (kind == TFT_INDEX_ELLIPSIS) {
            for (; untouched > 0; untouched--, axis++)
                append_axis(v, a->shape.dims[axis], a->strides[axis]);
        } else if (kind == TFT_INDEX_NEW_AXIS) {
            append_axis(v, 1, 0);
        } else {
            const tft_indexer *indexer = &key->indexers[i];
            TRY(kind == TFT_INDEX_AT
                    ? take_position(v, a, axis, indexer->start)
                    : take_slice(v, indexer, a->shape.dims[axis], a->strides[axis]));
            axis++;
        }
    }
    if (view_size(v) == 0) v->offset = a->offset; /* there may be no memory to point into */
    return TFT_OK;
}

static tft_status index_view(tft_array *out, const view *a, int count,
                             const tft_indexer *indexers) {
    resolved_key resolved;
    REQUIRE(out);
    REQUIRE(a);
    TRY(key_resolve(&resolved, a, &(index_key){count, indexers, NULL}));
    return handle_share(out, &resolved.kept);
}

tft_status tft_index(tft_array *out, tft_array a, int count, const tft_indexer *indexers) {
    return named("index", index_view(out, a, count, indexers));
}

static tft_status slice_axis(tft_array *out, const view *a, int axis, tft_indexer slice) {
    tft_indexer indexers[TFT_MAX_RANK];
    REQUIRE(a);
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    for (int i = 0; i < axis; i++) indexers[i] = (tft_indexer){TFT_INDEX_SLICE, 0, INT64_MAX, 1};
    indexers[axis] = slice;
    return index_view(out, a, axis + 1, indexers);
}

tft_status tft_slice(tft_array *out, tft_array a, int axis, tft_dim_t start, tft_dim_t stop,
                     tft_dim_t step) {
    return named("slice",
                 slice_axis(out, a, axis, (tft_indexer){TFT_INDEX_SLICE, start, stop, step}));
}
