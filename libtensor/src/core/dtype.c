#include "core/dtype.h"

#include "core/default_dtype.h"
#include "runtime/status.h"

const dtype_info dtypes[DTYPE_SLOTS] = {
    [TFT_BOOL] = {"bool", 1, KIND_BOOL, false},
    [TFT_U8] = {"uint8", 1, KIND_INTEGER, true},
    [TFT_U16] = {"uint16", 2, KIND_INTEGER, true},
    [TFT_U32] = {"uint32", 4, KIND_INTEGER, true},
    [TFT_U64] = {"uint64", 8, KIND_INTEGER, true},
    [TFT_I8] = {"int8", 1, KIND_INTEGER, false},
    [TFT_I16] = {"int16", 2, KIND_INTEGER, false},
    [TFT_I32] = {"int32", 4, KIND_INTEGER, false},
    [TFT_I64] = {"int64", 8, KIND_INTEGER, false},
    [TFT_F16] = {"float16", 2, KIND_FLOAT, false},
    [TFT_BF16] = {"bfloat16", 2, KIND_FLOAT, false},
    [TFT_F32] = {"float32", 4, KIND_FLOAT, false},
    [TFT_F64] = {"float64", 8, KIND_FLOAT, false},
    [TFT_C64] = {"complex64", 8, KIND_COMPLEX, false},
    [TFT_C128] = {"complex128", 16, KIND_COMPLEX, false},
};

static _Atomic tft_dtype default_float = TFT_F32;

tft_dtype dtype_fractional(tft_dtype dtype) {
    return kind_of(dtype) < KIND_FLOAT ? default_float : dtype;
}

tft_status tft_set_default_dtype(tft_dtype dtype) {
    TRY(named("set_default_dtype", dtype_check(dtype)));
    if (dtype != TFT_F32 && dtype != TFT_F64)
        return FAIL(TFT_ERR_TYPE, "set_default_dtype: it must be float32 or float64, not %s",
                    dtype_name(dtype));
    default_float = dtype;
    return TFT_OK;
}

tft_dtype tft_get_default_dtype(void) { return default_float; }

tft_dtype dtype_widest(tft_dtype dtype) {
    if (kind_of(dtype) == KIND_COMPLEX) return TFT_C128;
    if (kind_of(dtype) == KIND_FLOAT) return TFT_F64;
    return dtypes[dtype].is_unsigned ? TFT_U64 : TFT_I64;
}

tft_status dtype_check(tft_dtype dtype) {
    if ((unsigned)dtype < DTYPE_SLOTS && dtypes[dtype].name) return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "%d is not a dtype", (int)dtype);
}

tft_dtype dtype_widest_on(tft_dtype dtype, const device *d) {
    return d && !d->facts.has_float64 ? dtype_working(dtype) : dtype_widest(dtype);
}

tft_status dtype_check_on(tft_dtype dtype, const device *d) {
    if (!d || d->facts.has_float64 || dtype_part(dtype) != TFT_F64) return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "%s (%s) has no %s", d->name, d->facts.model, dtype_name(dtype));
}

bool dtypes_clash(tft_dtype a, tft_dtype b) {
    return kind_of(a) == KIND_INTEGER && kind_of(b) == KIND_INTEGER &&
           dtypes[a].is_unsigned != dtypes[b].is_unsigned && (a == TFT_U64 || b == TFT_U64);
}

static tft_dtype promote_same_kind(tft_dtype a, tft_dtype b) {
    if (a != b && is_half(a) && is_half(b)) return TFT_F32;
    if (dtypes[a].is_unsigned == dtypes[b].is_unsigned)
        return dtype_width(a) > dtype_width(b) ? a : b;
    tft_dtype with_sign = dtypes[a].is_unsigned ? b : a, without = dtypes[a].is_unsigned ? a : b;
    if (dtype_width(with_sign) > dtype_width(without)) return with_sign;
    return without == TFT_U8 ? TFT_I16 : without == TFT_U16 ? TFT_I32 : TFT_I64;
}

tft_status dtype_promote(tft_dtype *out, tft_dtype a, tft_dtype b) {
    if (dtypes_clash(a, b))
        return FAIL(TFT_ERR_TYPE, "no dtype holds both %s and %s; cast one of them", dtype_name(a),
                    dtype_name(b));
    tft_dtype high = kind_of(a) > kind_of(b) ? a : b, low = kind_of(a) > kind_of(b) ? b : a;
    if (kind_of(a) == kind_of(b))
        *out = promote_same_kind(a, b);
    else
        *out = high == TFT_C64 && low == TFT_F64 ? TFT_C128 : high;
    return TFT_OK;
}

tft_dtype dtype_beside_scalar(tft_dtype dtype, dtype_kind scalar_kind) {
    if (scalar_kind <= kind_of(dtype)) return dtype;
    if (scalar_kind == KIND_INTEGER) return TFT_I64;
    tft_dtype real = dtype_fractional(dtype);
    return scalar_kind == KIND_FLOAT ? real : real == TFT_F64 ? TFT_C128 : TFT_C64;
}

tft_status dtype_check_cast(tft_dtype from, tft_dtype to) {
    if (kind_of(from) != KIND_COMPLEX || kind_of(to) == KIND_COMPLEX || to == TFT_BOOL)
        return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "casting %s to %s would drop the imaginary part; take real or abs",
                dtype_name(from), dtype_name(to));
}

tft_status dtype_check_store(tft_dtype result, tft_dtype target) {
    if (kind_of(result) <= kind_of(target)) return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "a result of dtype %s cannot be written into a target of dtype %s",
                dtype_name(result), dtype_name(target));
}
