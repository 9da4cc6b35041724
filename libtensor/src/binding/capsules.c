/* DLPack tensors in Python's capsules. A capsule's destructor must be C, since one written in
 * Python would lose an exception in flight, and could not run at exit. */
#include <stddef.h>

#include "binding/python.h"
#include "formats/dlpack.h"
#include "runtime/status.h"

/* A receiver takes a tensor over by renaming its capsule. */
static const char VERSIONED[] = "dltensor_versioned", USED_VERSIONED[] = "used_dltensor_versioned";
static const char LEGACY[] = "dltensor", USED_LEGACY[] = "used_dltensor";

static void delete_tensor(void *tensor, bool is_versioned) {
    if (is_versioned)
        ((DLManagedTensorVersioned *)tensor)->deleter(tensor);
    else
        ((DLManagedTensor *)tensor)->deleter(tensor);
}

static void destroy_capsule(void *capsule) {
    if (python.is_capsule(capsule, VERSIONED))
        delete_tensor(python.open_capsule(capsule, VERSIONED), true);
    if (python.is_capsule(capsule, LEGACY))
        delete_tensor(python.open_capsule(capsule, LEGACY), false);
}

/* Called without the GIL, since exporting may compute or wait. After a failure it gives `failed`.
 */
PRIVATE(void *tft_private_to_capsule(tft_array a, int is_versioned, int is_copy, void *failed)) {
    void *tensor = NULL, *capsule = NULL;
    tft_status status = is_versioned ? tft_to_dlpack((DLManagedTensorVersioned **)&tensor, a)
                                     : tft_to_dlpack_legacy((DLManagedTensor **)&tensor, a);
    if (tensor && is_versioned && is_copy)
        ((DLManagedTensorVersioned *)tensor)->flags |= DL_IS_COPIED;
    int state = python.lock();
    if (status == TFT_OK)
        capsule = python.new_capsule(tensor, is_versioned ? VERSIONED : LEGACY, destroy_capsule);
    if (!capsule) {
        python.clear_error();
        python.add_reference(failed);
    }
    python.unlock(state);
    if (tensor && !capsule) {
        delete_tensor(tensor, is_versioned);
        record_failure(TFT_ERR_MEMORY, "__dlpack__: cannot allocate a capsule");
    }
    return capsule ? capsule : failed;
}

/* With the GIL. After a failure the capsule still owns its tensor. */
PRIVATE(tft_status tft_private_from_capsule(tft_array *out, void *capsule)) {
    if (python.is_capsule(capsule, VERSIONED)) {
        TRY(tft_from_dlpack(out, python.open_capsule(capsule, VERSIONED)));
        python.rename_capsule(capsule, USED_VERSIONED);
    } else if (python.is_capsule(capsule, LEGACY)) {
        TRY(tft_from_dlpack_legacy(out, python.open_capsule(capsule, LEGACY)));
        python.rename_capsule(capsule, USED_LEGACY);
    } else if (python.is_capsule(capsule, USED_VERSIONED) ||
               python.is_capsule(capsule, USED_LEGACY)) {
        return FAIL(TFT_ERR_ARGUMENT, "from_dlpack: the capsule has been used already");
    } else {
        return FAIL(TFT_ERR_TYPE, "from_dlpack: needs an object with __dlpack__, or its capsule");
    }
    return TFT_OK;
}
