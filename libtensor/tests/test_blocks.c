/* Each format's products against its own dequantised values, on blocks that fill a buffer of the
 * heap from an odd address, so that a sanitizer sees any stray read. */
#include <math.h>
#include <stdlib.h>

#include "check.h"

enum { HEIGHT = 51, WIDTH = 768, MOST_ROWS = 9 };

static uint8_t next_byte(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (uint8_t)(state >> 24);
}

/* Whole numbers with 127 in each group, which rounding to 8 bits leaves as they are. */
static void fill_input(float *x, int count) {
    for (int i = 0; i < count; i++) x[i] = i % 32 == 3 ? 127 : (float)(next_byte() % 255 - 127);
}

static void test_products(tft_block_format format, int rows) {
    static float x[MOST_ROWS][WIDTH], w[HEIGHT][WIDTH], y[MOST_ROWS][HEIGHT];
    tft_dim_t values, bytes;
    tft_array blocks, weight, input, product;
    MUST(tft_block_size(&values, &bytes, format));
    tft_dim_t row_bytes = WIDTH / values * bytes;
    uint8_t *memory = malloc((size_t)(HEIGHT * row_bytes) + 1), *stored = memory + 1;
    /* A scale starts at an even byte, and is finite if that bit of its exponent is clear. */
    for (int i = 0; i < HEIGHT * row_bytes; i++) stored[i] = next_byte() & (i % 2 ? 0xbf : 0xff);
    fill_input((float *)x, MOST_ROWS * WIDTH);

    MUST(tft_wrap_buffer(&blocks, stored, DIMS(HEIGHT, row_bytes), (tft_dim_t[]){row_bytes, 1},
                         TFT_U8, true, NULL, NULL));
    MUST(tft_create_array(&input, x, DIMS(rows, WIDTH), TFT_F32));
    MUST(tft_dequantize(&weight, blocks, format));
    MUST(tft_quantized_linear(&product, input, blocks, format));
    MUST(tft_copy_to_host(w, sizeof w, weight));
    MUST(tft_copy_to_host(y, (size_t)rows * sizeof y[0], product));
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < HEIGHT; j++) {
            double sum = 0, size = 0;
            for (int k = 0; k < WIDTH; k++) {
                sum += (double)x[i][k] * w[j][k];
                size += fabs((double)x[i][k] * w[j][k]);
            }
            CHECK(size > 0 && fabs(y[i][j] - sum) <= 1e-6 * size, "format %d gave %g for %g",
                  (int)format, (double)y[i][j], sum);
        }
    }
    tft_release(product);
    tft_release(weight);
    tft_release(input);
    tft_release(blocks);
    free(memory);
}

static void test_exact_values_survive(tft_block_format format, int lowest, int codes) {
    float x[64], back[64];
    tft_array given, blocks, values;
    for (int i = 0; i < 64; i++) x[i] = (float)(lowest + (i % 32 ? next_byte() % codes : 0)) / 4;
    MUST(tft_create_array(&given, x, DIMS(64), TFT_F32));
    MUST(tft_quantize(&blocks, given, format));
    MUST(tft_dequantize(&values, blocks, format));
    MUST(tft_copy_to_host(back, sizeof back, values));
    for (int i = 0; i < 64; i++) CHECK(back[i] == x[i], "format %d, value %d", (int)format, i);
    tft_release(values);
    tft_release(blocks);
    tft_release(given);
}

int main(void) {
    for (int format = TFT_Q8_0; format <= TFT_Q6_K; format++) {
        test_products((tft_block_format)format, 2);
        test_products((tft_block_format)format, MOST_ROWS);
    }
    test_exact_values_survive(TFT_Q8_0, -127, 255);
    test_exact_values_survive(TFT_Q4_0, -8, 16);
    return finish("blocks");
}
