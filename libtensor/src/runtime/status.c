#include "runtime/status.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local failure last;

void record_failure(tft_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last.message, sizeof last.message, format, arguments);
    va_end(arguments);
    last.status = status;
}

void prefix_failure(const char *operation) {
    failure cause = last;
    record_failure(last.status, "%s: %s", operation, cause.message);
}

tft_status last_failure(void) { return last.status; }

tft_status restate_failure(tft_status status) { return last.status = status; }

failure save_failure(void) { return last; }
void restore_failure(const failure *saved) { last = *saved; }

const char *tft_last_error(void) { return last.message; }
