#pragma once

#include "core/view.h"

tft_status cpu_sliding_dots(const view *out, const view *signal, const view *taps, int batch_axes);
