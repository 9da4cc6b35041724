/* Scopes, for callers and for the library's own recipes. */
#include <stdlib.h>
#include <string.h>

#include "ops/recipe.h"
#include "runtime/allocator.h"

tft_status tft_scope_check(tft_scope *scope, tft_status status) {
    if (!scope) return FAIL(TFT_ERR_ARGUMENT, "scope_check: scope is null");
    if (scope->status != TFT_OK || status == TFT_OK) return scope->status;
    _Static_assert(sizeof scope->message == sizeof((failure){0}).message, "a message must fit");
    memcpy(scope->message, tft_last_error(), sizeof scope->message);
    return scope->status = status;
}

/* A full scope moves its handles to the heap. */
static tft_status make_room(tft_scope *scope) {
    tft_scope *earlier;
    if (scope->count < COUNT_OF(scope->held)) return TFT_OK;
    TRY(record_allocate((void **)&earlier, sizeof *earlier));
    *earlier = *scope;
    scope->earlier = earlier;
    scope->count = 0;
    return TFT_OK;
}

tft_array tft_scope_keep(tft_scope *scope, tft_array a) {
    if (a && scope && scope->status == TFT_OK && tft_scope_check(scope, make_room(scope)) == TFT_OK)
        return scope->held[scope->count++] = a;
    tft_release(a);
    return NULL;
}

tft_array tft_scope_take(tft_scope *scope, tft_status status) {
    tft_scope_check(scope, status);
    return scope && status == TFT_OK ? tft_scope_keep(scope, scope->next) : NULL;
}

tft_status recipe_end_all(recipe *r, int count, tft_array *const *outputs,
                          const tft_array *results) {
    tft_status status = r->status;
    for (tft_scope *part = r, *earlier; part; part = earlier) {
        while (part->count > 0) {
            tft_array held = part->held[--part->count];
            int i = 0;
            while (i < count && !(outputs[i] && results[i] == held)) i++;
            if (status == TFT_OK && i < count)
                *outputs[i] = held;
            else
                tft_release(held);
        }
        earlier = part->earlier;
        if (part != r) free(part);
    }
    if (status != TFT_OK) record_failure(status, "%s", r->message);
    r->status = TFT_OK;
    r->earlier = NULL;
    return status;
}

tft_status recipe_end(tft_array *out, recipe *r, tft_array result) {
    return recipe_end_all(r, 1, &out, &result);
}

tft_status tft_scope_end(tft_scope *scope) {
    if (!scope) return FAIL(TFT_ERR_ARGUMENT, "scope_end: scope is null");
    return recipe_end_all(scope, 0, NULL, NULL);
}

/* Another handle, since the result need not be the scope's own. */
tft_status tft_scope_return(tft_array *out, tft_scope *scope, tft_array result) {
    if (scope) TFT_DO(scope, tft_retain(out, result));
    return tft_scope_end(scope);
}
