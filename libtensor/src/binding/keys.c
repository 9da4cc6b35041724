/* Indexing by a key that is a Python object, since packing one in Python takes longer than the
 * call. All come with the GIL. They serve the usual keys, and leave any other, and the reporting of
 * failures, to the general path. */
#include "binding/python.h"
#include "core/handle.h"
#include "ops/indexing.h"

static void *type_of(void *object) {
    void *type = python.type_of(object);
    python.drop_reference(type); /* the object keeps it alive */
    return type;
}

static bool read_indexer(tft_indexer *out, void *item) {
    void *type = type_of(item);
    if (type == python.integer_type) {
        int overflow;
        *out = (tft_indexer){TFT_INDEX_AT, python.read_integer(item, &overflow)};
        return !overflow;
    }
    if (type == python.slice_type) {
        intptr_t start, stop, step;
        if (python.read_slice(item, &start, &stop, &step) < 0) {
            python.clear_error();
            return false;
        }
        *out = (tft_indexer){TFT_INDEX_SLICE, start, stop, step};
        return true;
    }
    *out = (tft_indexer){item == python.none ? TFT_INDEX_NEW_AXIS : TFT_INDEX_ELLIPSIS};
    return item == python.none || item == python.ellipsis;
}

static bool resolve(resolved_key *out, const view *a, void *key) {
    tft_indexer indexers[2 * TFT_MAX_RANK];
    bool is_tuple = type_of(key) == python.tuple_type;
    intptr_t count = is_tuple ? python.tuple_size(key) : 1;
    if (count > COUNT_OF(indexers)) return false;
    for (intptr_t i = 0; i < count; i++)
        if (!read_indexer(&indexers[i], is_tuple ? python.tuple_item(key, i) : key)) return false;
    return key_resolve(out, a, &(index_key){(int)count, indexers, NULL}) == TFT_OK;
}

/* a[key], or NULL. */
PRIVATE(tft_array tft_private_view_at(tft_array a, void *const *key)) {
    resolved_key resolved;
    tft_array out = NULL;
    if (resolve(&resolved, a, *key)) (void)handle_share(&out, &resolved.kept);
    return out;
}

enum { NOT_SERVED = -1 };

typedef struct {
    void *key;
    tft_array source; /* or NULL, and then the scalar follows */
    tft_scalar scalar[];
} assignment;

/* a[key] = value. It gives a status, or NOT_SERVED. */
PRIVATE(int tft_private_assign_at(tft_array a, const assignment *request)) {
    resolved_key resolved;
    if (!resolve(&resolved, a, request->key)) return NOT_SERVED;
    void *thread = python.pause(); /* a write may wait for readers */
    tft_status status = request->source ? tft_assign(&resolved.kept, request->source)
                                        : tft_fill(&resolved.kept, request->scalar[0]);
    python.resume(thread);
    return (int)status;
}
