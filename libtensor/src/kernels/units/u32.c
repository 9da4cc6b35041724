#define UNIT u32
#define INTEGER_BITS 32
#define IS_SIGNED 0
#include "kernels/templates/integer.inc"
