/* host/api/checks.c - each message names the argument, and the place in it. */
#include "host/api/checks.h"

#include <string.h>

#include "host/devices/limits.h"
#include "io/chains.h"

meros_status meros_check_range(double value, double least, double most, const char *name, meros_error *err)
{
    if (value >= least && value <= most) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "%s is %.12g, and must be from %.12g to %.12g", name, value, least, most);
}

meros_status meros_check_texts(const char *const *texts, int64_t count, const char *name, meros_error *err)
{
    if (count < 0) return meros_fail(err, MEROS_E_USAGE, "%s has a count of %lld", name, (long long)count);
    if (count && meros_check_given(texts, name, err)) return err->status;
    for (int64_t i = 0; i < count; i++)
        if (!texts[i]) return meros_fail(err, MEROS_E_USAGE, "%s[%lld] is NULL", name, (long long)i);
    return MEROS_OK;
}

static meros_status check_offsets(const meros_batch *batch, const char *name, meros_error *err)
{
    if (batch->offset[0] < 0) return meros_fail(err, MEROS_E_USAGE, "%s: offset[0] is negative", name);
    for (int32_t s = 0; s < batch->count; s++) {
        const int64_t start = batch->offset[s], end = batch->offset[s + 1];
        if (end < start)
            return meros_fail(err, MEROS_E_USAGE, "%s: offset[%d] is less than the one before", name, s + 1);
        if (end - start < MEROS_MIN_DOMAIN || end - start > MEROS_MAX_LENGTH)
            return meros_fail(err, MEROS_E_USAGE, "%s: structure %d has %lld residues, and must have %d to %d", name, s,
                              (long long)(end - start), MEROS_MIN_DOMAIN, MEROS_MAX_LENGTH);
    }
    return MEROS_OK;
}

static meros_status check_structure(const meros_batch *batch, int32_t s, meros_batch_needs needs, const char *name,
                                    meros_error *err)
{
    const int64_t first = batch->offset[s], length = meros_batch_length(batch, s);
    if (!meros_trace_is_sane(batch->ca + 3 * first, length) ||
        (needs == MEROS_BACKBONES_TOO && !meros_trace_is_sane(batch->backbone + 6 * first, 2 * length)))
        return meros_fail(err, MEROS_E_USAGE,
                          "%s: structure %d has a coordinate that is not finite, or is over %d angstroms across", name,
                          s, MEROS_MAX_EXTENT);
    for (int64_t i = 0; needs != MEROS_TRACES && i < length; i++) {
        const unsigned char letter = batch->sequence[first + i];
        if (letter < 'A' || letter > 'Z')
            return meros_fail(err, MEROS_E_USAGE,
                              "%s: residue %lld of structure %d has the code 0x%02x, which is no upper-case letter",
                              name, (long long)i, s, letter);
    }
    return MEROS_OK;
}

meros_status meros_check_batch(const meros_batch *batch, meros_batch_needs needs, const char *name, meros_error *err)
{
    if (meros_check_given(batch, name, err)) return err->status;
    if (batch->count < 0) return meros_fail(err, MEROS_E_USAGE, "%s: count is negative", name);
    if (!batch->count) return MEROS_OK;
    if (!batch->offset || !batch->ca || (needs != MEROS_TRACES && !batch->sequence))
        return meros_fail(err, MEROS_E_USAGE, "%s: %s is NULL", name,
                          !batch->offset ? "offset"
                          : !batch->ca   ? "ca"
                                         : "sequence");
    if (needs == MEROS_BACKBONES_TOO && !batch->backbone)
        return meros_fail(err, MEROS_E_USAGE, "%s: this segmenter needs the backbone, which is missing", name);
    if (check_offsets(batch, name, err)) return err->status;
    for (int32_t s = 0; s < batch->count; s++)
        if (check_structure(batch, s, needs, name, err)) return err->status;
    return MEROS_OK;
}

meros_status meros_take_config(void *config, const void *given, meros_error *err)
{
    if (!given) return MEROS_OK;
    const size_t size = *(const size_t *)given, own_size = *(const size_t *)config;
    if (size < sizeof size || size > own_size || size % _Alignof(size_t))
        return meros_fail(err, MEROS_E_USAGE,
                          "the config did not start from its defaults, or is of a version after " MEROS_VERSION);
    memcpy((char *)config + sizeof size, (const char *)given + sizeof size, size - sizeof size);
    return MEROS_OK;
}

meros_status meros_check_threads(int32_t threads, meros_error *err)
{
    enum { MOST_THREADS = 1024 };
    return threads < 1 ? MEROS_OK : meros_check_range(threads, 1, MOST_THREADS, "threads", err);
}

int meros_threads_or_all(int32_t threads)
{
    return threads > 0 ? threads : meros_job_limits("").threads;
}
