/* The CUDA driver. It uses each device's primary context and its default stream, as PyTorch does,
 * so the two see each other's memory and work in order. */
#include "device/cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/cuda_api.h"
#include "device/dynamic_library.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { CUDA_CONSTANTS(AS_ENUMERATOR) };

static struct {
    CUDA_FUNCTIONS(AS_POINTER)
} cuda;

typedef struct {
    void *primary;
    int architecture; /* 90 for sm_90 */
    void *blas;       /* NULL until the first product */
    struct {
        NVRTC_FUNCTIONS(AS_POINTER)
    } nvrtc;
    struct {
        CUBLAS_FUNCTIONS(AS_POINTER)
    } cublas;
} cuda_context;

static tft_status checked(int error, const char *action) {
    const char *text = "unknown error";
    if (error == 0) return TFT_OK;
    cuda.cuGetErrorString(error, &text);
    return FAIL(error == CUDA_ERROR_OUT_OF_MEMORY ? TFT_ERR_MEMORY : TFT_ERR_DEVICE,
                "CUDA could not %s: %s (error %d)", action, text ? text : "unknown error", error);
}

/* The calling thread's own current context is put back afterwards. */
#define IN_CONTEXT(context, call) (enter(context), leave(call))

static void enter(void *context) { cuda.cuCtxPushCurrent_v2(((cuda_context *)context)->primary); }

static int leave(int result) {
    void *popped;
    cuda.cuCtxPopCurrent_v2(&popped);
    return result;
}

static uint64_t address_of(device_address at) { return (uintptr_t)at.memory + (uint64_t)at.offset; }

static tft_status start(int *count) {
    static const char *const names[] = {CUDA_FUNCTIONS(AS_NAME)};
    TRY(load_functions(&cuda,
                       &(vendor_library){"the CUDA driver", (const char *[]){"libcuda.so.1", NULL},
                                         names, COUNT_OF(names)}));
    int error = cuda.cuInit(0);
    TRY(checked(error, error == CUDA_ERROR_NOT_INITIALIZED
                           ? "start, as happens in a process forked after another library used it"
                           : "start"));
    return checked(cuda.cuDeviceGetCount(count), "count its devices");
}

static tft_status open_device(void **out, device_facts *facts, int index) {
    int device, major, minor;
    size_t bytes;
    void *primary;
    TRY(checked(cuda.cuDeviceGet(&device, index), "find the device"));
    int error = cuda.cuDeviceGetName(facts->model, sizeof facts->model, device);
    if (!error) error = cuda.cuDeviceTotalMem_v2(&bytes, device);
    if (!error)
        error =
            cuda.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    if (!error)
        error =
            cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    if (!error) error = cuda.cuDevicePrimaryCtxRetain(&primary, device);
    if (error) return checked(error, "open the device");
    facts->total_bytes = facts->largest_buffer = (int64_t)bytes;
    facts->has_float64 = true;
    TRY(record_allocate(out, sizeof(cuda_context)));
    *(cuda_context *)*out = (cuda_context){primary, 10 * major + minor};
    return TFT_OK;
}

static tft_status allocate(void *context, void **memory, size_t bytes) {
    uint64_t address;
    TRY(checked(IN_CONTEXT(context, cuda.cuMemAlloc_v2(&address, bytes)), "allocate"));
    *memory = (void *)(uintptr_t)address;
    return TFT_OK;
}

static tft_status synchronize(void *context) {
    return checked(IN_CONTEXT(context, cuda.cuCtxSynchronize()), "finish its work");
}

static void release(void *context, void *memory) {
    IN_CONTEXT(context, cuda.cuCtxSynchronize());
    IN_CONTEXT(context, cuda.cuMemFree_v2((uintptr_t)memory));
}

static tft_status upload(void *context, device_address to, const void *from, size_t bytes) {
    return checked(IN_CONTEXT(context, cuda.cuMemcpyHtoD_v2(address_of(to), from, bytes)),
                   "copy to the device");
}

static tft_status download(void *context, void *to, device_address from, size_t bytes) {
    return checked(IN_CONTEXT(context, cuda.cuMemcpyDtoH_v2(to, address_of(from), bytes)),
                   "copy from the device");
}

/* The files are those of CUDA 13, 12 and 11. Each works only with a driver of its own major version
 * or a later one, and CUDA 13 only from sm_75 on. */
static tft_status load_from_toolkit(void *pointers, const cuda_context *c, vendor_library library) {
    int version;
    TRY(checked(cuda.cuDriverGetVersion(&version), "tell its version"));
    library.files += version >= 13000 && c->architecture >= 75 ? 0 : version >= 12000 ? 1 : 2;
    return load_functions(pointers, &library);
}

/* NVRTC opens its built-ins by name alone, and some releases do not look in their own folder. */
static tft_status start_compiler(cuda_context *c) {
    static const char *const names[] = {NVRTC_FUNCTIONS(AS_NAME)};
    static const char *const files[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                        NULL};
    char builtins[48];
    int major = 0, minor = 0;
    TRY(load_from_toolkit(
        &c->nvrtc, c,
        (vendor_library){"NVRTC, the CUDA compiler,", files, names, COUNT_OF(names)}));
    c->nvrtc.nvrtcVersion(&major, &minor);
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", major, minor);
    load_beside(&c->nvrtc, builtins);
    return TFT_OK;
}

static tft_status compilation_failed(cuda_context *c, void *program, int error) {
    size_t bytes = 0;
    char *log;
    c->nvrtc.nvrtcGetProgramLogSize(program, &bytes);
    TRY(record_allocate((void **)&log, bytes + 1));
    *log = 0;
    c->nvrtc.nvrtcGetProgramLog(program, log);
    record_failure(TFT_ERR_DEVICE, "NVRTC could not compile a kernel for sm_%d (%s): %s",
                   c->architecture, c->nvrtc.nvrtcGetErrorString(error), log);
    free(log);
    return TFT_ERR_DEVICE;
}

/* The caller frees the image. */
static tft_status compile_image(char **image, cuda_context *c, void *program) {
    char architecture[32];
    size_t bytes;
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d", c->architecture);
    /* Warnings about unused functions would crowd an error out of the message. */
    const char *options[] = {architecture, "--fmad=false", "--disable-warnings"};
    int error = c->nvrtc.nvrtcCompileProgram(program, COUNT_OF(options), options);
    if (!error) error = c->nvrtc.nvrtcGetCUBINSize(program, &bytes);
    if (error) return compilation_failed(c, program, error);
    TRY(record_allocate((void **)image, bytes));
    error = c->nvrtc.nvrtcGetCUBIN(program, *image);
    return error ? compilation_failed(c, program, error) : TFT_OK;
}

static void unload(void *context, device_kernel kernel) {
    IN_CONTEXT(context, cuda.cuCtxSynchronize());
    IN_CONTEXT(context, cuda.cuModuleUnload(kernel.module));
}

static tft_status compile(void *context, device_kernel *out, const char *source) {
    cuda_context *c = context;
    if (!c->nvrtc.nvrtcCreateProgram) TRY(start_compiler(c));
    void *program;
    char *image = NULL;
    int error = c->nvrtc.nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL);
    if (error)
        return FAIL(TFT_ERR_DEVICE, "NVRTC could not start: %s",
                    c->nvrtc.nvrtcGetErrorString(error));
    tft_status status = compile_image(&image, c, program);
    c->nvrtc.nvrtcDestroyProgram(&program);
    if (status == TFT_OK)
        status =
            checked(IN_CONTEXT(c, cuda.cuModuleLoadData(&out->module, image)), "load a kernel");
    free(image);
    TRY(status);
    error = IN_CONTEXT(c, cuda.cuModuleGetFunction(&out->function, out->module, "run"));
    if (error) unload(c, *out);
    return checked(error, "load a kernel");
}

static tft_status launch(void *context, device_kernel kernel, kernel_call *call) {
    void *arguments[1 + MAX_KERNEL_ARRAYS] = {(void *)call->parameters};
    for (int i = 0; i < call->array_count; i++) arguments[1 + i] = &call->arrays[i];
    return checked(
        IN_CONTEXT(context, cuda.cuLaunchKernel(kernel.function, (unsigned)call->groups, 1, 1,
                                                GROUP_SIZE, 1, 1, 0, NULL, arguments, NULL)),
        "launch a kernel");
}

static tft_status blas_checked(const cuda_context *c, int error) {
    if (error == 0) return TFT_OK;
    return FAIL(error == CUBLAS_STATUS_ALLOC_FAILED ? TFT_ERR_MEMORY : TFT_ERR_DEVICE,
                "cuBLAS failed: %s", c->cublas.cublasGetStatusString(error));
}

static tft_status start_blas(cuda_context *c) {
    static const char *const names[] = {CUBLAS_FUNCTIONS(AS_NAME)};
    static const char *const files[] = {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11",
                                        NULL};
    void *handle;
    TRY(load_from_toolkit(&c->cublas, c,
                          (vendor_library){"cuBLAS", files, names, COUNT_OF(names)}));
    TRY(blas_checked(c, IN_CONTEXT(c, c->cublas.cublasCreate_v2(&handle))));
    c->blas = handle;
    return blas_checked(
        c, c->cublas.cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
}

/* cuBLAS is column-major, so it computes the transpose: b's times a's. */
static tft_status multiply(void *context, const device_product *p) {
    static const int types[] = {[TFT_F32] = CUDA_R_32F, [TFT_F64] = CUDA_R_64F,
                                [TFT_C64] = CUDA_C_32F, [TFT_C128] = CUDA_C_64F,
                                [TFT_F16] = CUDA_R_16F, [TFT_BF16] = CUDA_R_16BF};
    cuda_context *c = context;
    if (!c->blas) TRY(start_blas(c));
    int type = types[p->dtype];
    bool is_double = p->dtype == TFT_F64 || p->dtype == TFT_C128;
    /* It reads them as its own types, of which the double complex one is aligned to 16 bytes. */
    _Alignas(16) char alpha[16], beta[16];
    memcpy(alpha, p->alpha, sizeof alpha);
    memcpy(beta, p->beta, sizeof beta);
    enter(c);
    return blas_checked(
        c, leave(c->cublas.cublasGemmStridedBatchedEx(
               c->blas, p->b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
               p->a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)p->columns, (int)p->rows,
               (int)p->depth, alpha, (void *)address_of(p->b.start), type, (int)p->b.row_step,
               p->b.batch_step, (void *)address_of(p->a.start), type, (int)p->a.row_step,
               p->a.batch_step, beta, (void *)address_of(p->c.start), type, (int)p->c.row_step,
               p->c.batch_step, (int)p->batch, is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
               CUBLAS_GEMM_DEFAULT)));
}

const driver cuda_driver = {"cuda",   4096,        start,   open_device, allocate, release, upload,
                            download, synchronize, compile, unload,      launch,   multiply};

tft_status cuda_allocate_pinned(void *context, void **out, size_t bytes) {
    return checked(IN_CONTEXT(context, cuda.cuMemHostAlloc(out, bytes, CU_MEMHOSTALLOC_PORTABLE)),
                   "lock host memory");
}

void cuda_free_pinned(void *context, void *memory) {
    IN_CONTEXT(context, cuda.cuMemFreeHost(memory));
}

tft_status cuda_hold_stream(void *context, void *stream) {
    void *event;
    TRY(checked(IN_CONTEXT(context, cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)),
                "make an event"));
    enter(context);
    int error = cuda.cuEventRecord(event, NULL);
    if (!error) error = cuda.cuStreamWaitEvent(stream, event, 0);
    cuda.cuEventDestroy_v2(event);
    return checked(leave(error), "make the stream wait");
}
