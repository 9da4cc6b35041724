/* Copies and casts of views. */
#pragma once

#include "core/view.h"

/* A new dense array that the caller releases or publishes. */
tft_status copy_as(view *out, const view *source, tft_dtype dtype, axis_order order);

/* The same, already computed, for a caller that reads its data. */
tft_status copy_now(view *out, const view *source, tft_dtype dtype, axis_order order);

/* These two give a reference of their own: to the source's storage where that will do, otherwise to
 * a copy. One is row-major in that dtype and acquired; the other has another shape of the same
 * size. */
tft_status dense_view(view *out, const view *source, tft_dtype dtype);
tft_status reshaped_view(view *out, const view *source, const shape *s);

/* Likewise: the source itself if it is on that device, otherwise a dense copy there. */
tft_status view_on(view *out, const view *source, device *d);

/* Between the CPU and a GPU, for two acquired arrays that are laid out alike and without gaps. */
tft_status send_bytes(const view *to, const view *from);

/* Drops leading axes of size 1, down to that rank at most. */
void drop_leading_ones(view *v, int ndims);

/* Does that to the source, and checks that it can be assigned. */
tft_status fit_source(view *source, const view *target);

/* The source may be on another device. */
tft_status assign(const view *target, const view *source);
tft_status fill(const view *target, tft_scalar value);
