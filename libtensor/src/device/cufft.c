#include "device/cufft.h"

#include "device/buffers.h"
#include "device/cuda_context.h"
#include "device/cufft_api.h"
#include "device/plan_cache.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { CUFFT_CONSTANTS(AS_ENUMERATOR) };

enum { KEPT_PLANS = 64 /* few, since each holds tables and kernels on the device */ };

typedef struct cufft_state {
    struct {
        CUFFT_FUNCTIONS(AS_POINTER)
    } cufft;
    bool is_loaded;
    plan_cache plans;
} cufft_state;

typedef struct {
    plan_head head;
    cufft_problem problem;
    int handle;
} plan;

static tft_status checked(const cufft_state *s, int error) {
    if (error == 0) return TFT_OK;
    return FAIL(error == CUFFT_ALLOC_FAILED ? TFT_ERR_MEMORY : TFT_ERR_DEVICE,
                "cuFFT (%s) failed with error %d", label_of(&s->cufft).text, error);
}

static tft_status start(cuda_context *c) {
    static const char *const names[] = {CUFFT_FUNCTIONS(AS_NAME)};
    static const char *const files[] = {CUDA_FILE("libcufft.so.12", "cufft64_12.dll"),
                                        CUDA_FILE("libcufft.so.11", "cufft64_11.dll"),
                                        CUDA_FILE("libcufft.so.10", "cufft64_10.dll"), NULL};
    TRY(record_allocate((void **)&c->cufft, sizeof *c->cufft));
    c->cufft->plans.count = 0;
    c->cufft->is_loaded =
        load_from_toolkit(&c->cufft->cufft, c,
                          (vendor_library){"cuFFT", files, names, COUNT_OF(names)}) == TFT_OK;
    return TFT_OK;
}

/* Without dims for the input and the result, cuFFT ignores their strides and steps. */
static int make(const cufft_state *s, plan *p) {
    cufft_problem given = p->problem;
    int from = cuda_type(given.from), to = cuda_type(given.to);
    int error = s->cufft.cufftCreate(&p->handle);
    if (error) return error;
    error = s->cufft.cufftSetAutoAllocation(p->handle, false);
    if (!error)
        error = s->cufft.cufftXtMakePlanMany(p->handle, (int)given.rank, given.lengths, NULL, 1, 1,
                                             from, NULL, 1, 1, to, given.batch,
                                             &p->head.workspace_bytes,
                                             from == CUDA_R_32F || from == CUDA_R_64F ? to : from);
    if (error) s->cufft.cufftDestroy(p->handle);
    return error;
}

static tft_status make_plan(device *d, void *p) {
    cuda_context *c = d->context;
    tft_status status;
    do status = checked(c->cufft, IN_CONTEXT(c, make(c->cufft, p)));
    while (device_reclaims(d, status));
    return status;
}

static void release_plan(device *d, void *made) {
    const plan *p = made;
    cuda_context *c = d->context;
    if (p->head.is_refused) return;
    c->generation++;
    cuda_wait(c); /* queued work may still need it */
    IN_CONTEXT(c, c->cufft->cufft.cufftDestroy(p->handle));
}

/* With the launch lock. NULL if cuFFT does not take it. */
static plan *plan_for(device *d, const cufft_problem *problem) {
    static const planner vendor = {sizeof *problem, sizeof(plan), KEPT_PLANS, make_plan,
                                   release_plan};
    cuda_context *c = d->context;
    if (!c->cufft) start(c);
    if (!c->cufft || !c->cufft->is_loaded) return NULL;
    return plan_cache_get(&c->cufft->plans, &vendor, d, problem);
}

bool cufft_takes(size_t *workspace_bytes, device *d, const cufft_problem *problem) {
    if (d->inherited) return false;
    mutex_lock(&d->launch_lock);
    const plan *p = plan_for(d, problem);
    if (p) *workspace_bytes = p->head.workspace_bytes;
    mutex_unlock(&d->launch_lock);
    return p != NULL;
}

typedef struct {
    int handle, direction;
    void *input, *result, *workspace;
} execution;

static tft_status execute(void *context, void *arguments) {
    const cuda_context *c = context;
    const cufft_state *s = c->cufft;
    const execution *e = arguments;
    cuda_enter(context);
    int error = s->cufft.cufftSetStream(e->handle, c->stream);
    if (!error) error = s->cufft.cufftSetWorkArea(e->handle, e->workspace);
    if (!error) error = s->cufft.cufftXtExec(e->handle, e->input, e->result, e->direction);
    return checked(s, cuda_leave(error));
}

tft_status cufft_transform(device *d, const cufft_problem *problem, device_address result,
                           device_address input, void *workspace, bool is_inverse) {
    mutex_lock(&d->launch_lock);
    const plan *p = plan_for(d, problem);
    execution e = {p ? p->handle : 0, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD,
                   (void *)cuda_address(input), (void *)cuda_address(result), workspace};
    tft_status status = p ? cuda_queue(d, execute, &e, sizeof e)
                          : FAIL(TFT_ERR_DEVICE, "cuFFT could not plan a transform again");
    mutex_unlock(&d->launch_lock);
    return status;
}
