/* host/devices/aligning.h - a whole job of alignments on one device. */
#ifndef MEROS_ALIGNING_H
#define MEROS_ALIGNING_H
#include "kernels/ops.h"

/* The `align` operator, and then the pairs that were too wide for it, on the CPU in double precision. */
meros_status meros_device_align(meros_device *device, const meros_align_job *job, meros_error *err);

#endif
