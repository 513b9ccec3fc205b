/* kernels/collective.h - copies among several devices. One thread makes each call for all of them, while no other
 * drives any; so no device can be left waiting for one that has failed. A call follows the work already enqueued,
 * and returns when it is done or has failed. It does nothing if a device has failed, and keeps its own failure in one.
 */
#ifndef MEROS_COLLECTIVE_H
#define MEROS_COLLECTIVE_H
#include "kernels/ops.h"

typedef struct meros_collective meros_collective;

/* buffers[i] is on device i. */
struct meros_collective {
    const char *name;    /* for people */
    size_t device_bytes; /* allowed for what it keeps on each device, outside `allocate` */
    int count;
    meros_device *const *devices; /* borrowed */
    /* From the first buffer to every other. */
    void (*broadcast)(meros_collective *collective, void *const *buffers, size_t bytes);
    /* From buffer i to byte i * bytes of the first. */
    void (*gather)(meros_collective *collective, void *const *buffers, size_t bytes);
    void (*close)(meros_collective *collective);
};

/* What a device's module of collectives exports, as meros_collectives_open. Opening, and each later call, fails if it
 * takes over `seconds`. On failure *out is NULL. */
typedef meros_status meros_collective_opener(meros_collective **out, meros_device *const *devices, int count,
                                             double seconds, meros_error *err);

static inline bool meros_devices_failed(meros_device *const *devices, int count)
{
    bool failed = false;
    for (int i = 0; i < count; i++) failed |= meros_device_failed(devices[i]);
    return failed;
}

/* As meros_device_finish, for all. A lack of memory is reported only if nothing worse has happened. */
static inline meros_status meros_devices_finish(meros_device *const *devices, int count, meros_error *err)
{
    meros_status status = MEROS_OK;
    for (int i = 0; i < count; i++) {
        meros_error own;
        if (!meros_device_finish(devices[i], &own) || (status && status != MEROS_E_MEMORY)) continue;
        *err = own;
        status = own.status;
    }
    return status;
}

#endif
