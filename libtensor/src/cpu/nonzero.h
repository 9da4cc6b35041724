/* Finds where a mask is true. */
#pragma once

#include "core/view.h"

/* The mask is bool, row-major and acquired. out is a new int64 array with one row for each of its
 * axes and one column for each true element. */
tft_status cpu_nonzero(view *out, const view *mask);
