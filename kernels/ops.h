/* kernels/ops.h - a device, and the table of operators that each back end fills.
 *
 * A device is one ordered stream of work, driven by one thread at a time. Operators may return before
 * their work is done; `download` and `finish` wait. The first failure is kept in the device, later
 * operators do nothing, and `finish` reports it: so callers check once, before they trust a result.
 * Pointers are to device memory unless they are marked "host". */
#ifndef MEROS_OPS_H
#define MEROS_OPS_H
#include <stdbool.h>

#include "base/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct meros_device meros_device;
typedef struct meros_network_ops meros_network_ops; /* kernels/network_ops.h */
typedef struct meros_scan_ops meros_scan_ops;       /* kernels/scan_ops.h */

enum {
    MEROS_SINGLE_RADIUS = 1000, /* angstroms from a chain's centre, within which it can be aligned in floats */
    MEROS_TOO_WIDE = -1
};

/* All on the host. */
typedef struct {
    meros_batch queries, targets;
    int64_t count;
    const meros_pair *pairs;
    bool fast;                /* TM-align's -fast */
    meros_alignment *results; /* [count] */
    /* Both NULL, or: partner[partner_offset[p] + i] receives the target residue aligned with residue i
     * of pair p's query, or -1. */
    const int64_t *partner_offset;
    int32_t *partner;
} meros_align_job;

typedef struct {
    void (*close)(meros_device *device);
    /* A second stream on the same card, with the same memory and limit. Close it first. NULL on the host. */
    meros_status (*open_stream)(meros_device **out, meros_device *device, meros_error *err);
    /* Aligned to 64 bytes, not cleared. NULL once the device has failed. */
    void *(*allocate)(meros_device *device, size_t bytes);
    /* Takes effect after the work already enqueued. Accepts NULL, and works after a failure. */
    void (*release)(meros_device *device, void *memory);
    /* The host's copy may be changed as soon as this returns. */
    void (*upload)(meros_device *device, void *to, const void *host, size_t bytes);
    void (*download)(meros_device *device, void *host, const void *from, size_t bytes);
    void (*wait)(meros_device *device);
    /* Host memory that `send` copies at full speed. These three are NULL on the host. */
    void *(*allocate_pinned)(meros_device *device, size_t bytes);
    void (*release_pinned)(meros_device *device, void *host);
    /* An upload beside the stream, from any thread, that returns when it is done. `to` was allocated, and last used,
     * before a `wait`. */
    meros_status (*send)(const meros_device *device, void *to, const void *host, size_t bytes, meros_error *err);
    /* Bytes that `allocate` could still give. */
    size_t (*available)(meros_device *device);
    /* The most bytes that have been in use: on a card since the last call, on the host by the whole process. */
    size_t (*peak)(const meros_device *device);
    /* Names the work up to the matching end_range, for a profiler. */
    void (*begin_range)(const char *name);
    void (*end_range)(void);

    const meros_network_ops *network;
    const meros_scan_ops *scan;
    /* TM-align on every pair. Returns when the results are there. A pair with a chain past MEROS_SINGLE_RADIUS gets
     * only an ali_len of MEROS_TOO_WIDE. */
    void (*align)(meros_device *device, const meros_align_job *job);
    /* The same in double precision, for any pair. NULL on a card. */
    void (*align_wide)(meros_device *device, const meros_align_job *job);
} meros_ops;

struct meros_device {
    const meros_ops *ops;
    char name[128];          /* for people: "NVIDIA H100", "cpu (avx2)" */
    bool is_host;            /* device pointers are host pointers */
    int threads;             /* host threads that its work may use, at least 1 */
    size_t narrow_size;      /* bytes in a MEROS_NARROW element */
    size_t batch_bytes;      /* working memory that one batch should stay within */
    size_t memory_limit;     /* on all that it holds, beyond which `allocate` fails; 0 for none */
    size_t host_bytes;       /* host memory that a card's work should stay within; 0 for any amount */
    int32_t least_share;     /* pairs of domains that are worth a device of this kind, at least 1 */
    const char *collectives; /* the module that joins such devices, or NULL where the host must */
    meros_error error;       /* the first failure since the last finish */
};

/* What a back end exports; a loadable one names it meros_backend_open. `variant` is the text after
 * the colon in "cuda:1" or "cpu:avx2", or "". */
typedef meros_status meros_backend_opener(meros_device **out, const char *variant, int threads, meros_error *err);
meros_backend_opener meros_cpu_open;

static inline bool meros_device_failed(const meros_device *device)
{
    return device->error.status != MEROS_OK;
}

/* For back ends: an allocation would pass the limit. Returns NULL. */
static inline void *meros_device_over_limit(meros_device *device, size_t bytes)
{
    meros_fail(&device->error, MEROS_E_MEMORY, "%s: %zu more bytes would pass the limit on its memory", device->name,
               bytes);
    return NULL;
}

/* Waits for the device, then reports and clears its first failure. */
static inline meros_status meros_device_finish(meros_device *device, meros_error *err)
{
    device->ops->wait(device);
    const meros_status status = device->error.status;
    if (status != MEROS_OK) *err = device->error;
    device->error.status = MEROS_OK;
    return status;
}

#ifdef __cplusplus
}
#endif
#endif
