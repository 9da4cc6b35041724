/* Stands in front of the OpenCL loader, and says that no device has double precision. */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

enum { CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032 };

typedef int query(void *device, unsigned name, size_t room, void *value, size_t *size);

int clGetDeviceInfo(void *device, unsigned name, size_t room, void *value, size_t *size) {
    query *real = (query *)dlsym(RTLD_NEXT, "clGetDeviceInfo");
    int error = real(device, name, room, value, size);
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && value) memset(value, 0, room);
    return error;
}
