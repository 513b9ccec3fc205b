/* host/scan/stream.h - brings a source's rows to a device, a chunk at a time. Threads of its own read the next chunk
 * and copy it to the device while that works on this one. Failures are kept in the device. */
#ifndef MEROS_SCAN_STREAM_H
#define MEROS_SCAN_STREAM_H
#include "host/scan/source.h"

typedef struct meros_stream meros_stream;

typedef struct {
    meros_device *device;
    const meros_source *source;
    int64_t first, count, chunk_rows; /* at least one row */
    bool skips_cache;
    meros_row_arrays slots[2]; /* on the device, for even and odd chunks */
} meros_stream_plan;

/* NULL once the device has failed. */
meros_stream *meros_stream_start(const meros_stream_plan *plan);
/* Waits for the next chunk, and for the device to have done with the last. No rows at the end, or after a failure. */
meros_rows meros_stream_next(meros_stream *stream);
void meros_stream_end(meros_stream *stream); /* this and the last accept NULL */

#endif
