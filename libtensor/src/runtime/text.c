#include "runtime/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_append(text_buffer *out, const char *format, ...) {
    size_t room = out->capacity - out->length;
    va_list arguments;
    va_start(arguments, format);
    size_t wanted = (size_t)vsnprintf(out->data + out->length, room, format, arguments);
    va_end(arguments);
    out->length += wanted < room ? wanted : room - 1;
    if (wanted >= room) memcpy(out->data + out->capacity - sizeof "...", "...", sizeof "...");
}
