#define UNIT i16
#define INTEGER_BITS 16
#define IS_SIGNED 1
#include "kernels/templates/integer.inc"
