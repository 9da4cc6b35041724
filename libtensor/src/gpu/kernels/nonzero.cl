/* Lists the true positions of a mask. Each thread looks at VARIANT neighbouring flags. The first
 * launch counts each group's; the second is given where each group's list starts. */

KERNEL void run(ARGUMENTS) {
    SHARED int up_to[GROUP_SIZE];
    READ_ARGUMENTS;
    i64 first = ((i64)GROUP * GROUP_SIZE + THREAD) * VARIANT,
        end = LESSER(first + VARIANT, given.size);
    int own = 0;
    for (i64 i = first; i < end; i++) own += ARRAY(flag, MASK)[i] != 0;
    int running = up_to[THREAD] = own;
    for (int span = 1; span < GROUP_SIZE; span *= 2) {
        BARRIER;
        if (THREAD >= span) running += up_to[THREAD - span];
        BARRIER;
        up_to[THREAD] = running;
    }
    if (given.total == 0) {
        if (THREAD == GROUP_SIZE - 1) ARRAY(i64, STARTS)[GROUP] = running;
        return;
    }
    i64 next = ARRAY(i64, STARTS)[GROUP] + running - own;
    for (i64 i = first; i < end && next < given.total; i++) {
        if (!ARRAY(flag, MASK)[i]) continue;
        i64 rest = i;
        for (int axis = (int)given.rank - 1; axis > 0; rest /= given.dims[axis--])
            ARRAY(i64, FOUND)[axis * given.total + next] = rest % given.dims[axis];
        ARRAY(i64, FOUND)[next++] = rest;
    }
}
