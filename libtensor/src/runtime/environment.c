#include "runtime/environment.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "runtime/status.h"

enum { VALUE_CAPACITY = 64 };

static char complaint[256];

/* Copies the value without the white space around it; false if nothing is left. */
static bool read_trimmed(char value[VALUE_CAPACITY], const char *name) {
    const char *text = getenv(name);
    if (!text) return false;
    while (isspace((unsigned char)*text)) text++;
    size_t length = strnlen(text, VALUE_CAPACITY - 1);
    while (length > 0 && isspace((unsigned char)text[length - 1])) length--;
    memcpy(value, text, length);
    value[length] = '\0';
    return length > 0;
}

int64_t environment_integer(const char *name, int64_t low, int64_t high, int64_t fallback) {
    char value[VALUE_CAPACITY], *end;
    if (!read_trimmed(value, name)) return fallback;
    errno = 0;
    long long number = strtoll(value, &end, 10);
    if (errno == 0 && *end == '\0' && number >= low && number <= high) return number;
    snprintf(complaint, sizeof complaint,
             "%s is '%s', but must be a whole number from %" PRId64 " to %" PRId64, name, value,
             low, high);
    return fallback;
}

int environment_choice(const char *name, const char *const *choices, int count, int fallback) {
    char value[VALUE_CAPACITY];
    if (!read_trimmed(value, name)) return fallback;
    for (int i = 0; i < count; i++)
        if (strcasecmp(value, choices[i]) == 0) return i;
    snprintf(complaint, sizeof complaint, "%s is '%s', but must be one of:", name, value);
    for (int i = 0; i < count; i++) {
        size_t used = strlen(complaint);
        snprintf(complaint + used, sizeof complaint - used, " %s", choices[i]);
    }
    return fallback;
}

tft_status tft_check_environment(void) {
    return complaint[0] ? FAIL(TFT_ERR_ARGUMENT, "%s", complaint) : TFT_OK;
}
