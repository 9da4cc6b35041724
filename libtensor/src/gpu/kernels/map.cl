/* Stores a program's values. VARIANT is how many each thread computes. */

KERNEL void run(ARGUMENTS) {
    READ_ARGUMENTS;
    index first = (index)GROUP * (GROUP_SIZE * VARIANT) + THREAD, last = (index)given.size - 1;
    loaded operands[VARIANT];
    UNROLLED for (int i = 0; i < VARIANT; i++) operands[i] =
        LOAD_AT(LESSER(first + i * GROUP_SIZE, last));
    UNROLLED for (int i = 0; i < VARIANT; i++) {
        index number = first + i * GROUP_SIZE;
        if (number <= last)
            ARRAY(T, TARGET)[offset_of(c, place_of(c, number), TARGET)] = compute(c, operands[i]);
    }
}
