#include "binding/objects.h"

#include "runtime/base.h"

known_objects objects;
known_tensors tensors;

PRIVATE(void tft_private_know_objects(const known_objects *given)) { objects = *given; }
PRIVATE(void tft_private_know_tensors(const known_tensors *given)) { tensors = *given; }

tft_array plain_array(void *object) {
    if (!is_tensor(object)) return NULL;
    void *handle = *slot_at(object, tensors.handle_at);
    void *aliases = *slot_at(object, tensors.aliases_at);
    bool is_plain = handle && type_of(handle) == objects.handle_type && aliases &&
                    type_of(aliases) == type_of(tensors.alone) &&
                    *slot_at(object, tensors.node_at) == objects.none &&
                    *slot_at(aliases, tensors.aliases_node_at) == objects.none;
    return is_plain ? *array_in_handle(handle) : NULL;
}

bool plain_operand(tft_operand *out, void *object, const view *beside) {
    void *type = type_of(object);
    int overflow = 0;
    out->array = NULL;
    if (type == objects.float_type ||
        (type == objects.numpy_float64 && dtype_part(beside->dtype) == TFT_F64))
        out->scalar = tft_float(python.as_double(object));
    else if (type == objects.int_type)
        out->scalar = tft_int(python.as_integer(object, &overflow));
    else if (type == objects.bool_type)
        out->scalar = tft_bool(object == objects.true_value);
    else if (type == objects.complex_type)
        out->scalar = tft_complex(python.real_part(object), python.imaginary_part(object));
    else
        return (out->array = plain_array(object)) != NULL;
    return !overflow;
}

absence leave_unless(bool is_brief_work, void *tensor, void *other) {
    absence left = {0};
    if (is_brief_work) return left;
    left.handles[0] = with_reference(*slot_at(tensor, tensors.handle_at));
    if (is_tensor(other)) left.handles[1] = with_reference(*slot_at(other, tensors.handle_at));
    left.thread = python.pause();
    return left;
}

void come_back(absence left) {
    if (!left.thread) return;
    python.resume(left.thread);
    for (int i = 0; i < COUNT_OF(left.handles); i++) python.drop_reference(left.handles[i]);
}

static void *allocate_in_dialect(void *like) {
    if (type_of(like) == tensors.usual_type) return python.allocate(tensors.usual_type, 0);
    void *dialect = python.get_attribute(like, objects.dialect_name);
    void *tensor = dialect ? python.allocate(dialect, 0) : NULL;
    python.drop_reference(dialect);
    return tensor;
}

/* It takes the reference to the aliases over too, which are NULL after a failure. */
static void *new_tensor(tft_array array, void *like, void *aliases) {
    void *handle =
        aliases ? objects.new_handle(objects.handle_type, objects.no_arguments, NULL) : NULL;
    if (handle)
        *array_in_handle(handle) = array;
    else
        tft_release(array);
    void *tensor = handle ? allocate_in_dialect(like) : NULL;
    if (!tensor) {
        python.drop_reference(handle);
        python.drop_reference(aliases);
        return NULL;
    }
    *slot_at(tensor, tensors.handle_at) = handle;
    *slot_at(tensor, tensors.known_at) = with_reference(objects.none);
    *slot_at(tensor, tensors.node_at) = with_reference(objects.none);
    *slot_at(tensor, tensors.aliases_at) = aliases;
    return tensor;
}

void *new_result(tft_array array, void *like) {
    return new_tensor(array, like, with_reference(tensors.alone));
}

void *new_view(tft_array array, void *source) {
    void *aliases = *slot_at(source, tensors.aliases_at);
    return new_tensor(array, source,
                      aliases == tensors.alone ? python.call(tensors.aliases_of, source, NULL)
                                               : with_reference(aliases));
}
