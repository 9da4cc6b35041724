/* The setting of tft_set_default_dtype(). */
#pragma once

#include "core/dtype.h"

/* The dtype of a result that cannot be whole: the default float for integers and bool. */
tft_dtype dtype_fractional(tft_dtype dtype);
