/* host/api/checks.h - what the library asks of its callers' arguments, which the layers below take on trust. */
#ifndef MEROS_CHECKS_H
#define MEROS_CHECKS_H
#include "base/types.h"

/* Somewhere to word a failure, until the end of the block. */
#define MEROS_ERROR_OR_SPARE(err) ((err) ? (err) : &(meros_error){0})

static inline meros_status meros_check_given(const void *pointer, const char *name, meros_error *err)
{
    if (pointer) return MEROS_OK;
    meros_fail(err, MEROS_E_USAGE, "%s is NULL", name);
    return MEROS_E_USAGE;
}

meros_status meros_check_range(double value, double least, double most, const char *name, meros_error *err);
/* Also that none of them is NULL. */
meros_status meros_check_texts(const char *const *texts, int64_t count, const char *name, meros_error *err);

typedef enum { MEROS_TRACES, MEROS_SEQUENCES_TOO, MEROS_BACKBONES_TOO } meros_batch_needs;
meros_status meros_check_batch(const meros_batch *batch, meros_batch_needs needs, const char *name, meros_error *err);

/* `config` holds the defaults, and gets as much as the caller's version of it has. `given` may be NULL.
 * Versions are told by their sizes, so a new field must start beyond the old size, and not in its padding. */
meros_status meros_take_config(void *config, const void *given, meros_error *err);

meros_status meros_check_threads(int32_t threads, meros_error *err);
/* A config's `threads`, made at least 1. */
int meros_threads_or_all(int32_t threads);

#endif
