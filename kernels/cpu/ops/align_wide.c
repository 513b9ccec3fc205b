/* kernels/cpu/ops/align_wide.c - the aligner in double precision. */
#define MEROS_ALIGN_IN_DOUBLE
#include "kernels/cpu/ops/align.h"

void LEVELLED(align_wide)(meros_device *device, const meros_align_job *job)
{
    align_job(device, job);
}
