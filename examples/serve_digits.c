/* Reads images of 64 numbers from 0 to 16, and prints the digit in each. From the checkout:
 *
 *   python examples/train_digits.py --export build/digits.tftg
 *   cc examples/serve_digits.c -Ilibtensor/include -Ltftensor/_lib -ltensor -o build/serve_digits
 *   python -c "from sklearn.datasets import load_digits; print(*load_digits().data[:5].flat)" |
 *       LD_LIBRARY_PATH=tftensor/_lib build/serve_digits build/digits.tftg
 */
#include <stdio.h>

#include "libtensor.h"

static tft_status classify(tft_graph model, const float pixels[64]) {
    double digit = 0;
    tft_scope s = {0};
    tft_array answer = NULL;
    tft_array image = TFT_NEW(&s, tft_create_array, pixels, 2, (tft_dim_t[]){1, 64}, TFT_F32);
    TFT_DO(&s, tft_graph_run(&answer, 1, model, 1, &image));
    TFT_DO(&s, tft_get_double(&digit, answer));
    if (s.status == TFT_OK) printf("%g\n", digit);
    tft_release(answer);
    return tft_scope_end(&s);
}

int main(int argc, char **argv) {
    if (argc != 2) return fprintf(stderr, "usage: %s MODEL.tftg < IMAGES\n", argv[0]), 2;
    tft_graph model = NULL;
    tft_status status = tft_graph_load(&model, argv[1]);
    float pixels[64];
    int filled = 0;
    while (status == TFT_OK && scanf("%f", &pixels[filled]) == 1)
        if ((filled = (filled + 1) % 64) == 0) status = classify(model, pixels);
    tft_graph_release(model);
    if (status != TFT_OK) return fprintf(stderr, "%s\n", tft_last_error()), 1;
    if (filled > 0 || !feof(stdin)) return fprintf(stderr, "an image needs 64 numbers\n"), 1;
}
