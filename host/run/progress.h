/* host/run/progress.h - how far a run has come, how fast, and how long the rest should take. */
#ifndef MEROS_PROGRESS_H
#define MEROS_PROGRESS_H
#include <math.h>
#include <omp.h>
#include <stdint.h>

typedef struct {
    const char *unit; /* what is counted: "chains" */
    int64_t count;
    double share, rate;
    double seconds, seconds_left; /* the second is not finite while it is unknown */
} meros_progress;

/* Where a run stood when this process took it up: work that was resumed does not count towards the rate. */
typedef struct {
    const char *unit;
    int64_t count;
    double share, time;
} meros_meter;

static inline meros_meter meros_meter_start(const char *unit, int64_t count, double share)
{
    return (meros_meter){unit, count, share, omp_get_wtime()};
}

static inline meros_progress meros_meter_read(const meros_meter *meter, int64_t count, double share)
{
    const double seconds = omp_get_wtime() - meter->time;
    return (meros_progress){.unit = meter->unit,
                            .count = count,
                            .share = share,
                            .rate = (double)(count - meter->count) / seconds,
                            .seconds = seconds,
                            .seconds_left =
                                share > meter->share ? seconds * (1 - share) / (share - meter->share) : NAN};
}

#endif
