/* This file and the one for a dtype's kind are repeated for each dtype of a kernel. T is the type,
 * BITS its width, and OF(name) that name's function for it. An operation's function has the name
 * that op_table.h gives it, and a cast is a `from_` function of its target. */

FUNCTION T OF(where)(flag a, T b, T c) { return a ? b : c; }

FUNCTION T OF(from_words)(i64 low, i64 high) {
    union {
        i64 words[2];
        T element;
    } both = {{low, high}};
    return both.element;
}
