/* host/devices/limits.c - a process is in one cgroup of each hierarchy, and the limits of all that cgroup's ancestors
 * bind it too. Version 1 has a hierarchy for each controller, and version 2 one for all; a machine may have both. */
#include "host/devices/limits.h"

#include <limits.h>
#include <math.h>
#include <mntent.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host/devices/threads.h"
#include "io/mapped.h"

enum { LEAST_MEMORY = 256 << 20 };

typedef struct {
    double cores, bytes;
} allowance;

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The file's first or second number. Infinite if it has none, or says "max" or -1. */
static double number_in(const char *folder, const char *name, int field)
{
    char line[64], *at = line;
    FILE *file = open_in(folder, name);
    double value = 0;
    if (file && fgets(line, sizeof line, file))
        for (int i = 0; i <= field; i++) value = strtod(at, &at);
    if (file) fclose(file);
    return value > 0 ? value : INFINITY;
}

/* fmin passes over the NaN that two missing numbers give. */
static void heed(allowance *allowed, const char *cgroup)
{
    static const char *const memory_files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < sizeof memory_files / sizeof *memory_files; i++)
        allowed->bytes = fmin(allowed->bytes, number_in(cgroup, memory_files[i], 0));
    allowed->cores = fmin(allowed->cores, number_in(cgroup, "cpu.max", 0) / number_in(cgroup, "cpu.max", 1));
    allowed->cores =
        fmin(allowed->cores, number_in(cgroup, "cpu.cfs_quota_us", 0) / number_in(cgroup, "cpu.cfs_period_us", 0));
    const double spare_threads = number_in(cgroup, "pids.max", 0) - number_in(cgroup, "pids.current", 0);
    allowed->cores = fmin(allowed->cores, floor(spare_threads / MEROS_TEAMS));
}

/* A container sees only the hierarchy from `top` down, at `mount`. */
static void heed_ancestors(allowance *allowed, const char *mount, const char *top, const char *path)
{
    const size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(path, top, hidden) != 0 || (path[hidden] && path[hidden] != '/')) return;
    char cgroup[PATH_MAX];
    if (snprintf(cgroup, sizeof cgroup, "%s%s", mount, path + hidden) >= PATH_MAX) return;
    for (char *end = cgroup + strlen(cgroup); end && end >= cgroup + strlen(mount); end = strrchr(cgroup, '/')) {
        *end = '\0';
        heed(allowed, cgroup);
    }
}

static bool lists(const char *options, const char *option)
{
    return hasmntopt(&(struct mntent){.mnt_opts = (char *)options}, option) != NULL;
}

/* `controller` is NULL for version 2. */
static void heed_mounts(allowance *allowed, const char *root, const char *controller, const char *path)
{
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    char *line = NULL;
    for (size_t size = 0; mounts && getline(&line, &size, mounts) > 0;) {
        char top[1024], mount[1024], type[16], options[256];
        const char *rest = strstr(line, " - ");
        if (rest && sscanf(line, "%*s %*s %*s %1023s %1023s", top, mount) == 2 &&
            sscanf(rest, " - %15s %*s %255s", type, options) == 2 &&
            (controller ? strcmp(type, "cgroup") == 0 && lists(options, controller) : strcmp(type, "cgroup2") == 0))
            heed_ancestors(allowed, mount, top, path);
    }
    free(line);
    if (mounts) fclose(mounts);
}

meros_limits meros_job_limits(const char *root)
{
    allowance allowed = {omp_get_num_procs(), (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)};
    FILE *cgroups = open_in(root, "proc/self/cgroup");
    for (char line[PATH_MAX]; cgroups && fgets(line, sizeof line, cgroups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path) continue;
        if (!*controllers) heed_mounts(&allowed, root, NULL, path);
        if (lists(controllers, "cpu")) heed_mounts(&allowed, root, "cpu", path);
        if (lists(controllers, "memory")) heed_mounts(&allowed, root, "memory", path);
        if (lists(controllers, "pids")) heed_mounts(&allowed, root, "pids", path);
    }
    if (cgroups) fclose(cgroups);
    return (meros_limits){.threads = (int)fmax(ceil(allowed.cores), 1), .memory = (size_t)allowed.bytes};
}

/* Some schedulers limit a job by its address space. Half of that is left for threads' stacks and heaps. */
static size_t within_address_space(size_t memory)
{
    struct rlimit space;
    return getrlimit(RLIMIT_AS, &space) == 0 ? MIN(memory, MAX(space.rlim_cur / 2, LEAST_MEMORY)) : memory;
}

meros_status meros_limits_complete(meros_limits *limits, meros_error *err)
{
    const meros_limits job = meros_job_limits("");
    const bool is_chosen = limits->memory && limits->memory <= job.memory;
    limits->threads = meros_startable_threads(limits->threads < 1 ? job.threads : limits->threads);
    if (!is_chosen) limits->memory = within_address_space(job.memory);
    meros_limit_mapped(limits->memory / 8);
    meros_limit_loaded(limits->memory / 8 * 3);
    if (limits->memory >= LEAST_MEMORY) return MEROS_OK;
    if (is_chosen) return meros_fail(err, MEROS_E_USAGE, "--max-memory must be at least %dM", LEAST_MEMORY >> 20);
    return meros_fail(err, MEROS_E_MEMORY, "this job's memory is %zu MiB, and meros needs at least %d MiB",
                      limits->memory >> 20, LEAST_MEMORY >> 20);
}
