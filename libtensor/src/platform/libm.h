/* What the systems' math libraries name differently. */
#pragma once

#include <math.h>

#ifdef __linux__ /* where lgamma() writes a global, over which threads would race */
static inline double plain_lgamma(double x) { return lgamma_r(x, &(int){0}); }
#else
#define plain_lgamma lgamma
#endif
