#define UNIT i32
#define INTEGER_BITS 32
#define IS_SIGNED 1
#include "kernels/templates/integer.inc"
