/* DLPack tensors in Python's capsules. A capsule's destructor must be C, since one written in
 * Python would lose an exception in flight, and could not run at exit. All here needs the GIL. */
#include <stddef.h>

#include "formats/dlpack.h"
#include "runtime/status.h"

typedef struct {
    void *(*create)(void *pointer, const char *name, void (*destructor)(void *capsule));
    int (*has_name)(void *capsule, const char *name);
    void *(*open)(void *capsule, const char *name);
    int (*rename)(void *capsule, const char *name);
} capsule_functions;

static capsule_functions host;

/* A receiver takes a tensor over by renaming its capsule. */
static const char VERSIONED[] = "dltensor_versioned", USED_VERSIONED[] = "used_dltensor_versioned";
static const char LEGACY[] = "dltensor", USED_LEGACY[] = "used_dltensor";

PRIVATE(void tft_private_set_capsule_functions(const capsule_functions *functions)) {
    host = *functions;
}

static void delete_tensor(void *tensor, bool is_versioned) {
    if (is_versioned)
        ((DLManagedTensorVersioned *)tensor)->deleter(tensor);
    else
        ((DLManagedTensor *)tensor)->deleter(tensor);
}

static void destroy_capsule(void *capsule) {
    if (host.has_name(capsule, VERSIONED)) delete_tensor(host.open(capsule, VERSIONED), true);
    if (host.has_name(capsule, LEGACY)) delete_tensor(host.open(capsule, LEGACY), false);
}

/* Takes over one of our own exports. NULL leaves the host's exception set. */
PRIVATE(void *tft_private_to_capsule(void *tensor, int is_versioned, int is_copy)) {
    if (is_versioned && is_copy) ((DLManagedTensorVersioned *)tensor)->flags |= DL_IS_COPIED;
    void *capsule = host.create(tensor, is_versioned ? VERSIONED : LEGACY, destroy_capsule);
    if (!capsule) delete_tensor(tensor, is_versioned);
    return capsule;
}

/* After a failure the capsule still owns its tensor. */
PRIVATE(tft_status tft_private_from_capsule(tft_array *out, void *capsule)) {
    if (host.has_name(capsule, VERSIONED)) {
        TRY(tft_from_dlpack(out, host.open(capsule, VERSIONED)));
        host.rename(capsule, USED_VERSIONED);
    } else if (host.has_name(capsule, LEGACY)) {
        TRY(tft_from_dlpack_legacy(out, host.open(capsule, LEGACY)));
        host.rename(capsule, USED_LEGACY);
    } else if (host.has_name(capsule, USED_VERSIONED) || host.has_name(capsule, USED_LEGACY)) {
        return FAIL(TFT_ERR_ARGUMENT, "from_dlpack: the capsule has been used already");
    } else {
        return FAIL(TFT_ERR_TYPE, "from_dlpack: needs an object with __dlpack__, or its capsule");
    }
    return TFT_OK;
}
