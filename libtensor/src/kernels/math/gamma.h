/* The gamma function's relatives. */
#pragma once

#include <math.h>

typedef double widest;
#define FUNCTION static inline
#include "kernels/math/polygamma.cl"
