/* Moves elements between OTHER and the offsets in SELECTED that the program computes. VARIANT is an
 * indexing_op. A scatter passes over the offsets that deduplicate.cl has struck out. */

KERNEL void run(ARGUMENTS) {
    READ_ARGUMENTS;
    index number = (index)GROUP * GROUP_SIZE + THREAD;
    if (number >= given.size) return;
    place at = place_of(c, number);
    i64 offset = compute(c, load(c, at));
    GLOBAL T *other = ARRAY(T, OTHER) + offset_of(c, at, OTHER);
#if VARIANT == 0
    *other = ARRAY(T, SELECTED)[offset];
#elif VARIANT == 1
    if (offset < (i64)1 << 60) ARRAY(T, SELECTED)[offset] = *other;
#elif BITS == 32
    ATOMIC_ADD(u32, atomic_cmpxchg, ARRAY(T, SELECTED) + offset, *other, OF(add));
#elif defined(HAS_ATOMICS_64)
    ATOMIC_ADD(u64, atom_cmpxchg, ARRAY(T, SELECTED) + offset, *other, OF(add));
#else
#error the device cannot add at indices in a 64-bit dtype: it lacks cl_khr_int64_base_atomics
#endif
}
