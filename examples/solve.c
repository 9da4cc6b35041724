/* Solves a system of equations, and then one that has no single solution. From the checkout, after
 * python3 build.py:
 *
 *   cc examples/solve.c -Ilibtensor/include -Ltftensor/_lib -ltensor -o build/solve
 *   LD_LIBRARY_PATH=tftensor/_lib build/solve
 */
#include <stdio.h>

#include "libtensor.h"

static tft_status solve_and_print(const double matrix[3][3], const double sides[3]) {
    char text[200];
    double determinant = 0;
    tft_scope s = {0};
    tft_array a = TFT_NEW(&s, tft_create_array, matrix, 2, (tft_dim_t[]){3, 3}, TFT_F64);
    tft_array b = TFT_NEW(&s, tft_create_array, sides, 1, (tft_dim_t[]){3}, TFT_F64);
    tft_array x = TFT_NEW(&s, tft_solve, a, b);
    TFT_DO(&s, tft_format(text, sizeof text, x, 6));
    TFT_DO(&s, tft_get_double(&determinant, TFT_NEW(&s, tft_det, a)));
    if (s.status == TFT_OK) printf("x = %s, and the determinant is %g\n", text, determinant);
    return tft_scope_end(&s);
}

int main(void) {
    const double regular[3][3] = {{2, 1, -1}, {-3, -1, 2}, {-2, 1, 2}}, sides[3] = {8, -11, -3};
    const double singular[3][3] = {{1, 2, 3}, {2, 4, 6}, {1, 0, 1}};
    tft_status status = solve_and_print(regular, sides);
    if (status == TFT_OK) status = solve_and_print(singular, sides);
    if (status != TFT_OK) printf("%s\n", tft_last_error());
    return status != TFT_ERR_LINALG;
}
