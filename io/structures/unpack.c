/* io/structures/unpack.c - content decides compression and format. gzip, the common case, goes through
 * libdeflate in one call; the other compressions go through libarchive. Only zlib can stop early, so it
 * inflates the start of a file. */
#include "io/structures/unpack.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LARGEST_FILE = 1 << 30, /* bytes, compressed or not */
    READ_STEP = 1 << 20,
    MAX_LAYERS = 2, /* of compression: a web server may add one */
    START_STEP = 4096,
    PAST_MARK = 2048,
    LONGEST_START = 1 << 20
};

static void take_turn_for(meros_workspace *workspace, size_t bytes)
{
    if (bytes <= workspace->large || workspace->has_turn) return;
    pthread_mutex_lock(workspace->turn);
    workspace->has_turn = true;
}

/* Room for `bytes` more, or NULL with err set. `workspace` is NULL for a buffer that is not a workspace's. */
static char *make_room(meros_workspace *workspace, meros_buffer *buffer, size_t bytes, meros_error *err)
{
    if (workspace) take_turn_for(workspace, buffer->size + bytes);
    /* Doubling is for small files: one step to the limit copies least, and untouched pages cost nothing. */
    const bool is_huge = buffer->size + bytes > LARGEST_FILE / 4 && buffer->size + bytes > buffer->capacity;
    char *room = meros_buffer_reserve(buffer, is_huge ? LARGEST_FILE + 2 * READ_STEP - buffer->size : bytes);
    if (!room) meros_out_of_memory(err);
    return room;
}

/* Here too, `workspace` may be NULL. */
static size_t largest_file(const meros_workspace *workspace)
{
    const size_t asked = workspace ? workspace->inputs->largest_file : 0;
    return asked && asked < LARGEST_FILE ? asked : LARGEST_FILE;
}

static meros_status too_large(const meros_workspace *workspace, meros_error *err)
{
    return meros_fail(err, MEROS_E_FORMAT, "too_large: holds more than the limit of %.4g MiB",
                      (double)largest_file(workspace) / (1 << 20));
}

static void close_file(meros_workspace *workspace)
{
    if (workspace->open_path) close(workspace->descriptor);
    free(workspace->open_path);
    workspace->open_path = NULL;
}

static meros_status open_file(meros_workspace *workspace, const meros_input *input, meros_error *err)
{
    if (input->place == MEROS_IN_TAR && workspace->open_path && strcmp(workspace->open_path, input->file) == 0)
        return MEROS_OK;
    close_file(workspace);
    workspace->descriptor = open(input->file, O_RDONLY | O_CLOEXEC);
    if (workspace->descriptor < 0) return meros_fail(err, MEROS_E_IO, "unreadable: %m");
    if ((workspace->open_path = strdup(input->file))) return MEROS_OK;
    close(workspace->descriptor);
    return meros_out_of_memory(err);
}

/* Adds the input's next `bytes` to workspace->bytes, or all that it has left. Not for a pipe. */
static meros_status load_part(meros_workspace *workspace, const meros_input *input, size_t bytes, meros_error *err)
{
    meros_buffer *to = &workspace->bytes;
    const bool is_held = input->place == MEROS_IN_STREAM;
    const size_t left = (is_held ? input->bytes.size : (size_t)input->size) - to->size;
    const size_t end = to->size + (bytes < left ? bytes : left);
    if (!make_room(workspace, to, end - to->size, err)) return err->status;
    if (is_held && left) meros_buffer_append(to, (const char *)input->bytes.data + to->size, end - to->size);
    while (to->size < end) {
        const ssize_t got = pread(workspace->descriptor, (char *)to->data + to->size, end - to->size,
                                  input->offset + (int64_t)to->size);
        if (got == 0) return meros_fail(err, MEROS_E_FORMAT, "truncated: its archive ends before it does");
        if (got < 0 && errno != EINTR) return meros_fail(err, MEROS_E_IO, "unreadable: %m");
        if (got > 0) to->size += got;
    }
    return MEROS_OK;
}

/* To its end, whatever its size was. */
static meros_status load_file(meros_workspace *workspace, int64_t size, meros_error *err)
{
    meros_buffer *bytes = &workspace->bytes;
    for (bytes->size = 0; bytes->size <= largest_file(workspace);) {
        const size_t step = (int64_t)bytes->size < size ? size - bytes->size : READ_STEP;
        char *room = make_room(workspace, bytes, step, err);
        if (!room) return err->status;
        const ssize_t got = read(workspace->descriptor, room, step);
        if (got == 0) return MEROS_OK;
        if (got < 0 && errno != EINTR) return meros_fail(err, MEROS_E_IO, "unreadable: %m");
        if (got > 0) bytes->size += got;
    }
    return too_large(workspace, err);
}

struct archive *meros_archive_new(void)
{
    struct archive *archive = archive_read_new();
    if (!archive) return NULL;
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_compress(archive);
    return archive;
}

meros_status meros_archive_failure(struct archive *archive, meros_error *err)
{
    const char *cause = archive_error_string(archive);
    return meros_fail(err, MEROS_E_FORMAT, "truncated: is cut short or damaged (%s)", cause ? cause : "no detail");
}

static meros_status read_archive_data(meros_workspace *workspace, meros_buffer *to, struct archive *archive,
                                      size_t expected, meros_error *err)
{
    for (to->size = 0; to->size <= largest_file(workspace);) {
        /* A byte beyond what is expected shows the end, and the buffer need not grow for it. */
        const size_t step = to->size <= expected ? expected + 1 - to->size : READ_STEP;
        char *room = make_room(workspace, to, step, err);
        if (!room) return err->status;
        const la_ssize_t got = archive_read_data(archive, room, step);
        if (got == 0) return MEROS_OK;
        if (got < 0) return meros_archive_failure(archive, err);
        to->size += got;
    }
    return too_large(workspace, err);
}

meros_status meros_load_member(meros_buffer *to, struct archive *archive, int64_t size, meros_error *err)
{
    return size > LARGEST_FILE ? too_large(NULL, err) : read_archive_data(NULL, to, archive, size, err);
}

static bool starts_with(const char *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static bool is_gzip(const char *data, size_t size)
{
    return starts_with(data, size, "\x1f\x8b");
}

/* As libarchive numbers them; 0 for none. */
static int compression_of(const meros_buffer *bytes)
{
    static const struct {
        const char *magic;
        int filter;
    } known[] = {{"\x1f\x8b", ARCHIVE_FILTER_GZIP},         {"\x28\xb5\x2f\xfd", ARCHIVE_FILTER_ZSTD},
                 {"\x50\x2a\x4d\x18", ARCHIVE_FILTER_ZSTD}, /* pzstd's skippable frame */
                 {"\xfd\x37zXZ", ARCHIVE_FILTER_XZ},        {"BZh", ARCHIVE_FILTER_BZIP2},
                 {"\x04\x22\x4d\x18", ARCHIVE_FILTER_LZ4},  {"\x1f\x9d", ARCHIVE_FILTER_COMPRESS}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (starts_with(bytes->data, bytes->size, known[i].magic)) return known[i].filter;
    return ARCHIVE_FILTER_NONE;
}

/* libdeflate needs room for a whole member. It gets the size in the trailer, which is wrong for a damaged file or
 * one of several members (bgzip); then as much as needs no turn; then the limit. */
static meros_status inflate_gzip(meros_workspace *workspace, meros_error *err)
{
    if (!workspace->inflater && !(workspace->inflater = libdeflate_alloc_decompressor()))
        return meros_out_of_memory(err);
    const char *in = workspace->bytes.data;
    meros_buffer *out = &workspace->spare;
    out->size = 0;
    size_t left = workspace->bytes.size;
    uint32_t stated = 0;
    if (left >= sizeof stated) memcpy(&stated, in + left - sizeof stated, sizeof stated);
    const size_t most = largest_file(workspace), large = workspace->large < most ? workspace->large : most;
    for (size_t limit = stated < large ? stated : large; is_gzip(in, left);) {
        char *room = make_room(workspace, out, limit - out->size, err);
        if (!room) return err->status;
        size_t used = 0, made = 0;
        const enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(workspace->inflater, in, left, room, limit - out->size, &used, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            in += used;
            left -= used;
            out->size += made;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return meros_fail(err, MEROS_E_FORMAT, "truncated: its gzip stream is cut short or damaged");
        } else if (limit == most) {
            return too_large(workspace, err);
        } else {
            limit = limit < large ? large : most;
        }
    }
    return MEROS_OK;
}

/* One layer. Left to itself, libarchive undoes many at once, and no limit would hold for the inner ones. */
static meros_status expand_other(meros_workspace *workspace, meros_error *err)
{
    struct archive *archive = archive_read_new();
    if (!archive) return meros_out_of_memory(err);
    struct archive_entry *entry = NULL;
    const int filter = compression_of(&workspace->bytes);
    /* That of compress cannot be appended, since it reads at once. Its tables are small and fixed. */
    int result = filter == ARCHIVE_FILTER_COMPRESS ? archive_read_support_filter_compress(archive)
                                                   : archive_read_append_filter(archive, filter);
    if (result == ARCHIVE_OK) result = archive_read_set_format(archive, ARCHIVE_FORMAT_RAW);
    if (result == ARCHIVE_OK) result = archive_read_open_memory(archive, workspace->bytes.data, workspace->bytes.size);
    if (result == ARCHIVE_OK) result = archive_read_next_header(archive, &entry);
    const meros_status status = result == ARCHIVE_OK ? read_archive_data(workspace, &workspace->spare, archive, 0, err)
                                                     : meros_archive_failure(archive, err);
    archive_read_free(archive);
    return status;
}

static meros_status decompress(meros_workspace *workspace, meros_error *err)
{
    for (int layer = 0; compression_of(&workspace->bytes); layer++) {
        if (layer == MAX_LAYERS)
            return meros_fail(err, MEROS_E_FORMAT, "not_structure: is compressed more than %d times over", MAX_LAYERS);
        const bool gzip = is_gzip(workspace->bytes.data, workspace->bytes.size);
        if (gzip ? inflate_gzip(workspace, err) : expand_other(workspace, err)) return err->status;
        const meros_buffer expanded = workspace->spare;
        workspace->spare = workspace->bytes;
        workspace->bytes = expanded;
    }
    return MEROS_OK;
}

static meros_status clean(meros_buffer *bytes, meros_span *text, meros_error *err)
{
    meros_error not_text;
    if (!meros_text_clean(text, bytes, &not_text)) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "not_structure: %s", not_text.message);
}

static meros_status prepare(meros_workspace *workspace, const meros_input *input, meros_error *err)
{
    workspace->bytes.size = workspace->spare.size = 0;
    if (input->size > (int64_t)largest_file(workspace)) return too_large(workspace, err);
    return input->place == MEROS_IN_STREAM ? MEROS_OK : open_file(workspace, input, err);
}

meros_status meros_unpack(meros_workspace *workspace, meros_input *input, meros_span *text, meros_error *err)
{
    if (prepare(workspace, input, err)) return err->status;
    if (input->place == MEROS_IN_STREAM) {
        take_turn_for(workspace, input->bytes.size);
        free(workspace->bytes.data);
        workspace->bytes = input->bytes;
        input->bytes = (meros_buffer){0};
    } else if (input->place == MEROS_IN_TAR ? load_part(workspace, input, SIZE_MAX, err)
                                            : load_file(workspace, input->size, err)) {
        return err->status;
    }
    return decompress(workspace, err) ? err->status : clean(&workspace->bytes, text, err);
}

/* How much of a text that is still growing is wanted. `searched` starts at 0, and is for the next call. */
static size_t wanted_of(const meros_buffer *text, const char *const *marks, size_t *searched)
{
    const char *start = text->data;
    for (; *marks; marks++) {
        const size_t from = *searched > strlen(*marks) ? *searched - strlen(*marks) : 0;
        const char *mark = memmem(start + from, text->size - from, *marks, strlen(*marks));
        if (mark) return (size_t)(mark - start) + PAST_MARK;
    }
    *searched = text->size;
    return LONGEST_START;
}

/* Adds to workspace->spare, unless the stream has ended or is damaged. */
static meros_status inflate_more(meros_workspace *workspace, const meros_input *input, z_stream *stream,
                                 meros_error *err)
{
    meros_buffer *in = &workspace->bytes, *out = &workspace->spare;
    if (!(stream->next_out = (Bytef *)make_room(workspace, out, START_STEP, err))) return err->status;
    stream->avail_out = START_STEP;
    for (int result = Z_OK; result == Z_OK && stream->avail_out && in->size < LONGEST_START;) {
        if (stream->total_in == in->size && load_part(workspace, input, START_STEP, err)) return err->status;
        stream->next_in = (Bytef *)in->data + stream->total_in;
        stream->avail_in = in->size - stream->total_in;
        result = inflate(stream, Z_NO_FLUSH);
    }
    out->size += START_STEP - stream->avail_out;
    return MEROS_OK;
}

meros_status meros_unpack_start(meros_workspace *workspace, meros_input *input, const char *const *marks,
                                meros_span *text, meros_error *err)
{
    enum { GZIP_WRAPPER = 16 };
    *text = meros_span_of("");
    if (input->place == MEROS_IN_FILE && !input->size) return MEROS_OK; /* opening a pipe may never end */
    if (prepare(workspace, input, err) || load_part(workspace, input, START_STEP, err)) return err->status;
    const bool gzip = is_gzip(workspace->bytes.data, workspace->bytes.size);
    if (!gzip && compression_of(&workspace->bytes)) return meros_unpack(workspace, input, text, err);
    z_stream stream = {0};
    if (gzip && inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) return meros_out_of_memory(err);
    meros_buffer *start = gzip ? &workspace->spare : &workspace->bytes;
    meros_status status = MEROS_OK;
    for (size_t before = SIZE_MAX, searched = 0, wanted = LONGEST_START;
         !status && start->size != before && start->size < wanted;) {
        before = start->size;
        status = gzip ? inflate_more(workspace, input, &stream, err) : load_part(workspace, input, START_STEP, err);
        if (!status && wanted == LONGEST_START) wanted = wanted_of(start, marks, &searched);
    }
    if (gzip) inflateEnd(&stream);
    if (status || clean(start, text, err)) return err->status;
    while (text->length && text->at[text->length - 1] != '\n') text->length--;
    return MEROS_OK;
}

void meros_workspace_rest(meros_workspace *workspace)
{
    if (workspace->has_turn || workspace->bytes.failed || workspace->spare.failed) {
        meros_buffer_free(&workspace->bytes);
        meros_buffer_free(&workspace->spare);
    }
    if (workspace->has_turn) pthread_mutex_unlock(workspace->turn);
    workspace->has_turn = false;
    /* The next gzip file then expands into the same pages, which are mapped and perhaps cached. */
    if (workspace->bytes.capacity > workspace->spare.capacity) {
        const meros_buffer larger = workspace->bytes;
        workspace->bytes = workspace->spare;
        workspace->spare = larger;
    }
}

void meros_workspace_free(meros_workspace *workspace)
{
    meros_workspace_rest(workspace);
    close_file(workspace);
    free(workspace->bytes.data);
    free(workspace->spare.data);
    libdeflate_free_decompressor(workspace->inflater);
}
