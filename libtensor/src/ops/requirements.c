#include "ops/requirements.h"

#include <stdio.h>

#include "executor/submit.h"
#include "fusion/acquire.h"
#include "ops/recipe.h"

tft_status require_all(const view *flags, tft_status status, const char *message) {
    require_parameters p = {status};
    tft_array every;
    snprintf(p.message, sizeof p.message, "%s", message);
    TRY(tft_all(&every, (tft_array)flags, -1, NULL, false));
    status = acquire(every, READ);
    if (status == TFT_OK)
        status =
            submit(&(command){COMMAND_REQUIRE, view_device(every), NO_VIEWS, VIEWS(every), &p});
    tft_release(every);
    return status;
}

tft_status require_between(const view *a, tft_scalar low, tft_scalar high, tft_status status,
                           const char *message) {
    recipe r = {0};
    tft_array flags, above = STEP(&r, tft_ge_scalar, (tft_array)a, low);
    tft_array below = STEP(&r, tft_le_scalar, (tft_array)a, high);
    tft_array within = STEP(&r, tft_logical_and, above, below);
    TRY(recipe_end(&flags, &r, within));
    status = require_all(flags, status, message);
    tft_release(flags);
    return status;
}
