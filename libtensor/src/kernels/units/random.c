/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). A counter is (block number, draw), so any
 * part of any draw can be made on its own, by any thread. */
#include "kernels/kernels.h"
#include "kernels/simd/intrinsics.h"

enum { COUNTERS = 16, WORD_LANES = VECTOR_BYTES / 4, ROUNDS = 10 };

/* Each word sits in the low half of a 64-bit lane, where the multiplier reads it; what gathers in
 * the high half does no harm. */
typedef struct {
    vu64 words[4];
} counters;

ALWAYS_INLINE counters philox_round(counters c, vu64 key_low, vu64 key_high) {
    vu64 first = multiply_low(c.words[0], (vu64){0} + 0xD2511F53);
    vu64 second = multiply_low(c.words[2], (vu64){0} + 0xCD9E8D57);
    return (counters){{(second >> 32) ^ (c.words[1] ^ key_low), second,
                       (first >> 32) ^ (c.words[3] ^ key_high), first}};
}

static void random_bits(void *out, random_stream stream, uint64_t first_group, size_t count) {
    vu64 zero = {0}, even_lanes, keys[ROUNDS][2];
    for (int lane = 0; lane < WORD_LANES / 2; lane++) even_lanes[lane] = 2 * (uint64_t)lane;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        keys[round][0] = zero + (stream.key + round * 0x9E3779B9);
        keys[round][1] = zero + ((stream.key >> 32) + round * 0xBB67AE85);
    }
    for (size_t done = 0; done < count * COUNTERS; done += WORD_LANES) {
        vu64 block = even_lanes + (first_group * COUNTERS + done);
        counters even = {{block, block >> 32, zero + stream.draw, zero + (stream.draw >> 32)}};
        counters odd = even;
        odd.words[0] += 1;
        UNROLLED for (int round = 0; round < ROUNDS; round++) {
            even = philox_round(even, keys[round][0], keys[round][1]);
            odd = philox_round(odd, keys[round][0], keys[round][1]);
        }
        uint32_t *to = (uint32_t *)out + done / COUNTERS * 4 * COUNTERS + done % COUNTERS;
        UNROLLED for (int word = 0; word < 4; word++)
            store_bytes(to + word * COUNTERS,
                        (vbytes)((even.words[word] & UINT32_MAX) | odd.words[word] << 32));
    }
}

INSTALLER(random) { table->random_bits = random_bits; }
