/* kernels/cpu/ops/align.c - the aligner in single precision. */
#include "kernels/cpu/ops/align.h"

void LEVELLED(align)(meros_device *device, const meros_align_job *job)
{
    align_job(device, job);
}
