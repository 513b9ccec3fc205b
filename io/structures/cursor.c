/* io/structures/cursor.c - libarchive reads the format alone, from a stream that has undone any compression. */
#include "io/structures/cursor.h"

#include <archive_entry.h>
#include <stdio.h>
#include <sys/param.h>

#include "io/structures/bounds.h"
#include "io/structures/names.h"

enum { HEADER_STEP = 2048, DATA_STEP = 1 << 16, TAR_BLOCK = 512, LONGEST_PADDING = 16 << 20 }; /* bytes */

/* In a compressed tar, to pass a member is to expand it. Up to this size the limit on expansion does not hold for that,
 * so that a sparse array does not cost the structures behind it. */
static const int64_t ALWAYS_PASSED = (int64_t)4 << 30;

static la_ssize_t read_block(struct archive *archive, void *context, const void **at)
{
    (void)archive;
    meros_stream *stream = context;
    const meros_span block = meros_stream_read(stream);
    *at = block.at;
    return !block.length && stream->failure.status ? ARCHIVE_FATAL : (la_ssize_t)block.length;
}

/* Never past the end, so that libarchive notices a file that is cut short. */
static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t bytes)
{
    (void)archive;
    meros_stream *stream = context;
    const int64_t skipped = MIN(bytes, MAX(stream->end - stream->at, 0));
    stream->at += skipped;
    return skipped;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    meros_stream *stream = context;
    const int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? stream->at : stream->end;
    return offset < -from || offset > stream->end - from ? ARCHIVE_FATAL : (stream->at = from + offset);
}

static bool is_tar(const meros_cursor *cursor)
{
    return (archive_format(cursor->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
}

static void note_damage(meros_cursor *cursor)
{
    meros_error why;
    if (meros_archive_failure(cursor->archive, &cursor->stream, &why) == MEROS_E_MEMORY || !cursor->damage.status)
        cursor->damage = why;
}

/* libarchive takes a tar that stops between two members for a whole one. */
static void check_end(meros_cursor *cursor)
{
    const int64_t zeros = meros_cursor_data(cursor) - meros_cursor_header(cursor);
    if (!is_tar(cursor) || cursor->damage.status || (zeros >= TAR_BLOCK && zeros <= LONGEST_PADDING)) return;
    meros_fail(&cursor->damage, MEROS_E_FORMAT, "truncated: %s",
               zeros < TAR_BLOCK ? "lacks the mark that ends a tar" : "ends in zeros, as an unfinished download does");
}

static meros_status check_expansion(const meros_cursor *cursor, int64_t made, meros_error *err)
{
    return meros_check_expansion(meros_cursor_position(cursor) - cursor->data_position, made, err);
}

/* A zip that has lost its directory may tell no sizes, and libarchive would inflate a member however far it goes. */
static meros_status pass_data(const meros_cursor *cursor, meros_error *err)
{
    const void *block = NULL;
    size_t size = 0;
    la_int64_t made = 0;
    while (cursor->entry && !archive_entry_size_is_set(cursor->entry) &&
           archive_read_data_block(cursor->archive, &block, &size, &made) == ARCHIVE_OK)
        if (check_expansion(cursor, made, err)) return err->status;
    return MEROS_OK;
}

static void read_header(meros_cursor *cursor)
{
    const meros_status status = pass_data(cursor, &cursor->damage);
    cursor->entry = NULL;
    if (status) return;
    struct archive_entry *entry = NULL;
    int result = ARCHIVE_RETRY;
    while ((result = archive_read_next_header(cursor->archive, &entry)) == ARCHIVE_RETRY) note_damage(cursor);
    if (result == ARCHIVE_EOF) {
        check_end(cursor);
    } else if (result < ARCHIVE_WARN) { /* a warning is about a name's spelling, or an attribute that we do not use */
        note_damage(cursor);
    } else {
        cursor->entry = entry;
        cursor->entries++;
        cursor->name = archive_entry_pathname(entry);
        if (!cursor->name) cursor->name = "unnamed";
        cursor->data_position = meros_cursor_position(cursor);
        const int64_t size = archive_entry_size(entry);
        meros_stream_recount(&cursor->stream, size > 0 && size <= ALWAYS_PASSED ? size : 0);
    }
}

static void pass_side_files(meros_cursor *cursor)
{
    while (cursor->entry &&
           (archive_entry_filetype(cursor->entry) == AE_IFDIR || meros_is_side_file(meros_span_of(cursor->name))))
        read_header(cursor);
}

void meros_cursor_next(meros_cursor *cursor)
{
    read_header(cursor);
    pass_side_files(cursor);
}

static void open_archive(meros_cursor *cursor)
{
    struct archive *archive = cursor->archive = archive_read_new();
    /* Reading on past zeros finds tars that were joined, and gets to the checksum at a compressed one's end. */
    if (!archive || archive_read_support_format_tar(archive) != ARCHIVE_OK ||
        archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1") != ARCHIVE_OK ||
        (!cursor->is_plain_tar && archive_read_support_format_zip(archive) != ARCHIVE_OK)) {
        meros_out_of_memory(&cursor->damage);
        return;
    }
    if (!cursor->stream.layers) archive_read_set_skip_callback(archive, skip_bytes);
    if (!cursor->stream.layers && !cursor->is_plain_tar) archive_read_set_seek_callback(archive, seek);
    if (meros_archive_open(archive, &cursor->stream, read_block) != ARCHIVE_OK)
        note_damage(cursor);
    else
        read_header(cursor);
}

void meros_cursor_start(meros_cursor *cursor, int descriptor, int64_t size)
{
    *cursor = (meros_cursor){.stream = {.descriptor = descriptor, .end = size, .step = HEADER_STEP}};
    const meros_span first = meros_stream_open(&cursor->stream);
    if (!first.length || !*first.at) { /* any file of zeros would pass for a tar's padding */
        cursor->damage = cursor->stream.failure;
        return;
    }
    open_archive(cursor);
    if (!cursor->entry) return;
    cursor->is_plain_tar = !cursor->stream.layers && is_tar(cursor);
    if (!cursor->is_plain_tar) cursor->stream.step = DATA_STEP;
    pass_side_files(cursor);
}

void meros_cursor_start_at(meros_cursor *cursor, const meros_cursor *other, int64_t header)
{
    *cursor = (meros_cursor){
        .stream = {.descriptor = other->stream.descriptor, .at = header, .end = other->stream.end, .step = HEADER_STEP},
        .start = header,
        .is_plain_tar = true};
    open_archive(cursor);
}

void meros_cursor_stop(meros_cursor *cursor)
{
    archive_read_free(cursor->archive);
    meros_stream_close(&cursor->stream);
}

int64_t meros_cursor_header(const meros_cursor *cursor)
{
    return cursor->start + archive_read_header_position(cursor->archive);
}

int64_t meros_cursor_data(const meros_cursor *cursor)
{
    return cursor->start + archive_filter_bytes(cursor->archive, 0);
}

int64_t meros_cursor_position(const meros_cursor *cursor)
{
    return cursor->stream.layers ? meros_stream_position(&cursor->stream) : meros_cursor_data(cursor);
}

meros_status meros_cursor_load(meros_cursor *cursor, const meros_inputs *inputs, meros_buffer *to, meros_error *err)
{
    enum { STEP = 1 << 20 };
    if (archive_entry_is_encrypted(cursor->entry)) return meros_fail(err, MEROS_E_IO, "unreadable: is encrypted");
    const int64_t size = archive_entry_size(cursor->entry);
    for (;;) {
        char *room = meros_file_room(inputs, to, MAX(size - (int64_t)to->size, 0), 0, err);
        if (!room || check_expansion(cursor, (int64_t)to->size, err)) return err->status;
        const la_ssize_t got = archive_read_data(cursor->archive, room, MIN(to->capacity - to->size, STEP));
        if (got <= 0) return got ? meros_archive_failure(cursor->archive, &cursor->stream, err) : MEROS_OK;
        to->size += got;
    }
}
