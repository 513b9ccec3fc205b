/* io/structures/stream.h - bytes from memory or a file, decompressed block by block, within the limits on layers and
 * on expansion. Content decides the compression. A stream serves one thread, and must not move once it is open. */
#ifndef MEROS_STREAM_H
#define MEROS_STREAM_H
#include <archive.h>
#include <zlib.h>

#include "io/text.h"

enum { MEROS_MOST_LAYERS = 2 }; /* of compression: a web server may add one */

typedef struct {
    struct meros_stream *stream;
    z_stream gzip;
    struct archive *archive; /* for any other compression */
    meros_buffer block;
    meros_span unread; /* its first block, which told the next layer's compression */
    int64_t made;      /* the bytes that count against the limit */
} meros_layer;

/* Starts zeroed but for the first five fields. One that is not opened gives the bytes as they are, and its owner may
 * then move `at`. */
typedef struct meros_stream {
    const char *memory; /* or NULL for the descriptor; both are borrowed */
    int descriptor;
    int64_t at, end;
    size_t step; /* bytes to read or inflate at a time; may change between reads */

    int layers;
    meros_layer layer[1 + MEROS_MOST_LAYERS]; /* the first is the source */
    int64_t start, counted_from;
    meros_error failure; /* the first, worded as a refusal's cause; nothing is read after it */
} meros_stream;

bool meros_is_compressed(meros_span start);
/* Undoes whatever compression it finds. Returns the first block, which the first read gives again. */
meros_span meros_stream_open(meros_stream *stream);
/* Valid until the next read. Empty at the end, and after a failure. */
meros_span meros_stream_read(meros_stream *stream);
/* How many of the source's bytes an open stream has used up. */
int64_t meros_stream_position(const meros_stream *stream);
/* Counts the expansion afresh, once `free_bytes` more have been given. */
void meros_stream_recount(meros_stream *stream, int64_t free_bytes);
void meros_stream_close(meros_stream *stream);

/* Opens a libarchive reader, and returns libarchive's result. */
int meros_archive_open(struct archive *archive, void *context, archive_read_callback *read);
/* Words the failure of a libarchive reader that takes its bytes from this stream. */
meros_status meros_archive_failure(struct archive *archive, const meros_stream *stream, meros_error *err);

#endif
