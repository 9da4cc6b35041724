#include "gpu/kernel_cache.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/allocator.h"
#include "runtime/status.h"

typedef struct {
    recipe recipe;
    device_kernel kernel;
    int64_t number, last_use;
} entry;

typedef struct kernel_cache {
    int64_t clock;
    uint32_t hashes[MOST_KERNELS]; /* apart from the entries, so that a search reads 2 KB */
    entry entries[MOST_KERNELS];
} kernel_cache;

static uint32_t hash_of(const recipe *r) {
    uint32_t hash = 0;
    for (size_t i = 0; i < recipe_bytes(r); i++) hash = 31 * hash + ((const uint8_t *)r)[i];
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

static tft_status compile(int *slot, device *d, const recipe *r) {
    char *source;
    device_kernel kernel;
    for (tft_dtype dtype = 0; (int)dtype < DTYPE_SLOTS; dtype++)
        if (recipe_dtypes(r) >> dtype & 1) TRY(dtype_check_on(dtype, d));
    TRY(recipe_source(&source, r));
    tft_status status = d->driver->compile(d->context, &kernel, source);
    free(source);
    TRY(status);
    *slot = make_room(d);
    entry *added = &d->kernels->entries[*slot];
    memcpy(&added->recipe, r, recipe_bytes(r));
    added->kernel = kernel;
    added->number = d->compilations++;
    return TFT_OK;
}

tft_status kernel_for(device_kernel *out, device *d, const recipe *r) {
    if (!d->kernels) {
        TRY(record_allocate((void **)&d->kernels, sizeof(kernel_cache)));
        d->kernels->clock = 0;
    }
    kernel_cache *cache = d->kernels;
    uint32_t hash = hash_of(r);
    int slot = 0, count = (int)d->cached_kernels;
    while (slot < count && (cache->hashes[slot] != hash ||
                            memcmp(&cache->entries[slot].recipe, r, recipe_bytes(r)) != 0))
        slot++;
    if (slot == count) TRY(compile(&slot, d, r));
    cache->hashes[slot] = hash;
    cache->entries[slot].last_use = cache->clock++;
    *out = cache->entries[slot].kernel;
    return TFT_OK;
}

const recipe *compiled_recipe(const device *d, int64_t number) {
    for (int slot = 0; slot < d->cached_kernels; slot++)
        if (d->kernels->entries[slot].number == number) return &d->kernels->entries[slot].recipe;
    return NULL;
}
