#include "gpu/kernel_cache.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/allocator.h"
#include "runtime/status.h"

typedef struct {
    kernel_spec spec;
    device_kernel kernel;
    int64_t number, last_use;
} entry;

typedef struct kernel_cache {
    int64_t clock;
    uint32_t hashes[MOST_KERNELS]; /* apart from the entries, so that a search reads 2 KB */
    entry entries[MOST_KERNELS];
} kernel_cache;

static uint32_t hash_of(const kernel_spec *spec) {
    uint32_t hash = 0;
    for (size_t i = 0; i < spec_bytes(spec); i++) hash = 31 * hash + ((const uint8_t *)spec)[i];
    return hash;
}

static int make_room(device *d) {
    if (d->cached_kernels < MOST_KERNELS) return (int)d->cached_kernels++;
    entry *entries = d->kernels->entries;
    int oldest = 0;
    for (int i = 1; i < MOST_KERNELS; i++)
        if (entries[i].last_use < entries[oldest].last_use) oldest = i;
    d->driver->unload(d->context, entries[oldest].kernel);
    return oldest;
}

static tft_status compile(int *slot, device *d, const kernel_spec *spec) {
    char *source;
    device_kernel kernel;
    for (tft_dtype dtype = 0; (int)dtype < DTYPE_SLOTS; dtype++)
        if (spec_dtypes(spec) >> dtype & 1) TRY(dtype_check_on(dtype, d));
    TRY(spec_source(&source, spec));
    tft_status status = d->driver->compile(d->context, &kernel, source);
    free(source);
    TRY(status);
    *slot = make_room(d);
    entry *added = &d->kernels->entries[*slot];
    memcpy(&added->spec, spec, spec_bytes(spec));
    added->kernel = kernel;
    added->number = d->compilations++;
    return TFT_OK;
}

tft_status kernel_for(device_kernel *out, device *d, const kernel_spec *spec) {
    if (!d->kernels) {
        TRY(record_allocate((void **)&d->kernels, sizeof(kernel_cache)));
        d->kernels->clock = 0;
    }
    kernel_cache *cache = d->kernels;
    uint32_t hash = hash_of(spec);
    int slot = 0, count = (int)d->cached_kernels;
    while (slot < count && (cache->hashes[slot] != hash ||
                            memcmp(&cache->entries[slot].spec, spec, spec_bytes(spec)) != 0))
        slot++;
    if (slot == count) TRY(compile(&slot, d, spec));
    cache->hashes[slot] = hash;
    cache->entries[slot].last_use = cache->clock++;
    *out = cache->entries[slot].kernel;
    return TFT_OK;
}

const kernel_spec *compiled_spec(const device *d, int64_t number) {
    for (int slot = 0; slot < d->cached_kernels; slot++)
        if (d->kernels->entries[slot].number == number) return &d->kernels->entries[slot].spec;
    return NULL;
}
