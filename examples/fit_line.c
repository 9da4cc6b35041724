/* Fits a line through five points with libtensor alone. From the checkout, after python3 build.py:
 *
 *   cc examples/fit_line.c -Ilibtensor/include -Ltftensor/_lib -ltensor -o build/fit_line
 *   LD_LIBRARY_PATH=tftensor/_lib build/fit_line
 */
#include <stdio.h>

#include "libtensor.h"

static tft_array centred(tft_scope *s, double *mean, const double *values, tft_dim_t count) {
    tft_array array = TFT_NEW(s, tft_create_array, values, 1, &count, TFT_F64);
    tft_array average = TFT_NEW(s, tft_mean, array, -1, NULL, false);
    TFT_DO(s, tft_get_double(mean, average));
    return TFT_NEW(s, tft_sub, array, average);
}

int main(void) {
    const double xs[] = {0, 1, 2, 3, 4}, ys[] = {1.5, 2.5, 5, 6.5, 9.5};
    double x_mean = 0, y_mean = 0, slope = 0;

    /* The scope owns every array, and skips the calls after a failure. */
    tft_scope s = {0};
    tft_array x = centred(&s, &x_mean, xs, 5), y = centred(&s, &y_mean, ys, 5);
    tft_array covariance = TFT_NEW(&s, tft_dot, x, y), variance = TFT_NEW(&s, tft_dot, x, x);
    TFT_DO(&s, tft_get_double(&slope, TFT_NEW(&s, tft_div, covariance, variance)));
    if (tft_scope_end(&s) != TFT_OK) {
        fprintf(stderr, "%s\n", tft_last_error());
        return 1;
    }
    printf("y = %g x + %g (on %s)\n", slope, y_mean - slope * x_mean, tft_isa());
    return 0;
}
