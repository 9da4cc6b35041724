/* Mapped files. The span belongs to a Python object, whose finaliser is the second function, so an
 * interrupt can neither come between the mapping and its owner nor be lost in the release. */
#include <errno.h>
#include <sys/mman.h>

#include "runtime/status.h"

typedef struct {
    void *address;
    size_t size;
} span;

/* Returns errno, or 0. Nothing is reserved, so that a file may be larger than memory. */
PRIVATE(int tft_private_map_file(span *out, int descriptor, size_t size)) {
    void *address =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (address == MAP_FAILED) return errno;
    *out = (span){address, size};
    return 0;
}

PRIVATE(void tft_private_unmap_file(span *mapped)) {
    if (mapped->address) munmap(mapped->address, mapped->size);
    mapped->address = NULL;
}
