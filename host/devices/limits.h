/* host/devices/limits.h - the threads and memory that a run may use. */
#ifndef MEROS_LIMITS_H
#define MEROS_LIMITS_H
#include <stddef.h>

#include "base/types.h"

/* The host's memory is shared out in eighths: 1 to the readers, 2 to the batches in the pipeline, 1 to the pairs that
 * are being aligned and written, 2 to the devices' own work, and 2 to the program and the pages of mapped files. */
typedef struct {
    int threads;
    size_t memory;
    size_t gpu_memory; /* on each card; 0 for what is free */
} meros_limits;

/* What the job was given, by its CPU affinity and its cgroups. /proc is looked for under `root`, which is "" but in
 * tests. */
meros_limits meros_job_limits(const char *root);

/* Fills in what the user left at 0 from what the job was given. Fails if the memory is too little for any run.
 * It also sets the process's limits on the pages of mapped files, and on files that are loaded whole. */
meros_status meros_limits_complete(meros_limits *limits, meros_error *err);

#endif
