/* Checks of values that a capture can record, since they read nothing on the host. */
#pragma once

#include "core/view.h"

/* Fails with that status and message, which may be cut short, unless all the flags are true. */
tft_status require_all(const view *flags, tft_status status, const char *message);

/* The same unless all elements are from `low` to `high`. */
tft_status require_between(const view *a, tft_scalar low, tft_scalar high, tft_status status,
                           const char *message);
