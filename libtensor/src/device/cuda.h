/* What CUDA offers beyond the driver table. `context` is that of an open CUDA device. */
#pragma once

#include "device/driver.h"

/* Page-locked for every device. */
tft_status cuda_allocate_pinned(void *context, void **out, size_t bytes);
void cuda_free_pinned(void *context, void *memory);

/* Makes another stream wait for all that the library has queued so far. */
tft_status cuda_hold_stream(void *context, void *stream);
