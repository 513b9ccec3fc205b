/* host/device.h - opens a device by name. */
#ifndef MEROS_DEVICE_H
#define MEROS_DEVICE_H
#include "kernels/ops.h"

/* `name` is "cpu", "cuda", either with a variant ("cpu:avx2", "cuda:1"), or "auto": the GPU if there is
 * one. The test build adds "emulated". threads < 1 means every core that the process may use.
 * Each call gives a stream of its own. On failure *out is NULL. On success err->message is empty, or says why
 * "auto" could not use the GPU that is there. */
meros_status meros_device_open(meros_device **out, const char *name, int threads, meros_error *err);
void meros_device_close(meros_device *device); /* accepts NULL */

/* `threads` if it is positive, else the cores that the process may use. */
int meros_thread_count(int threads);

#endif
