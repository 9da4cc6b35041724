#define UNIT u8
#define INTEGER_BITS 8
#define IS_SIGNED 0
#include "kernels/templates/integer.inc"
