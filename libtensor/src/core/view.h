/* A strided window on storage. Inside the library views are values and hold no reference, except
 * those from view_allocate(); a handle is a view on the heap that holds one. */
#pragma once

#include "core/dtype.h"
#include "core/shape.h"
#include "core/storage.h"

typedef struct tft_array_s {
    storage *storage;
    int64_t offset; /* of the element at index 0, in bytes */
    tft_dtype dtype;
    bool read_only;
    shape shape;
    tft_dim_t strides[TFT_MAX_RANK]; /* in elements */
} view;

/* Axes from slowest to fastest in memory. Those past the rank are not read. */
typedef struct {
    int8_t axes[TFT_MAX_RANK];
} axis_order;

#define ROW_MAJOR ((axis_order){{0, 1, 2, 3, 4, 5, 6, 7}})

static inline device *view_device(const view *v) { return v->storage->device; }

/* Valid only after acquire(): the first on the CPU, the second on a GPU. */
static inline char *view_data(const view *v) { return v->storage->data + v->offset; }
static inline device_address view_address(const view *v) {
    return (device_address){v->storage->data, v->offset};
}

static inline int64_t view_size(const view *v) { return shape_size(&v->shape); }
static inline size_t view_bytes(const view *v) {
    return (size_t)(view_size(v) * dtype_width(v->dtype));
}

/* Lays out a view with no gaps and, as yet, no storage. */
void view_dense(view *out, const shape *s, tft_dtype dtype, axis_order order);

/* The same over new storage, which the caller must release or publish. */
tft_status view_allocate_on(view *out, const shape *s, tft_dtype dtype, axis_order order,
                            device *d);

static inline tft_status view_allocate(view *out, const shape *s, tft_dtype dtype,
                                       axis_order order) {
    return view_allocate_on(out, s, dtype, order, NULL);
}

/* Refuses an operand that is not on the device. The second lets a CPU array of rank 0 pass. */
tft_status view_check_on(const view *v, const device *d);
tft_status view_check_beside(const view *v, const device *d);

/* Passes the status on. After a failure, it releases the view's storage and leaves it none. */
static inline tft_status view_keep_if(view *v, tft_status status) {
    if (status == TFT_OK) return TFT_OK;
    storage_release(v->storage);
    v->storage = NULL;
    return status;
}

/* A row-major view of memory that outlives it. `record` must outlive it too. */
void view_of_memory(view *out, storage *record, const void *data, const shape *s, tft_dtype dtype);

/* Takes a caller's strides, and gives the number of elements that they span. */
tft_status view_set_strides(view *v, const tft_dim_t *strides, int64_t *span);

/* Axes of size 1 or stride 0 say nothing about the order, and keep their places. */
axis_order view_order(const view *v);

/* The bytes of the elements, counting a broadcast one once. */
int64_t view_distinct_bytes(const view *v);

bool view_is_dense(const view *v, axis_order order);

/* The shape must be one that the view broadcasts to. out must not be v. */
void view_broadcast(view *out, const view *v, const shape *s);

/* Gives the view another shape of the same size; false if its strides do not allow that. */
bool view_reshape(view *v, const shape *s);

/* `length` positions of an axis, from `start` on. */
view view_narrowed(const view *v, int axis, tft_dim_t start, tft_dim_t length);

/* Axis i of the result is axis axes[i], which is not negative. */
view view_permuted(const view *v, const int *axes);

view view_in_order(const view *v, axis_order order);

view view_complex_part(const view *v, bool imaginary);

/* With each broadcast axis cut to size 1. */
view view_without_repeats(const view *v);

/* Points the view at new storage, which `copy` fills and the caller releases. A broadcast axis is
 * copied once. After a failure the view is as it was. */
tft_status view_replace_with_copy(view *v, tft_dtype dtype, device *d,
                                  tft_status (*copy)(const view *target, const view *source));

/* Adds an axis of size 1, below the highest rank; and removes some. */
void view_insert_axis(view *v, int axis);
void view_drop_axes(view *v, axis_set axes);

/* For two views of one shape. The strides of axes of size 1 do not count. */
bool view_same_strides(const view *a, const view *b);

/* Whether they are the same elements of one storage, in the same shape. */
static inline bool view_equal(const view *a, const view *b) {
    return a->storage == b->storage && a->offset == b->offset && a->dtype == b->dtype &&
           shape_equal(&a->shape, &b->shape) && view_same_strides(a, b);
}
