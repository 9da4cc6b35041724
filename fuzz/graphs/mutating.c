/* A file is made of words, so most mutations change those. */
#include "graphs.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

uint64_t other_number(uint64_t number) {
    switch (below(8)) {
    case 0: return number + 1;
    case 1: return number - 1;
    case 2: return number * (uint64_t)(2 + below(15));
    case 3: return -number;
    case 4: return ((uint64_t)1 << below(64)) - (uint64_t)below(2);
    case 5: return (uint64_t)below(140);
    default: return (uint64_t)below(9);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    uint64_t *words = (uint64_t *)bytes;
    random_state = seed;
    if (size < DATA_ALIGNMENT || below(8) == 0) return LLVMFuzzerMutate(bytes, size, capacity);
    uint64_t count = size / WORD, described = words[DATA_START_WORD] / WORD;
    if (described > 0 && described < count && below(6) > 0) count = described;
    uint64_t *chosen = &words[below((int64_t)count)], old = *chosen, new = other_number(old);
    switch (below(5)) {
    case 0: *chosen = words[below((int64_t)count)]; break;
    case 1: ((uint8_t *)chosen)[below(WORD)] = (uint8_t)below(128); break; /* of an instruction */
    case 2:
        for (uint64_t i = HEADER_WORDS; i < count; i++)
            if (words[i] == old) words[i] = new;
        break;
    default: *chosen = new;
    }
    return size;
}
