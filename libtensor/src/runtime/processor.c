#include "runtime/processor.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#include "runtime/cgroup.h"
#include "runtime/environment.h"

const char *const isa_names[ISA_COUNT] = {"baseline", "avx2", "avx512", "neon"};

static isa best_isa(void) {
#if defined(TFT_EMULATE_AVX512)
    return ISA_AVX512;
#elif defined(TFT_BASELINE_ONLY)
    return ISA_BASELINE;
#elif defined(__x86_64__)
    __builtin_cpu_init(); /* every processor with AVX2 and FMA has F16C too */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return ISA_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return avx512 ? ISA_AVX512 : ISA_AVX2;
#elif defined(__aarch64__)
    return ISA_NEON;
#else
    return ISA_BASELINE;
#endif
}

isa processor_isa(void) {
    isa best = best_isa();
    isa limit = (isa)environment_choice("TFTENSOR_ISA", isa_names, ISA_COUNT, (int)best);
    /* A set of the other architecture has only the baseline in common with this one. */
    if ((limit == ISA_NEON) != (best == ISA_NEON)) return ISA_BASELINE;
    return limit < best ? limit : best;
}

bool processor_has_byte_dots(isa set) {
#if defined(TFT_EMULATE_AVX512)
    return set != ISA_BASELINE;
#elif defined(__x86_64__)
    /* Older compilers' __builtin_cpu_supports does not know AVX-VNNI. */
    enum { AVX512_VNNI_IN_C = 1 << 11, AVX_VNNI_IN_A = 1 << 4 };
    unsigned a, b, c, d;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return false;
    if (set == ISA_AVX512) return c & AVX512_VNNI_IN_C;
    unsigned last_subleaf = a;
    return set == ISA_AVX2 && last_subleaf >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) &&
           (a & AVX_VNNI_IN_A);
#elif defined(__aarch64__)
    return set == ISA_NEON && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP);
#else
    (void)set;
    return false;
#endif
}

int processor_cores(void) {
    cpu_set_t allowed;
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)max64(min64(cores, cgroup_cores("")), 1);
}

static bool read_number(long *out, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    int count = fscanf(file, "%ld", out);
    fclose(file);
    return count == 1;
}

static int64_t private_cache = 512 << 10, shared_cache = 16 << 20;

ON_LOAD void read_cache_sizes(void) {
    long kibibytes;
    if (read_number(&kibibytes, "/sys/devices/system/cpu/cpu0/cache/index2/size"))
        private_cache = min64(max64(kibibytes, 256), 2048) << 10;
    /* A server's last level is shared among many more cores than a process can count on. */
    if (read_number(&kibibytes, "/sys/devices/system/cpu/cpu0/cache/index3/size"))
        shared_cache = min64(max64(kibibytes, 4 << 10), 32 << 10) << 10;
}

int64_t processor_private_cache(void) { return private_cache; }
int64_t processor_shared_cache(void) { return shared_cache; }
