#include "runtime/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/status.h"

_Static_assert(MAX_PATH_BYTES >= PATH_MAX, "realpath() writes up to that");

static tft_status system_failure(int error, const char *action, const char *path) {
    tft_status status = error == ENOMEM ? TFT_ERR_MEMORY : TFT_ERR_FILE;
    record_failure(status, "cannot %s %.250s: %s", action, path, strerror(error));
    errno = error;
    return status;
}

/* A pipe or a device can neither be mapped nor safely replaced. */
static int error_unless_regular(const struct stat *facts) {
    return S_ISREG(facts->st_mode) ? 0 : S_ISDIR(facts->st_mode) ? EISDIR : EINVAL;
}

/* ---- Mapping ---- */

/* Nothing is reserved, so that a file may be larger than memory. */
int descriptor_map(mapped_file *out, int descriptor, size_t bytes) {
    int protection = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_NORESERVE;
    char *data = bytes > 0 ? mmap(NULL, bytes, protection, flags, descriptor, 0) : NULL;
    if (data == MAP_FAILED) return errno;
    *out = (mapped_file){data, bytes};
    return 0;
}

tft_status file_map(mapped_file *out, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would block */
    if (descriptor < 0) return system_failure(errno, "open", path);
    struct stat facts;
    int error = fstat(descriptor, &facts) == 0 ? error_unless_regular(&facts) : errno;
    if (!error) error = descriptor_map(out, descriptor, (size_t)facts.st_size);
    close(descriptor);
    return error ? system_failure(error, "map", path) : TFT_OK;
}

void file_unmap(mapped_file mapped) {
    int error = errno;
    if (mapped.data) munmap(mapped.data, mapped.bytes);
    errno = error;
}

/* ---- Replacing ---- */

/* In the target's folder, since a rename cannot cross file systems. Returns errno, or 0. */
static int create_temporary(replacement *r, mode_t mode) {
    static atomic_uint created; /* relaxed: it only deals out numbers */
    const char *slash = strrchr(r->target, '/');
    int folder = slash ? (int)(slash + 1 - r->target) : 0;
    do {
        unsigned number = atomic_fetch_add_explicit(&created, 1, memory_order_relaxed);
        if (snprintf(r->temporary, sizeof r->temporary, "%.*s.%ld-%u.tmp", folder, r->target,
                     (long)getpid(), number) >= MAX_PATH_BYTES)
            return ENAMETOOLONG;
        r->descriptor = open(r->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (r->descriptor < 0 && errno == EEXIST);
    return r->descriptor < 0 ? errno : 0;
}

/* A link is followed, and a file that exists passes on its permissions. */
tft_status replacement_begin(replacement *r, const char *path) {
    struct stat facts;
    if (strlen(path) >= MAX_PATH_BYTES) return system_failure(ENAMETOOLONG, "write", path);
    bool exists = realpath(path, r->target) && stat(r->target, &facts) == 0;
    if (!exists) strcpy(r->target, path);
    int error = exists ? error_unless_regular(&facts) : 0;
    if (!error) error = create_temporary(r, exists ? 0600 : 0666);
    if (error) return system_failure(error, "write", path);
    if (exists) (void)fchmod(r->descriptor, facts.st_mode & 0777); /* some file systems have none */
    return TFT_OK;
}

tft_status replacement_write(replacement *r, const void *data, size_t bytes) {
    for (const char *from = data; bytes > 0;) {
        ssize_t written = write(r->descriptor, from, bytes);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return system_failure(errno, "write", r->target);
        from += written;
        bytes -= (size_t)written;
    }
    return TFT_OK;
}

tft_status replacement_end(replacement *r, tft_status status) {
    if (status == TFT_OK && (fsync(r->descriptor) != 0 || rename(r->temporary, r->target) != 0))
        status = system_failure(errno, "write", r->target);
    int error = errno;
    close(r->descriptor);
    if (status != TFT_OK) unlink(r->temporary);
    errno = error;
    return status;
}
