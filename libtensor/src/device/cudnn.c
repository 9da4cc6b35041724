#include "device/cudnn.h"

#include <stdlib.h>

#include "device/buffers.h"
#include "device/cuda_context.h"
#include "device/cudnn_api.h"
#include "device/plan_cache.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { CUDNN_CONSTANTS(AS_ENUMERATOR) };

/* Of the device's memory. It is not of what is free, or results would depend on that. */
enum { WORKSPACE_SHARE = 16, MOST_CANDIDATES = 16 };

typedef struct cudnn_state {
    struct {
        CUDNN_FUNCTIONS(AS_POINTER)
    } cudnn;
    void *handle; /* NULL if there is no cuDNN that works */
    plan_cache plans;
} cudnn_state;

typedef struct {
    plan_head head;
    cudnn_problem problem;
    void *descriptors[CUDNN_OPERANDS], *convolution;
    int algorithm;
} plan;

/* Which operands each direction reads, in the order in which cuDNN takes them. */
static const int sources[CUDNN_OPERANDS][2] = {
    [FINDS_X] = {FINDS_W, FINDS_Y}, [FINDS_W] = {FINDS_X, FINDS_Y}, [FINDS_Y] = {FINDS_X, FINDS_W}};

#define BY_DIRECTION(s, direction, before, after)                                                  \
    ((direction) == FINDS_X   ? (s)->cudnn.before##BackwardData##after                             \
     : (direction) == FINDS_W ? (s)->cudnn.before##BackwardFilter##after                           \
                              : (s)->cudnn.before##Forward##after)

static tft_status checked(const cudnn_state *s, int error) {
    if (error == 0) return TFT_OK;
    bool is_shortage = error == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
                       error == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
    return FAIL(is_shortage ? TFT_ERR_MEMORY : TFT_ERR_DEVICE, "cuDNN (%s) failed: %s",
                label_of(&s->cudnn).text, s->cudnn.cudnnGetErrorString(error));
}

/* ---- Starting ---- */

/* cuDNN ends the process if it cannot load one of its parts, or the cuBLAS of its own toolkit. */
static bool load_whole(cudnn_state *s, const cuda_context *c) {
    static const char *const names[] = {CUDNN_FUNCTIONS(AS_NAME)};
    static const char *const files[] = {CUDA_FILE("libcudnn.so.9", "cudnn64_9.dll"), NULL};
    static const char *const parts[] = {CUDA_FILE("libcudnn_graph.so.9", "cudnn_graph64_9.dll"),
                                        CUDA_FILE("libcudnn_ops.so.9", "cudnn_ops64_9.dll"),
                                        CUDA_FILE("libcudnn_cnn.so.9", "cudnn_cnn64_9.dll")};
    if (load_functions(&s->cudnn, &(vendor_library){"cuDNN", files, names, COUNT_OF(names)}) !=
        TFT_OK)
        return false;
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (!load_beside(&s->cudnn, parts[i])) return false;
    const char *blas[] = {CUDA_FILE("libcublasLt.so.13", "cublasLt64_13.dll"),
                          CUDA_FILE("libcublasLt.so.12", "cublasLt64_12.dll"),
                          CUDA_FILE("libcublasLt.so.11", "cublasLt64_11.dll"), NULL};
    int age = 13 - (int)(s->cudnn.cudnnGetCudartVersion() / 1000);
    if (age < 0 || age > 2) return false;
    for (int i = 0; i < 3; i++) blas[i] = i <= age ? blas[age] : NULL;
    void *unused;
    return load_from_toolkit(
               &unused, c,
               (vendor_library){"cuBLAS", blas, (const char *[]){"cublasLtCreate"}, 1}) == TFT_OK;
}

/* Only a shortage of memory is a reason to try again later. */
static tft_status start(device *d) {
    cuda_context *c = d->context;
    cudnn_state *s;
    void *handle;
    TRY(record_allocate((void **)&s, sizeof *s));
    s->plans.count = 0;
    tft_status status = TFT_ERR_DEVICE;
    if (load_whole(s, c)) {
        device_empty_cache(d); /* a shortage may show as any error */
        status = checked(s, IN_CONTEXT(c, s->cudnn.cudnnCreate(&handle)));
    }
    s->handle = status == TFT_OK ? handle : NULL;
    if (status == TFT_ERR_MEMORY)
        free(s);
    else
        c->cudnn = s;
    return status;
}

/* ---- Plans ---- */

static int describe_operand(const cudnn_state *s, plan *p, int k, int type) {
    const cudnn_problem *given = &p->problem;
    const int *dims = given->dims[k];
    int strides[5], rank = given->rank, error;
    if (k == FINDS_W) {
        if ((error = s->cudnn.cudnnCreateFilterDescriptor(&p->descriptors[k]))) return error;
        return s->cudnn.cudnnSetFilterNdDescriptor(
            p->descriptors[k], type,
            given->is_channels_last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW, rank, dims);
    }
    int stride = given->is_channels_last ? dims[1] : 1;
    for (int axis = rank - 1; axis >= 2; stride *= dims[axis--]) strides[axis] = stride;
    strides[1] = given->is_channels_last ? 1 : stride;
    strides[0] = given->is_channels_last ? stride : stride * dims[1];
    if ((error = s->cudnn.cudnnCreateTensorDescriptor(&p->descriptors[k]))) return error;
    return s->cudnn.cudnnSetTensorNdDescriptor(p->descriptors[k], type, rank, dims, strides);
}

static int describe(const cudnn_state *s, plan *p) {
    static const int types[] = {[TFT_F32] = CUDNN_DATA_FLOAT,
                                [TFT_F64] = CUDNN_DATA_DOUBLE,
                                [TFT_F16] = CUDNN_DATA_HALF,
                                [TFT_BF16] = CUDNN_DATA_BFLOAT16};
    const cudnn_problem *given = &p->problem;
    int error = s->cudnn.cudnnCreateConvolutionDescriptor(&p->convolution);
    for (int k = 0; k < CUDNN_OPERANDS && !error; k++)
        error = describe_operand(s, p, k, types[given->dtype]);
    if (!error)
        error = s->cudnn.cudnnSetConvolutionNdDescriptor(
            p->convolution, given->rank - 2, given->paddings, given->strides, given->dilations,
            CUDNN_CROSS_CORRELATION,
            given->dtype == TFT_F64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT);
    return error ? error : s->cudnn.cudnnSetConvolutionGroupCount(p->convolution, given->groups);
}

/* Anything but FMA_MATH lets cuDNN round float32 to TF32. */
static int set_math(const cudnn_state *s, const plan *p, int for_halves) {
    return s->cudnn.cudnnSetConvolutionMathType(p->convolution,
                                                p->problem.dtype == TFT_F32   ? CUDNN_FMA_MATH
                                                : p->problem.dtype == TFT_F64 ? CUDNN_DEFAULT_MATH
                                                                              : for_halves);
}

/* By cuDNN's own ranking, and not by trials, whose winner would vary. */
static int choose_algorithm(const cudnn_state *s, plan *p, size_t most_bytes) {
    int direction = p->problem.direction, count = 0;
    void *a = p->descriptors[sources[direction][0]], *b = p->descriptors[sources[direction][1]];
    void *result = p->descriptors[direction];
    cudnn_candidate ranked[MOST_CANDIDATES];
    int error = set_math(s, p, CUDNN_TENSOR_OP_MATH);
    if (!error)
        error = BY_DIRECTION(s, direction, cudnnGetConvolution, Algorithm_v7)(
            s->handle, a, b, p->convolution, result, MOST_CANDIDATES, &count, ranked);
    for (int i = 0; i < count && !error; i++) {
        p->algorithm = ranked[i].algo;
        if (ranked[i].status == 0 && ranked[i].determinism == CUDNN_DETERMINISTIC &&
            set_math(s, p, ranked[i].mathType) == 0 &&
            BY_DIRECTION(s, direction, cudnnGetConvolution,
                         WorkspaceSize)(s->handle, a, b, p->convolution, result, p->algorithm,
                                        &p->head.workspace_bytes) == 0 &&
            p->head.workspace_bytes <= most_bytes)
            return 0;
    }
    return error ? error : CUDNN_STATUS_NOT_SUPPORTED;
}

static tft_status make_plan(device *d, void *p) {
    cuda_context *c = d->context;
    size_t most_bytes = (size_t)(d->facts.total_bytes / WORKSPACE_SHARE);
    cuda_enter(c);
    int error = describe(c->cudnn, p);
    if (!error) error = choose_algorithm(c->cudnn, p, most_bytes);
    return checked(c->cudnn, cuda_leave(error));
}

static void release_plan(device *d, void *made) {
    const plan *p = made;
    cuda_context *c = d->context;
    const cudnn_state *s = c->cudnn;
    cuda_enter(c);
    for (int k = 0; k < CUDNN_OPERANDS; k++)
        if (p->descriptors[k])
            (k == FINDS_W ? s->cudnn.cudnnDestroyFilterDescriptor
                          : s->cudnn.cudnnDestroyTensorDescriptor)(p->descriptors[k]);
    if (p->convolution) s->cudnn.cudnnDestroyConvolutionDescriptor(p->convolution);
    cuda_leave(0);
    c->generation++;
}

/* With the launch lock. NULL if cuDNN does not take it. */
static plan *plan_for(device *d, const cudnn_problem *problem) {
    static const planner vendor = {sizeof *problem, sizeof(plan), MOST_PLANS, make_plan,
                                   release_plan};
    cuda_context *c = d->context;
    if (!c->cudnn) start(d);
    if (!c->cudnn || !c->cudnn->handle) return NULL;
    return plan_cache_get(&c->cudnn->plans, &vendor, d, problem);
}

bool cudnn_takes(size_t *workspace_bytes, device *d, const cudnn_problem *problem) {
    if (d->inherited) return false;
    mutex_lock(&d->launch_lock);
    const plan *p = plan_for(d, problem);
    if (p) *workspace_bytes = p->head.workspace_bytes;
    mutex_unlock(&d->launch_lock);
    return p != NULL;
}

/* ---- Running ---- */

typedef struct {
    plan *plan;
    void *operands[CUDNN_OPERANDS], *workspace;
} execution;

static tft_status execute(void *context, void *arguments) {
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    const cuda_context *c = context;
    const cudnn_state *s = c->cudnn;
    const execution *e = arguments;
    plan *p = e->plan;
    int result = p->problem.direction, a = sources[result][0], b = sources[result][1];
    bool is_double = p->problem.dtype == TFT_F64;
    const void *zero = is_double ? (const void *)doubles : floats;
    const void *one = is_double ? (const void *)(doubles + 1) : floats + 1;
    cuda_enter(context);
    int error = s->cudnn.cudnnSetStream(s->handle, c->stream);
    if (!error)
        error = BY_DIRECTION(s, result, cudnnConvolution, )(
            s->handle, one, p->descriptors[a], e->operands[a], p->descriptors[b], e->operands[b],
            p->convolution, p->algorithm, e->workspace, p->head.workspace_bytes, zero,
            p->descriptors[result], e->operands[result]);
    tft_status status = checked(s, cuda_leave(error));
    p->head.is_refused |= status == TFT_ERR_DEVICE && !c->stream;
    return status;
}

tft_status cudnn_convolve(device *d, const cudnn_problem *problem,
                          const device_address operands[CUDNN_OPERANDS], void *workspace) {
    mutex_lock(&d->launch_lock);
    execution e = {plan_for(d, problem), .workspace = workspace};
    for (int k = 0; k < CUDNN_OPERANDS; k++) e.operands[k] = (void *)cuda_address(operands[k]);
    tft_status status = e.plan ? cuda_queue(d, execute, &e, sizeof e)
                               : FAIL(TFT_ERR_DEVICE, "cuDNN could not plan a convolution again");
    mutex_unlock(&d->launch_lock);
    return status;
}
