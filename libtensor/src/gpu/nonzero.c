/* Finds where a mask is true. */
#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/sources.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { FLAGS_EACH = 16 };

_Static_assert(TFT_MAX_RANK == 8, "the form has that many dims");

static const kernel_form form = {
    {nonzero_text}, "MASK, STARTS, FOUND", "total, size, rank, dims[8]", 3, 3 + TFT_MAX_RANK,
    false};

/* On the host, which needs the total anyway. */
static tft_status counts_to_starts(int64_t *total, const view *counts) {
    int64_t *each;
    TRY(buffer_allocate((void **)&each, view_bytes(counts), NULL));
    tft_status status =
        device_download(view_device(counts), each, view_address(counts), view_bytes(counts));
    for (int64_t i = 0; i < view_size(counts) && status == TFT_OK; i++) {
        int64_t count = each[i];
        each[i] = *total;
        *total += count;
    }
    if (status == TFT_OK)
        status = device_upload(view_device(counts), view_address(counts), each, view_bytes(counts));
    buffer_free(each);
    return status;
}

tft_status gpu_nonzero(view *out, const view *mask) {
    const shape *s = &mask->shape;
    view starts;
    kernel_job job = {&form,
                      FLAGS_EACH,
                      TFT_BOOL,
                      NULL,
                      ROW_MAJOR,
                      {mask, &starts},
                      {0, view_size(mask), s->ndims},
                      max64(ceil_div(view_size(mask), FLAGS_EACH * GROUP_SIZE), 1)};
    for (int axis = 0; axis < s->ndims; axis++) job.scalars[3 + axis] = s->dims[axis];
    int64_t *total = &job.scalars[0];
    TRY(view_allocate_on(&starts, &(shape){1, {job.groups}}, TFT_I64, ROW_MAJOR,
                         view_device(mask)));
    tft_status status = launch(&job);
    if (status == TFT_OK) status = counts_to_starts(total, &starts);
    if (status == TFT_OK)
        status = view_allocate_on(out, &(shape){2, {s->ndims, *total}}, TFT_I64, ROW_MAJOR,
                                  view_device(mask));
    job.arrays[2] = out;
    if (status == TFT_OK && *total > 0) status = view_keep_if(out, launch(&job));
    storage_release(starts.storage);
    return status;
}
