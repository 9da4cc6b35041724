#include "device/dynamic_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "runtime/status.h"

static char extra_folders[4 * PATH_MAX];

void set_library_folders(const char *folders) {
    snprintf(extra_folders, sizeof extra_folders, "%s", folders);
}

static void *open_in(const char *folder, size_t length, const char *file) {
    char path[PATH_MAX];
    bool fits = snprintf(path, sizeof path, "%.*s/%s", (int)length, folder, file) < PATH_MAX;
    return fits ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
}

static void *open_in_extra_folders(const char *file) {
    void *loaded = NULL;
    for (const char *folder = extra_folders; *folder && !loaded;) {
        size_t length = strcspn(folder, ":");
        loaded = open_in(folder, length, file);
        folder += length + (folder[length] == ':');
    }
    return loaded;
}

static tft_status open_library(void **out, const vendor_library *library) {
    char tried[128] = "", reason[200] = "";
    for (const char *const *file = library->files; *file; file++) {
        if ((*out = dlopen(*file, RTLD_NOW | RTLD_LOCAL))) return TFT_OK;
        if (!*reason) snprintf(reason, sizeof reason, "%s", dlerror());
        if ((*out = open_in_extra_folders(*file))) return TFT_OK;
        size_t used = strlen(tried);
        snprintf(tried + used, sizeof tried - used, "%s%s", used ? ", " : "", *file);
    }
    return FAIL(TFT_ERR_DEVICE, "%s is missing: looked for %s (%s)", library->purpose, tried,
                reason);
}

tft_status load_functions(void *pointers, const vendor_library *library) {
    void *loaded;
    TRY(open_library(&loaded, library));
    for (int i = 0; i < library->function_count; i++)
        if (!dlsym(loaded, library->functions[i]))
            return FAIL(TFT_ERR_DEVICE, "%s is too old: it has no %s", library->purpose,
                        library->functions[i]);
    for (int i = 0; i < library->function_count; i++)
        ((void **)pointers)[i] = dlsym(loaded, library->functions[i]);
    return TFT_OK;
}

void load_beside(const void *pointers, const char *file) {
    Dl_info found;
    const char *slash =
        dladdr(*(void *const *)pointers, &found) ? strrchr(found.dli_fname, '/') : NULL;
    if (slash) open_in(found.dli_fname, (size_t)(slash - found.dli_fname), file);
}
