#define UNIT i8
#define INTEGER_BITS 8
#define IS_SIGNED 1
#include "kernels/templates/integer.inc"
