/* Draws a disc, spoils it with specks, and finds its outline with three filters. */
#include <libtensor.h>
#include <stdio.h>

enum { ROWS = 17, COLUMNS = 41 };

/* Where the brightness changes by more than the threshold, as an array of bool. */
static tft_status find_edges(tft_array *out, tft_array image, double threshold) {
    const tft_border_mode border = TFT_BORDER_NEAREST;
    tft_array clean = NULL, smooth = NULL, down = NULL, across = NULL, slope = NULL;
    tft_status status =
        tft_median_filter(&clean, image, 2, (tft_dim_t[]){3, 3}, NULL, NULL, border, 0);
    if (!status)
        status = tft_gaussian_filter(&smooth, clean, 2, (double[]){0.5, 0.5}, NULL, NULL, border, 0,
                                     TFT_F32);
    if (!status) status = tft_sobel(&down, smooth, 0, border, 0, TFT_F32);
    if (!status) status = tft_sobel(&across, smooth, 1, border, 0, TFT_F32);
    if (!status) status = tft_hypot(&slope, down, across);
    if (!status) status = tft_gt_scalar(out, slope, tft_float(threshold));
    tft_release(clean);
    tft_release(smooth);
    tft_release(down);
    tft_release(across);
    tft_release(slope);
    return status;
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

    tft_array image = NULL, edges = NULL;
    tft_status status = tft_create_array(&image, pixels, 2, (tft_dim_t[]){ROWS, COLUMNS}, TFT_U8);
    if (!status) status = find_edges(&edges, image, 400);
    if (!status) status = tft_copy_to_host(is_edge, sizeof is_edge, edges);
    tft_release(image);
    tft_release(edges);
    if (status) {
        fprintf(stderr, "%s\n", tft_last_error());
        return 1;
    }

    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) putchar(is_edge[row][column] ? '#' : '.');
        putchar('\n');
    }
    return 0;
}
