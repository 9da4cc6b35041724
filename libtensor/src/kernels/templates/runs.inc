/* Finds and merges keys that are already in order. Part of quicksort.inc. */

/* How many of more than RUN_STEP keys are in order at one end, in whole steps unless all are. */
ALWAYS_INLINE size_t OWN(run_length)(const KEY *keys, size_t count, bool falling, bool at_end) {
    size_t last = count - 1 - RUN_STEP;
    for (size_t done = 0; done + 1 < count; done += RUN_STEP) {
        size_t offset = done < last ? done : last;
        const KEY *at = keys + (at_end ? last - offset : offset);
        KEYS wrong = {0};
        UNROLLED for (int j = 0; j < RUN_STEP; j += LANES) wrong |=
            (KEYS)load_bytes(at + j + falling) > (KEYS)load_bytes(at + j + !falling);
        if (any_byte((vbytes)wrong)) return done;
    }
    return count;
}

static void OWN(measure_ends)(size_t runs[2], const void *keys, size_t count) {
    runs[0] = OWN(run_length)(keys, count, false, false);
    runs[1] = OWN(run_length)(keys, count, false, true);
}

static void OWN(reverse)(KEY *keys, size_t count) {
    INDEPENDENT for (size_t i = 0; i < count / 2; i++) {
        KEY first = keys[i];
        keys[i] = keys[count - 1 - i];
        keys[count - 1 - i] = first;
    }
}

ALWAYS_INLINE void OWN(move_step)(KEY *to, const KEY *from) {
    UNROLLED for (int j = 0; j < RUN_STEP; j += LANES) store_bytes(to + j, load_bytes(from + j));
}

/* A whole step of one side is moved at once if it comes before all of the other. */
static void OWN(merge)(void *keys, size_t count, const void *first, size_t first_count) {
    KEY *out = keys;
    const KEY *a = first, *a_end = a + first_count, *b = out + first_count, *b_end = out + count;
    while (a < a_end && b < b_end) {
        ptrdiff_t a_left = a_end - a, b_left = b_end - b;
        if (a_left >= RUN_STEP && a[RUN_STEP - 1] <= *b) {
            OWN(move_step)(out, a);
            a += RUN_STEP, out += RUN_STEP;
        } else if (b_left >= RUN_STEP && b[RUN_STEP - 1] <= *a) {
            OWN(move_step)(out, b);
            b += RUN_STEP, out += RUN_STEP;
        } else {
            for (int64_t left = min64(min64(a_left, b_left), RUN_STEP); left > 0; left--) {
                bool from_b = *b < *a;
                *out++ = from_b ? *b : *a;
                a += !from_b, b += from_b;
            }
        }
    }
    memcpy(out, a, (size_t)(a_end - a) * sizeof(KEY));
}

static void OWN(insert)(void *keys, size_t count, const void *last, size_t last_count) {
    KEY *all = keys;
    for (size_t end = count - last_count, i = last_count; i-- > 0;) {
        KEY key = ((const KEY *)last)[i];
        size_t place = 0;
        for (size_t high = end; place < high;) {
            size_t middle = place + (high - place) / 2;
            if (all[middle] <= key)
                place = middle + 1;
            else
                high = middle;
        }
        memmove(all + place + i + 1, all + place, (end - place) * sizeof(KEY));
        all[place + i] = key;
        end = place;
    }
}
