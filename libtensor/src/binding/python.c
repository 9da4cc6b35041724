#include "binding/python.h"

#include "runtime/base.h"

python_functions python;

PRIVATE(void tft_private_set_python(const python_functions *functions)) { python = *functions; }

void drop_object(void *object) {
    if (!python.is_running()) return;
    int state = python.lock();
    python.drop_reference(object);
    python.unlock(state);
}

/* With the GIL. It ignores any further arguments. A failure leaves Python's exception set. */
PRIVATE(void tft_private_call_method(void *name, void *object)) {
    python.drop_reference(python.call_method(object, name, NULL));
}
