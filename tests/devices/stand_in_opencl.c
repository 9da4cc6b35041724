/* Stands in front of the OpenCL loader. It says that no device has double precision, and that each
 * is of every type. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032 };

int clGetDeviceInfo(void *device, unsigned name, size_t room, void *value, size_t *size) {
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, __func__);
    int error = real(device, name, room, value, size);
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && value) memset(value, 0, room);
    return error;
}

int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, void **devices, unsigned *count) {
    __typeof__(clGetDeviceIDs) *real = dlsym(RTLD_NEXT, __func__);
    return real(platform, UINT32_MAX, room, devices, count);
}
