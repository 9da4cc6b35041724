#define UNIT i64
#define INTEGER_BITS 64
#define IS_SIGNED 1
#include "kernels/templates/integer.inc"
