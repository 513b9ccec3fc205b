/* io/structures/stream.c - zlib undoes gzip, since libarchive does not check its CRC. libarchive undoes the others, one
 * layer to a reader: left to itself it stacks up to 25, and no limit would hold for the inner ones. */
#include "io/structures/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "io/structures/bounds.h"

typedef struct {
    const char *magic; /* ? is any byte */
    const char *name;
    int filter;
    int (*support)(struct archive *);
} compression;

static const compression COMPRESSIONS[] = {
    {"\x1f\x8b", "gzip", ARCHIVE_FILTER_GZIP, NULL},
    {"\x28\xb5\x2f\xfd", "zstd", ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd},
    {"?\x2a\x4d\x18", "zstd", ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd}, /* pzstd's skippable frame */
    {"\xfd\x37zXZ", "xz", ARCHIVE_FILTER_XZ, archive_read_support_filter_xz},
    {"BZh?1AY&SY", "bzip2", ARCHIVE_FILTER_BZIP2, archive_read_support_filter_bzip2},
    {"BZh?\x17rE8P", "bzip2", ARCHIVE_FILTER_BZIP2, archive_read_support_filter_bzip2}, /* with no content */
    {"\x04\x22\x4d\x18", "lz4", ARCHIVE_FILTER_LZ4, archive_read_support_filter_lz4},
    {"\x02\x21\x4c\x18", "lz4", ARCHIVE_FILTER_LZ4, archive_read_support_filter_lz4}, /* its legacy frame */
    {"\x1f\x9d", "compress", ARCHIVE_FILTER_COMPRESS, archive_read_support_filter_compress}};

static const meros_span NOTHING = {"", 0};

static const compression *compression_of(meros_span start)
{
    for (size_t c = 0; c < sizeof COMPRESSIONS / sizeof *COMPRESSIONS; c++) {
        const char *magic = COMPRESSIONS[c].magic;
        size_t i = 0;
        while (magic[i] && i < start.length && (magic[i] == '?' || magic[i] == start.at[i])) i++;
        if (!magic[i]) return &COMPRESSIONS[c];
    }
    return NULL;
}

bool meros_is_compressed(meros_span start)
{
    return compression_of(start) != NULL;
}

meros_status meros_archive_failure(struct archive *archive, const meros_stream *stream, meros_error *err)
{
    if (stream->failure.status) {
        *err = stream->failure;
        return err->status;
    }
    if (archive_errno(archive) == ENOMEM) return meros_out_of_memory(err);
    const char *detail = archive_error_string(archive);
    return meros_fail(err, MEROS_E_FORMAT, "truncated: is cut short or damaged (%s)", detail ? detail : "no detail");
}

int meros_archive_open(struct archive *archive, void *context, archive_read_callback *read)
{
    /* archive_read_open takes these steps too, but crashes if the first runs out of memory. */
    errno = 0;
    int result = archive_read_set_callback_data(archive, context);
    if (result == ARCHIVE_OK) result = archive_read_set_read_callback(archive, read);
    if (result == ARCHIVE_OK) result = archive_read_open1(archive);
    /* Or a format whose test ran out of memory would pass for an unknown one. */
    if (result != ARCHIVE_OK && errno == ENOMEM) archive_set_error(archive, ENOMEM, "out of memory");
    return result;
}

static meros_span read_layer(meros_layer *layer);

static char *block_of(meros_layer *layer)
{
    char *room = meros_buffer_reserve(&layer->block, layer->stream->step);
    if (!room) meros_out_of_memory(&layer->stream->failure);
    return room;
}

static meros_span read_source(meros_stream *stream)
{
    const size_t wanted = (size_t)MIN(MAX(stream->end - stream->at, 0), (int64_t)stream->step);
    if (!wanted) return NOTHING;
    meros_span block = {stream->memory ? stream->memory + stream->at : block_of(stream->layer), wanted};
    if (!block.at) return NOTHING;
    if (!stream->memory) {
        const ssize_t got = TEMP_FAILURE_RETRY(pread(stream->descriptor, (char *)block.at, wanted, stream->at));
        if (got < 0) meros_fail(&stream->failure, MEROS_E_IO, "unreadable: cannot read: %m");
        block.length = MAX(got, 0);
    }
    stream->at += (int64_t)block.length;
    return block;
}

/* Gives what came before a failure too. Blanks and NULs may lie between and after gzip's members. */
static meros_span read_gzip(meros_layer *layer)
{
    meros_error *failure = &layer->stream->failure;
    z_stream *gzip = &layer->gzip;
    const char *room = block_of(layer);
    if (!room) return NOTHING;
    gzip->next_out = (Bytef *)room;
    gzip->avail_out = layer->stream->step;
    while (gzip->avail_out && !failure->status) {
        if (!gzip->avail_in) {
            const meros_span in = read_layer(layer - 1);
            gzip->next_in = (Bytef *)in.at;
            gzip->avail_in = in.length;
        }
        const bool is_between_members = !gzip->total_in;
        if (failure->status || (is_between_members && !gzip->avail_in)) break;
        if (is_between_members && *gzip->next_in <= ' ' && *gzip->next_in != 0x1f) {
            gzip->next_in++, gzip->avail_in--;
            continue;
        }
        const int result = inflate(gzip, Z_NO_FLUSH);
        if (result == Z_STREAM_END)
            inflateReset(gzip);
        else if (result == Z_MEM_ERROR)
            meros_out_of_memory(failure);
        else if (result == Z_BUF_ERROR)
            meros_fail(failure, MEROS_E_FORMAT, "truncated: its gzip stream is cut short");
        else if (result != Z_OK)
            meros_fail(failure, MEROS_E_FORMAT, "truncated: its gzip stream is damaged (%s)",
                       gzip->msg ? gzip->msg : "no detail");
    }
    return (meros_span){room, (size_t)((char *)gzip->next_out - room)};
}

static void note_failure(const meros_layer *layer)
{
    meros_stream *stream = layer->stream;
    if (!stream->failure.status) meros_archive_failure(layer->archive, stream, &stream->failure);
}

static meros_span read_other(const meros_layer *layer)
{
    const void *block = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    const int result = archive_read_data_block(layer->archive, &block, &size, &offset);
    if (result != ARCHIVE_OK && result != ARCHIVE_EOF) note_failure(layer);
    return result == ARCHIVE_OK && size ? (meros_span){block, size} : NOTHING;
}

static meros_span read_layer(meros_layer *layer)
{
    meros_stream *stream = layer->stream;
    meros_span block = layer->unread;
    layer->unread = NOTHING;
    if (block.length) return block;
    if (stream->failure.status) return NOTHING;
    if (layer == stream->layer) return read_source(stream);
    if (meros_check_expansion(meros_stream_position(stream) - stream->counted_from, layer->made, &stream->failure))
        return NOTHING;
    block = layer->archive ? read_other(layer) : read_gzip(layer);
    layer->made += (int64_t)block.length;
    return block;
}

static la_ssize_t feed(struct archive *archive, void *context, const void **at)
{
    (void)archive;
    meros_layer *below = context;
    const meros_span block = read_layer(below);
    *at = block.at;
    return !block.length && below->stream->failure.status ? ARCHIVE_FATAL : (la_ssize_t)block.length;
}

static void open_other(meros_layer *layer, const compression *kind)
{
    meros_error *failure = &layer->stream->failure;
    struct archive *archive = layer->archive = archive_read_new();
    if (!archive) {
        meros_out_of_memory(failure);
        return;
    }
    int result = kind->support(archive);
    if (result == ARCHIVE_WARN) { /* it would start an external program */
        meros_fail(failure, MEROS_E_IO, "unreadable: is compressed with %s, which this libarchive was built without",
                   kind->name);
        return;
    }
    /* That of compress cannot be appended, since it reads at once. Its tables are small and fixed. */
    if (result == ARCHIVE_OK && kind->filter != ARCHIVE_FILTER_COMPRESS)
        result = archive_read_append_filter(archive, kind->filter);
    if (result == ARCHIVE_OK) result = archive_read_set_format(archive, ARCHIVE_FORMAT_RAW);
    if (result == ARCHIVE_OK) result = meros_archive_open(archive, layer - 1, feed);
    struct archive_entry *entry = NULL;
    if (result == ARCHIVE_OK) result = archive_read_next_header(archive, &entry);
    if (result != ARCHIVE_OK) note_failure(layer);
}

meros_span meros_stream_open(meros_stream *stream)
{
    enum { GZIP_WRAPPER = 16 };
    for (stream->start = stream->at;;) {
        const meros_span start = meros_stream_read(stream);
        const compression *kind = compression_of(start);
        if (!kind) return stream->layer[stream->layers].unread = start;
        if (stream->failure.status) return NOTHING;
        if (stream->layers == MEROS_MOST_LAYERS) {
            meros_fail(&stream->failure, MEROS_E_FORMAT, "too_large: is compressed more than %d times over",
                       MEROS_MOST_LAYERS);
            return NOTHING;
        }
        stream->layer[stream->layers].unread = start;
        meros_layer *layer = &stream->layer[++stream->layers];
        layer->stream = stream;
        if (kind->support)
            open_other(layer, kind);
        else if (inflateInit2(&layer->gzip, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
            meros_out_of_memory(&stream->failure);
    }
}

meros_span meros_stream_read(meros_stream *stream)
{
    stream->layer->stream = stream;
    return read_layer(&stream->layer[stream->layers]);
}

int64_t meros_stream_position(const meros_stream *stream)
{
    const meros_layer *first = &stream->layer[1];
    return first->archive ? archive_filter_bytes(first->archive, -1)
                          : stream->at - stream->start - first->gzip.avail_in;
}

void meros_stream_recount(meros_stream *stream, int64_t free_bytes)
{
    stream->counted_from = meros_stream_position(stream);
    for (int i = 1; i <= stream->layers; i++) stream->layer[i].made = -free_bytes;
}

void meros_stream_close(meros_stream *stream)
{
    for (meros_layer *layer = stream->layer + stream->layers; layer > stream->layer; layer--) {
        archive_read_free(layer->archive);
        inflateEnd(&layer->gzip);
        free(layer->block.data);
    }
    free(stream->layer->block.data);
}
