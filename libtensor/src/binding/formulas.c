/* Runs the formulas of _native/formulas.py: element-wise updates of several arrays in one pass. */
#include "fusion/acquire.h"
#include "fusion/expression.h"
#include "program/lowering.h"
#include "runtime/status.h"

/* Terms are numbered through the arrays, the numbers and the steps. The steps follow this, and
 * then the stores. */
typedef struct {
    uint8_t arrays, numbers, steps, stores;
} formula;

typedef struct {
    uint8_t op, a, b;
} formula_step;

typedef struct {
    uint8_t array, term;
} formula_store;

enum { MOST_FORMULA_ARRAYS = MAX_ARRAYS / 2 };

static tft_status check_room(const program *p, int instructions) {
    if (p->length + instructions <= MAX_INSTRUCTIONS) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "the formula is too long");
}

static tft_status check_arrays(const tft_array *arrays, int count) {
    if (count > MOST_FORMULA_ARRAYS) return FAIL(TFT_ERR_ARGUMENT, "there are too many arrays");
    for (int i = 0; i < count; i++) {
        TRY(view_check_on(arrays[i], view_device(arrays[0])));
        if (!shape_equal(&arrays[i]->shape, &arrays[0]->shape))
            return FAIL(TFT_ERR_SHAPE, "shapes %s and %s differ", SHAPE_TEXT(&arrays[0]->shape),
                        SHAPE_TEXT(&arrays[i]->shape));
        if (kind_of(arrays[i]->dtype) != KIND_FLOAT)
            return FAIL(TFT_ERR_TYPE, "is not defined for %s", dtype_name(arrays[i]->dtype));
    }
    return TFT_OK;
}

static tft_status add_terms(int *terms, program *p, const formula *f, const tft_array *arrays,
                            const double *numbers, int first_slot) {
    tft_dtype dtype = dtype_working(arrays[0]->dtype);
    int count = 0;
    TRY(check_room(p, 2 * f->arrays + f->numbers));
    for (int i = 0; i < f->arrays; i++) {
        TRY(acquire(arrays[i], READ));
        terms[count++] = program_cast(p, program_load(p, arrays[i]), dtype);
    }
    for (int i = 0; i < f->numbers; i++) {
        cell constant;
        tft_scalar number = tft_float(numbers[i]);
        TRY(scalar_to_cell(&constant, &number, dtype));
        terms[count++] = first_slot < 0 ? program_constant(p, &constant, dtype)
                                        : program_variable(p, &constant, dtype, first_slot + i);
    }
    const formula_step *steps = (const formula_step *)(f + 1);
    for (const formula_step *s = steps; s < steps + f->steps; s++) {
        TRY(check_room(p, MAX_LOWERED));
        terms[count++] = program_apply(p, s->op, (int[]){terms[s->a], terms[s->b]});
    }
    return check_room(p, f->stores);
}

static tft_status run_formula(const formula *f, const tft_array *arrays, int first_slot) {
    const formula_store *stores = (const formula_store *)((const formula_step *)(f + 1) + f->steps);
    view targets[MOST_FORMULA_ARRAYS];
    int terms[3 * UINT8_MAX], outputs[MOST_FORMULA_ARRAYS];
    program p;
    TRY(check_arrays(arrays, f->arrays));
    for (int i = 0; i < f->stores; i++) {
        targets[i] = *arrays[stores[i].array];
        TRY(acquire(&targets[i], WRITE));
    }
    program_begin(&p, &arrays[0]->shape);
    TRY(add_terms(terms, &p, f, arrays, (const double *)(arrays + f->arrays), first_slot));
    for (int i = 0; i < f->stores; i++)
        outputs[i] = program_cast(&p, terms[stores[i].term], targets[i].dtype);
    program_finish_outputs(&p, outputs, f->stores);
    return store_outputs(targets, &p);
}

/* The arguments are the arrays' handles, and then the numbers as doubles. In a capture, those
 * are variables from the first slot on, unless that is -1. */
PRIVATE(tft_status tft_private_run_formula(const formula *f, const tft_array *arguments,
                                           int first_slot)) {
    return named("step", run_formula(f, arguments, first_slot));
}
