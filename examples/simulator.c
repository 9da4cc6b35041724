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

static tft_array simulate(tft_scope *s, uint64_t seed) {
    const tft_dim_t dims[] = {PATHS, MONTHS};
    const tft_scalar trend = tft_float(drift - volatility * volatility / 2);
    tft_array noise = TFT_NEW(s, tft_randn, 2, dims, &seed, TFT_F64, TFT_CPU);
    tft_array shocks = TFT_NEW(s, tft_mul_scalar, noise, tft_float(volatility));
    tft_array returns = TFT_NEW(s, tft_add_scalar, shocks, trend);
    return TFT_NEW(s, tft_exp, TFT_NEW(s, tft_cumulative_sum, returns, 1, false));
}

int main(void) {
    size_t size = 0;
    void *buffer = NULL;
    tft_scope s = {0};
    tft_array prices = simulate(&s, 1);
    TFT_DO(&s, tft_get_ppx_size(&size, prices));
    TFT_DO(&s, tft_to_ppx(buffer = malloc(size), size, prices));
    tft_status status = tft_scope_end(&s);

    bool is_written = !status && fwrite(buffer, size, 1, stdout) == 1 && fflush(stdout) == 0;
    if (status)
        fprintf(stderr, "%s\n", tft_last_error());
    else if (!is_written)
        perror("standard output");
    free(buffer);
    return !is_written;
}
