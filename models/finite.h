/* models/finite.h - checks on the numbers that go into a network, and on those that come out. */
#ifndef MEROS_FINITE_H
#define MEROS_FINITE_H
#include <float.h>
#include <math.h>

#include "kernels/ops.h"

/* False for NaN. */
static inline bool meros_are_within(const float *values, size_t count, float bound)
{
    int are_within = 1;
    for (size_t i = 0; i < count; i++) are_within &= fabsf(values[i]) <= bound;
    return are_within;
}

/* Downloads a network's output. Weights that are each in range can still overflow together, which fails the device. */
static inline void meros_download_finite(meros_device *device, float *host, const void *from, size_t count,
                                         const char *network)
{
    if (meros_device_failed(device)) return;
    device->ops->download(device, host, from, count * sizeof *host);
    if (!meros_device_failed(device) && !meros_are_within(host, count, FLT_MAX))
        meros_fail(&device->error, MEROS_E_FORMAT, "the %s's weights are unusable: its sums overflow on %s", network,
                   device->name);
}

#endif
