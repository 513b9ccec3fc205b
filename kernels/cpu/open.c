/* kernels/cpu/open.c - picks the widest SIMD level that this processor runs, or the one that is named. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/cpu/memory.h"

extern const meros_ops meros_cpu_ops_generic, meros_cpu_ops_avx2, meros_cpu_ops_avx512, meros_cpu_ops_avx512bf16;

/* Small batches stay nearer the cores, but each thread needs some chains of its own. */
static size_t batch_bytes(int threads)
{
    return MIN(64 + 32 * (size_t)threads, 1024) << 20;
}

meros_status meros_cpu_open(meros_device **out, const char *variant, int threads, meros_error *err)
{
#ifdef MEROS_X86_LEVELS
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
    const bool bf16 = avx512 && __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512vnni");
#endif
    const struct {
        const char *name;
        const meros_ops *ops;
        bool runs;
    } levels[] = {
#ifdef MEROS_X86_LEVELS
        {"avx512bf16", &meros_cpu_ops_avx512bf16, bf16},
        {"avx512", &meros_cpu_ops_avx512, avx512},
        {"avx2", &meros_cpu_ops_avx2, avx2},
#endif
        {"generic", &meros_cpu_ops_generic, true},
    };
    *out = NULL;
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        if (!levels[i].runs || (*variant && strcmp(variant, levels[i].name) != 0)) continue;
        meros_cpu_device *cpu = calloc(1, sizeof *cpu);
        if (!cpu) return meros_out_of_memory(err);
        meros_device *device = &cpu->device;
        *device = (meros_device){.ops = levels[i].ops,
                                 .is_host = true,
                                 .threads = threads,
                                 .narrow_size = sizeof(float),
                                 .batch_bytes = batch_bytes(threads),
                                 .least_share = 1};
        snprintf(device->name, sizeof device->name, "cpu (%s)", levels[i].name);
        *out = device;
        return MEROS_OK;
    }
    return meros_fail(err, MEROS_E_DEVICE, "this processor has no SIMD level '%s'", variant);
}
