/* Tensors as Python objects, for the built-in functions. All of this needs the GIL. */
#pragma once

#include "binding/python.h"

/* What tftensor/_native/builtins.py hands over. It finds the offsets, which are in bytes, by
 * looking into sample objects, so nothing here depends on the version of Python. */
typedef struct {
    void *none, *true_value, *ellipsis, *no_arguments, *dialect_name;
    void *bool_type, *int_type, *float_type, *complex_type, *tuple_type, *slice_type;
    void *numpy_float64, *numpy_integer;
    void *handle_type, *(*new_handle)(void *type, void *arguments, void *options);
    intptr_t type_at, buffer_at; /* of any object, and of a Handle */
} known_objects;

typedef struct {
    void *base_type, *usual_type;
    void *alone, *aliases_of;
    intptr_t handle_at, known_at, node_at, aliases_at, aliases_node_at;
} known_tensors;

extern known_objects objects;
extern known_tensors tensors;

static inline void **slot_at(void *object, intptr_t offset) {
    return (void **)((char *)object + offset);
}

static inline void *type_of(void *object) { return *slot_at(object, objects.type_at); }

static inline void *with_reference(void *object) {
    python.add_reference(object);
    return object;
}

static inline tft_array *array_in_handle(void *handle) {
    return *slot_at(handle, objects.buffer_at);
}

static inline bool is_tensor(void *object) {
    void *type = type_of(object);
    return type == tensors.usual_type || python.is_subtype(type, tensors.base_type);
}

/* The array of a tensor that takes part in no gradient. NULL for any other object. */
tft_array plain_array(void *object);

/* The same as an operand, which may also be a number that has `beside`'s dtype or none. */
bool plain_operand(tft_operand *out, void *object, const view *beside);

/* A call during which other threads may run, and so may give its tensors other handles. */
typedef struct {
    void *thread, *handles[2];
} absence;

/* Gives up the GIL unless the work is brief. The second object may be anything. */
absence leave_unless(bool is_brief_work, void *tensor, void *other);
void come_back(absence left);

/* They take the array over, and give a tensor in the other's dialect, or NULL with an exception. */
void *new_result(tft_array array, void *like);
void *new_view(tft_array array, void *source);
