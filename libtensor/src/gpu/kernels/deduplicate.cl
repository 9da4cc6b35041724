/* Strikes out each offset that comes again later, so that a scatter keeps the last value. The first
 * launch enters positions, plus 1, in a hash table of zeros; the second looks them up. */

KERNEL void run(ARGUMENTS) {
    READ_ARGUMENTS;
    i64 position = (i64)GROUP * GROUP_SIZE + THREAD;
    if (position >= given.size) return;
    GLOBAL i64 *offsets = ARRAY(i64, OFFSETS);
    GLOBAL u32 *table = ARRAY(u32, TABLE);
    i64 offset = offsets[position];
    u32 own = (u32)position + 1, mask = (u32)(((u64)1 << given.table_bits) - 1);
    u32 slot = (u32)((u64)offset * 0x9E3779B97F4A7C15 >> (64 - given.table_bits));
    for (;; slot = (slot + 1) & mask) {
        u32 held = given.is_lookup ? table[slot] : SWAP_IF_EQUAL_32(table + slot, 0u, own);
        if (held == 0 || offsets[held - 1] == offset) break;
    }
    if (given.is_lookup)
        ARRAY(i64, KEPT)[position] = table[slot] == own ? offset : (i64)1 << 62;
    else
        ATOMIC_MAX_32(table + slot, own);
}
