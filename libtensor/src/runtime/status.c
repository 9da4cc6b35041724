#include "runtime/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[400];
static _Thread_local tft_status last_status;

void record_failure(tft_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    last_status = status;
}

void prefix_failure(const char *operation) {
    char cause[sizeof message];
    memcpy(cause, message, sizeof message);
    record_failure(last_status, "%s: %s", operation, cause);
}

tft_status last_failure(void) { return last_status; }

tft_status restate_failure(tft_status status) { return last_status = status; }

const char *tft_last_error(void) { return message; }
