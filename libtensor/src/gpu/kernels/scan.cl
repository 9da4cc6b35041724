/* Running sums (VARIANT 0) or products (1) along the middle of outer x length x inner values. Each
 * thread takes one piece of one line. Without `is_final` it gives only the piece's total; with it,
 * it starts from the running total of the pieces before. */

KERNEL void run(ARGUMENTS) {
    READ_ARGUMENTS;
    index thread = (index)GROUP * GROUP_SIZE + THREAD;
    if (thread >= given.threads) return;
    index inner = (index)given.inner, pieces = (index)given.pieces, count = (index)given.length;
    index piece = thread / inner % pieces, start = piece * (index)given.piece_length;
    index first = thread / inner / pieces * count * inner + thread % inner;
    index end = LESSER(start + (index)given.piece_length, count);
    flag resumes = given.is_final && piece > 0;
    T total = resumes ? ARRAY(T, TOTALS)[thread - inner] : OF(from_i64)(VARIANT);
    for (index i = start; i < end; i++) {
        place at = place_of(c, first + i * inner);
        T term = compute(c, load(c, at));
        total = i == start && !resumes ? term
                : VARIANT              ? OF(mul)(total, term)
                                       : OF(add)(total, term);
        if (given.is_final) ARRAY(T, TARGET)[offset_of(c, at, TARGET)] = total;
    }
    if (!given.is_final) ARRAY(T, TOTALS)[thread] = total;
}
