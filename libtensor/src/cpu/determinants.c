#include <math.h>

#include "cpu/linalg_methods.h"

/* Moves the exponent out of a number that is not moderate. */
static void normalise(double parts[2], int64_t *exponent) {
    double size = fabs(parts[0]) > fabs(parts[1]) ? fabs(parts[0]) : fabs(parts[1]);
    if (is_moderate(size) || size == 0 || !isfinite(size)) return;
    int shift = ilogb(size);
    for (int i = 0; i < 2; i++) parts[i] = scalbn(parts[i], -shift);
    *exponent += shift;
}

long_product normalised_product(long_product p, double real, double imag) {
    double by[2] = {real, imag}, x = p.parts[0], y = p.parts[1];
    bool is_real = y == 0 && imag == 0;
    normalise(by, &p.exponent);
    p.parts[0] = is_real ? x * by[0] : x * by[0] - y * by[1];
    p.parts[1] = is_real ? 0 : x * by[1] + y * by[0];
    normalise(p.parts, &p.exponent);
    return p;
}

/* Adding 0 turns -0 into 0. */
static void store_number(matrices m, int64_t index, double real, double imag) {
    void *to = m.first.data + index * m.step;
    for (int i = 0; i <= (kind_of(m.first.dtype) == KIND_COMPLEX); i++) {
        if (dtype_part(m.first.dtype) == TFT_F32)
            ((float *)to)[i] = (float)((i ? imag : real) + 0);
        else
            ((double *)to)[i] = (i ? imag : real) + 0;
    }
}

void store_determinant(const linalg_problem *p, int64_t index, const long_product *determinant) {
    double real = determinant->parts[0], imag = determinant->parts[1];
    int shift = (int)max64(min64(determinant->exponent, 1 << 14), -(1 << 14));
    if (p->outputs[DET_VALUE].first.data)
        store_number(p->outputs[DET_VALUE], index, shift ? scalbn(real, shift) : real,
                     shift ? scalbn(imag, shift) : imag);
    double size = imag == 0 ? fabs(real) : hypot(real, imag), divisor = size == 0 ? 1 : size;
    if (p->outputs[DET_SIGN].first.data)
        store_number(p->outputs[DET_SIGN], index, real / divisor, imag / divisor);
    if (p->outputs[DET_LOGARITHM].first.data)
        store_number(p->outputs[DET_LOGARITHM], index,
                     log(size) + (double)determinant->exponent * M_LN2, 0);
}
