/* Finds two tones in noise, from the mean power spectrum of overlapping frames. From the checkout,
 * after python3 build.py:
 *
 *   cc examples/spectrum.c -Ilibtensor/include -Ltftensor/_lib -ltensor -lm -o build/spectrum
 *   LD_LIBRARY_PATH=tftensor/_lib build/spectrum
 */
#include <math.h>
#include <stdio.h>

#include "libtensor.h"

enum { RATE = 8000, SAMPLES = 2 * RATE, FRAME = 400, BINS = FRAME / 2 + 1 };

static float tones[SAMPLES], hann[FRAME], power[BINS];

static tft_status measure_power(void) {
    const uint64_t seed = 1;
    const tft_dim_t samples = SAMPLES, frame = FRAME;
    tft_scope s = {0};
    tft_array clean = TFT_NEW(&s, tft_create_array, tones, 1, &samples, TFT_F32);
    tft_array noise = TFT_NEW(&s, tft_randn, 1, &samples, &seed, TFT_F32, TFT_CPU);
    tft_array window = TFT_NEW(&s, tft_create_array, hann, 1, &frame, TFT_F32);
    tft_array signal = TFT_NEW(&s, tft_add, clean, noise);
    tft_array spectra = TFT_NEW(&s, tft_stft, signal, window, FRAME / 2);
    tft_array squares = TFT_NEW(&s, tft_square, TFT_NEW(&s, tft_abs, spectra));
    tft_array mean = TFT_NEW(&s, tft_mean, squares, 1, (int[]){0}, false);
    TFT_DO(&s, tft_copy_to_host(power, sizeof power, mean));
    return tft_scope_end(&s);
}

int main(void) {
    const double turn = 2 * acos(-1);
    for (int i = 0; i < SAMPLES; i++)
        tones[i] = (float)(sin(turn * 440 * i / RATE) + 0.5 * sin(turn * 1200 * i / RATE));
    for (int i = 0; i < FRAME; i++) hann[i] = (float)(0.5 - 0.5 * cos(turn * i / FRAME));
    if (measure_power() != TFT_OK) {
        fprintf(stderr, "%s\n", tft_last_error());
        return 1;
    }
    /* Through this window, a tone of amplitude 1 has a peak of FRAME / 4. */
    for (int k = 1; k + 1 < BINS; k++) {
        double amplitude = sqrt(power[k]) * 4 / FRAME;
        if (amplitude > 0.25 && power[k] > power[k - 1] && power[k] > power[k + 1])
            printf("%d Hz, amplitude %.1f\n", k * RATE / FRAME, amplitude);
    }
    return 0;
}
