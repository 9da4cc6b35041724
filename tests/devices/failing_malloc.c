/* Preloaded, it refuses libtensor's own requests for host memory once a count has run out. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { UNLIMITED = 1 << 30 };

int allocations_left = UNLIMITED; /* a test lowers it */

void *__libc_malloc(size_t bytes);

static bool refuses(void *caller) {
    Dl_info found;
    return allocations_left != UNLIMITED && dladdr(caller, &found) &&
           strstr(found.dli_fname, "libtensor.so") && allocations_left-- <= 0;
}

void *malloc(size_t bytes) {
    return refuses(__builtin_return_address(0)) ? NULL : __libc_malloc(bytes);
}

FILE *open_memstream(char **text, size_t *bytes) {
    FILE *(*real)(char **, size_t *) = dlsym(RTLD_NEXT, "open_memstream");
    return refuses(__builtin_return_address(0)) ? NULL : real(text, bytes);
}
