/* Fits a line through five points with libtensor alone. From the checkout, after python3 build.py:
 *
 *   cc examples/fit_line.c -Ilibtensor/include -Ltftensor/_lib -ltensor -o build/fit_line
 *   LD_LIBRARY_PATH=tftensor/_lib build/fit_line
 */
#include <stdio.h>

#include "libtensor.h"

static tft_status centre(tft_array *centred, double *mean, const double *values, tft_dim_t count) {
    tft_array array = NULL, average = NULL;
    tft_scalar value;
    tft_status status = tft_create_array(&array, values, 1, &count, TFT_F64);
    if (!status) status = tft_mean(&average, array, -1, NULL, false);
    if (!status) status = tft_get_item(&value, average);
    if (!status) status = tft_sub(centred, array, average);
    if (!status) *mean = value.as.f;
    tft_release(array);
    tft_release(average);
    return status;
}

int main(void) {
    const double xs[] = {0, 1, 2, 3, 4}, ys[] = {1.5, 2.5, 5, 6.5, 9.5};
    tft_array x = NULL, y = NULL, covariance = NULL, variance = NULL, ratio = NULL;
    double x_mean = 0, y_mean = 0;
    tft_scalar slope;

    /* A failed call leaves its output as it was, so one clean-up serves every path. */
    tft_status status = centre(&x, &x_mean, xs, 5);
    if (!status) status = centre(&y, &y_mean, ys, 5);
    if (!status) status = tft_dot(&covariance, x, y);
    if (!status) status = tft_dot(&variance, x, x);
    if (!status) status = tft_div(&ratio, covariance, variance);
    if (!status) status = tft_get_item(&slope, ratio);

    if (status)
        fprintf(stderr, "%s\n", tft_last_error());
    else
        printf("y = %g x + %g (on %s)\n", slope.as.f, y_mean - slope.as.f * x_mean, tft_isa());

    tft_array all[] = {x, y, covariance, variance, ratio};
    for (int i = 0; i < 5; i++) tft_release(all[i]);
    return status != TFT_OK;
}
