#include "ops/via_host.h"

#include "ops/copy.h"
#include "runtime/status.h"

tft_status visit_begin(host_visit *visit, int count, tft_array *operands) {
    visit->home = NULL;
    visit->count = 0;
    for (int i = 0; i < count && !visit->home; i++)
        if (operands[i]) visit->home = view_device(operands[i]);
    for (int i = 0; i < count && visit->home; i++) {
        if (!operands[i]) continue;
        TRY(view_check_beside(operands[i], visit->home));
        TRY(view_on(&visit->copies[visit->count], operands[i], NULL));
        operands[i] = &visit->copies[visit->count++];
    }
    return TFT_OK;
}

tft_status visit_end(host_visit *visit, tft_status status, int count, tft_array *results,
                     tft_array *const *outs) {
    while (visit->count > 0) storage_release(visit->copies[--visit->count].storage);
    for (int i = 0; i < count && status == TFT_OK && visit->home; i++) {
        view moved;
        if (!results[i]) continue;
        status = view_on(&moved, results[i], visit->home);
        if (status != TFT_OK) break;
        storage_release(results[i]->storage);
        *results[i] = moved; /* nobody has seen this handle yet */
    }
    for (int i = 0; i < count; i++) {
        if (status != TFT_OK)
            tft_release(results[i]);
        else if (results[i])
            *outs[i] = results[i];
    }
    return status;
}
