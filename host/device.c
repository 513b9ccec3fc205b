/* host/device.c - the CPU back end is built in; the others are modules, loaded on first use, so that a
 * machine without a GPU needs none of CUDA's libraries. The program's run path says where modules lie. */
#include "host/device.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

int meros_thread_count(int threads)
{
    if (threads > 0) return threads;
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

static meros_status open_module(meros_device **out, const char *kind, const char *variant, int threads,
                                meros_error *err)
{
    char file[64];
    snprintf(file, sizeof file, "meros-%s.so", kind);
    /* Never unloaded: CUDA registers handlers that run at exit. */
    void *module = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    meros_backend_opener *open = module ? (meros_backend_opener *)dlsym(module, "meros_backend_open") : NULL;
    if (!open) return meros_fail(err, MEROS_E_DEVICE, "cannot load the %s back end: %s", kind, dlerror());
    return open(out, variant, threads, err);
}

/* Asks the driver alone, which spares a CPU node from loading cuBLAS. */
static bool has_gpu(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    int (*initialise)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    return initialise && initialise(0) == 0;
}

static bool is_kind(const char *name, size_t length, const char *kind)
{
    return length == strlen(kind) && strncmp(name, kind, length) == 0;
}

meros_status meros_device_open(meros_device **out, const char *name, int threads, meros_error *err)
{
    *out = NULL;
    err->message[0] = '\0';
    threads = meros_thread_count(threads);
    if (strcmp(name, "auto") == 0) {
        if (has_gpu() && open_module(out, "cuda", "", threads, err) == MEROS_OK) return MEROS_OK;
        name = "cpu";
    }
    const size_t length = strcspn(name, ":");
    const char *variant = name[length] ? name + length + 1 : "";
    if (is_kind(name, length, "cpu")) return meros_cpu_open(out, variant, threads, err);
    if (is_kind(name, length, "cuda")) return open_module(out, "cuda", variant, threads, err);
    if (is_kind(name, length, "emulated")) return open_module(out, "emulated", variant, threads, err);
    return meros_fail(err, MEROS_E_USAGE, "unknown device '%s': use auto, cpu or cuda", name);
}

void meros_device_close(meros_device *device)
{
    if (device) device->ops->close(device);
}
