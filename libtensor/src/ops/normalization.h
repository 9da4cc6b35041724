/* What the norms share. */
#pragma once

#include "core/view.h"

tft_status check_norm_input(const tft_array *out, const view *a, double epsilon);

/* For an optional operand, such as a weight, which must be real and on a's device. */
tft_status check_beside(const view *given, const view *a, const shape *s, const char *name);
