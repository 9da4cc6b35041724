/* What the norms share. */
#pragma once

#include "core/shape.h"

tft_status check_ends_in(const shape *whole, const shape *row);
