/* Elements, seen as the signed type ITEM, to and from keys of the type NARROW or int64_t. */

#define OWN(name) JOIN(ITEM, name)
#define MAGNITUDE ((ITEM)(((uint64_t)1 << (8 * sizeof(ITEM) - 1)) - 1))

/* For a width that has no floats, the same place is taken by bool. */
ALWAYS_INLINE bool OWN(is_integer)(const key_code *code) {
    return sizeof(ITEM) == 1 ? !code->is_bool : !code->infinity;
}

ALWAYS_INLINE ITEM OWN(key_of)(ITEM bits, ITEM infinity, ITEM nan) {
    if (sizeof(ITEM) == 1) return bits != 0;
    ITEM magnitude = bits & MAGNITUDE, key = bits < 0 ? (ITEM)-magnitude : magnitude;
    return magnitude > infinity ? nan : key;
}

ALWAYS_INLINE ITEM OWN(bits_of)(ITEM key) { return key < 0 ? (ITEM)(-key | ~MAGNITUDE) : key; }

static bool OWN(encode)(void *narrow, const void *elements, size_t count, const key_code *code) {
    NARROW *keys = narrow;
    const ITEM *in = elements;
    ITEM flip = (ITEM)code->flip, infinity = (ITEM)code->infinity, nan = (ITEM)code->nan, lost = 0;
    if (OWN(is_integer)(code)) {
        INDEPENDENT for (size_t i = 0; i < count; i++) keys[i] = (ITEM)(in[i] ^ flip);
        return false;
    }
    INDEPENDENT for (size_t i = 0; i < count; i++) {
        ITEM bits = in[i], key = OWN(key_of)(bits, infinity, nan);
        lost |= OWN(bits_of)(key) ^ bits;
        keys[i] = (ITEM)(key ^ flip);
    }
    return sizeof(ITEM) > 1 && lost != 0;
}

static void OWN(decode)(void *elements, const void *narrow, size_t count, const key_code *code) {
    const NARROW *keys = narrow;
    ITEM *out = elements, flip = (ITEM)code->flip;
    if (sizeof(ITEM) == 1 || OWN(is_integer)(code)) {
        INDEPENDENT for (size_t i = 0; i < count; i++) out[i] = (ITEM)(keys[i] ^ flip);
    } else {
        INDEPENDENT for (size_t i = 0; i < count; i++) out[i] =
            OWN(bits_of)((ITEM)(keys[i] ^ flip));
    }
}

static void OWN(encode_wide)(int64_t *keys, const void *elements, size_t count,
                             const key_code *code) {
    const ITEM *in = elements;
    ITEM flip = (ITEM)code->flip, infinity = (ITEM)code->infinity, nan = (ITEM)code->nan;
    if (OWN(is_integer)(code)) {
        INDEPENDENT for (size_t i = 0; i < count; i++) keys[i] = (ITEM)(in[i] ^ flip);
    } else {
        INDEPENDENT for (size_t i = 0; i < count; i++) keys[i] =
            (ITEM)(OWN(key_of)(in[i], infinity, nan) ^ flip);
    }
}

static void OWN(collect)(void *out, size_t wanted, const void *elements, size_t count, int64_t low,
                         int64_t high) {
    const ITEM *in = elements, *end = in + count;
    for (size_t found = 0; found < wanted && in < end; in++) {
        ((ITEM *)out)[found] = *in;
        found += (uint64_t)((*in & MAGNITUDE) - low) <= (uint64_t)(high - low);
    }
}

static void OWN(gather)(void *out, const void *in, const int64_t *positions, size_t count) {
    for (size_t i = 0; i < count; i++) ((ITEM *)out)[i] = ((const ITEM *)in)[positions[i]];
}

static const key_kernels OWN(kernels) = {OWN(encode), OWN(decode), OWN(encode_wide), OWN(collect),
                                         OWN(gather)};

#undef OWN
#undef MAGNITUDE
#undef ITEM
#undef NARROW
