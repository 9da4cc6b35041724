/* Draws a disc, spoils it with specks, and finds its outline with three filters. */
#include <libtensor.h>
#include <stdio.h>

enum { ROWS = 17, COLUMNS = 41 };

/* Where the brightness changes by more than the threshold, as an array of bool. */
static tft_status find_edges(tft_array *out, tft_array image, double threshold) {
    const tft_border_mode border = TFT_BORDER_NEAREST;
    const tft_dim_t square[] = {3, 3};
    const double sigmas[] = {0.5, 0.5};
    tft_scope s = {0};
    tft_array clean = TFT_NEW(&s, tft_median_filter, image, 2, square, NULL, NULL, border, 0);
    tft_array smooth =
        TFT_NEW(&s, tft_gaussian_filter, clean, 2, sigmas, NULL, NULL, border, 0, TFT_F32);
    tft_array down = TFT_NEW(&s, tft_sobel, smooth, 0, border, 0, TFT_F32);
    tft_array across = TFT_NEW(&s, tft_sobel, smooth, 1, border, 0, TFT_F32);
    tft_array slope = TFT_NEW(&s, tft_hypot, down, across);
    return tft_scope_return(out, &s, TFT_NEW(&s, tft_gt_scalar, slope, tft_float(threshold)));
}

int main(void) {
    uint8_t pixels[ROWS][COLUMNS];
    bool is_edge[ROWS][COLUMNS];
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            int y = 2 * (row - ROWS / 2), x = column - COLUMNS / 2; /* a character is tall */
            bool is_speck = (row * COLUMNS + column) % 29 == 0;
            pixels[row][column] = is_speck ? 255 : x * x + y * y < 150 ? 200 : 40;
        }
    }

    tft_scope s = {0};
    tft_array image =
        TFT_NEW(&s, tft_create_array, pixels, 2, (tft_dim_t[]){ROWS, COLUMNS}, TFT_U8);
    tft_array edges = TFT_NEW(&s, find_edges, image, 400);
    TFT_DO(&s, tft_copy_to_host(is_edge, sizeof is_edge, edges));
    if (tft_scope_end(&s)) {
        fprintf(stderr, "%s\n", tft_last_error());
        return 1;
    }

    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) putchar(is_edge[row][column] ? '#' : '.');
        putchar('\n');
    }
    return 0;
}
