/* Simulates prices as geometric Brownian motion, and writes the paths to standard output as a PPX
 * tensor. With libtensor installed:
 *
 *   cc examples/simulator.c $(pkg-config --cflags --libs libtensor) -o simulator
 *   ./simulator > paths.ppx
 *   python3 -c "import tftensor as tft; print(tft.load('paths.ppx').mean(0))"
 */
#include <stdio.h>
#include <stdlib.h>

#include <libtensor.h>

enum { PATHS = 10000, MONTHS = 12 };

static const double drift = 0.01, volatility = 0.05; /* for one month */

static tft_status simulate(tft_array *prices, uint64_t seed) {
    const tft_dim_t dims[] = {PATHS, MONTHS};
    const tft_scalar trend = tft_float(drift - volatility * volatility / 2);
    tft_array noise = NULL, shocks = NULL, returns = NULL, logarithms = NULL;
    tft_status status = tft_randn(&noise, 2, dims, &seed, TFT_F64, TFT_CPU);
    if (!status) status = tft_mul_scalar(&shocks, noise, tft_float(volatility));
    if (!status) status = tft_add_scalar(&returns, shocks, trend);
    if (!status) status = tft_cumulative_sum(&logarithms, returns, 1, false);
    if (!status) status = tft_exp(prices, logarithms);
    tft_release(noise);
    tft_release(shocks);
    tft_release(returns);
    tft_release(logarithms);
    return status;
}

int main(void) {
    tft_array prices = NULL;
    size_t size = 0;
    void *buffer = NULL;
    tft_status status = simulate(&prices, 1);
    if (!status) status = tft_get_ppx_size(&size, prices);
    if (!status) status = tft_to_ppx(buffer = malloc(size), size, prices);

    bool is_written = !status && fwrite(buffer, size, 1, stdout) == 1 && fflush(stdout) == 0;
    if (status)
        fprintf(stderr, "%s\n", tft_last_error());
    else if (!is_written)
        perror("standard output");
    free(buffer);
    tft_release(prices);
    return !is_written;
}
