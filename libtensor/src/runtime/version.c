#include "libtensor.h"

#define QUOTE(token) #token
#define TEXT(macro) QUOTE(macro)

const char *tft_version(void) {
    return TEXT(TFT_VERSION_MAJOR) "." TEXT(TFT_VERSION_MINOR) "." TEXT(TFT_VERSION_PATCH);
}
