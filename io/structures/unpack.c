/* io/structures/unpack.c - a sound gzip file, the common case, goes through libdeflate in one call. All else that is
 * compressed goes through a stream, which also words what is wrong with it. */
#include "io/structures/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "io/structures/bounds.h"
#include "io/structures/stream.h"

enum { STREAM_STEP = 1 << 17, START_STEP = 4096, PAST_MARK = 2048, LONGEST_START = 1 << 20 }; /* bytes */

static meros_span span_of(const meros_buffer *buffer)
{
    return (meros_span){buffer->data, buffer->size};
}

static void take_turn_for(meros_workspace *workspace, uint64_t bytes)
{
    if (!workspace->turn || bytes <= workspace->large || workspace->has_turn) return;
    pthread_mutex_lock(workspace->turn);
    workspace->has_turn = true;
}

/* In one of the workspace's two buffers. NULL with err set. */
static char *make_room(meros_workspace *workspace, meros_buffer *buffer, uint64_t bytes, meros_error *err)
{
    take_turn_for(workspace, buffer->size + bytes);
    const size_t held = workspace->bytes.size + workspace->spare.size - buffer->size;
    return meros_file_room(workspace->inputs, buffer, bytes, held, err);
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
    if (workspace->descriptor < 0) return meros_fail(err, MEROS_E_IO, "unreadable: cannot open: %m");
    if ((workspace->open_path = strdup(input->file))) return MEROS_OK;
    close(workspace->descriptor);
    return meros_out_of_memory(err);
}

/* A file is read to its end, whatever its size was: it may be a pipe. */
static meros_status load(meros_workspace *workspace, const meros_input *input, meros_error *err)
{
    meros_buffer *to = &workspace->bytes;
    const bool is_member = input->place == MEROS_IN_TAR;
    for (;;) {
        const int64_t left = MAX(input->size - (int64_t)to->size, 0);
        char *room = make_room(workspace, to, left, err);
        if (!room) return err->status;
        if (is_member && !left) return MEROS_OK;
        const ssize_t got =
            TEMP_FAILURE_RETRY(is_member ? pread(workspace->descriptor, room, left, input->offset + (int64_t)to->size)
                                         : read(workspace->descriptor, room, to->capacity - to->size));
        if (got < 0) return meros_fail(err, MEROS_E_IO, "unreadable: cannot read: %m");
        if (got == 0)
            return is_member ? meros_fail(err, MEROS_E_FORMAT, "truncated: its archive ends before it does") : MEROS_OK;
        to->size += got;
    }
}

static bool is_usual_expansion(size_t taken, size_t made)
{
    enum { TIMES = 10, ANY_FILE = 16 << 20 };
    return made <= MAX(TIMES * taken, ANY_FILE);
}

/* libdeflate needs room for a whole member. The trailer gives the size of the last, and bgzip's are small. False
 * unless all went well, and the file has expanded as structures do. */
static bool inflate_at_once(meros_workspace *workspace)
{
    enum { LEAST_GZIP = 18, BGZIP_MEMBER = 1 << 16 };
    const meros_span in = span_of(&workspace->bytes);
    if (in.length < LEAST_GZIP || memcmp(in.at, "\x1f\x8b", 2) != 0) return false;
    uint32_t stated = 0;
    memcpy(&stated, in.at + in.length - sizeof stated, sizeof stated);
    const size_t member = stated ? stated : BGZIP_MEMBER;
    if (!is_usual_expansion(in.length, member)) return false;
    if (!workspace->inflater && !(workspace->inflater = libdeflate_alloc_decompressor())) return false;
    meros_buffer *out = &workspace->spare;
    for (size_t taken = 0, used = 0, made = 0; taken < in.length; taken += used, out->size += made) {
        meros_error ignored;
        char *room = is_usual_expansion(taken, out->size) ? make_room(workspace, out, member, &ignored) : NULL;
        if (!room || libdeflate_gzip_decompress_ex(workspace->inflater, in.at + taken, in.length - taken, room, member,
                                                   &used, &made) != LIBDEFLATE_SUCCESS)
            return false;
    }
    return !meros_is_compressed(span_of(out));
}

/* Adds the stream's next block to a buffer. False at the end, and on failure. */
static bool add_block(meros_workspace *workspace, meros_buffer *to, meros_stream *stream)
{
    const meros_span block = meros_stream_read(stream);
    char *room = block.length ? make_room(workspace, to, block.length, &stream->failure) : NULL;
    if (!room) return false;
    memcpy(room, block.at, block.length);
    to->size += block.length;
    return true;
}

static meros_status finish(meros_stream *stream, meros_error *err)
{
    meros_stream_close(stream);
    if (stream->failure.status) *err = stream->failure;
    return stream->failure.status;
}

static meros_status decompress(meros_workspace *workspace, meros_error *err)
{
    const meros_buffer compressed = workspace->bytes;
    if (!inflate_at_once(workspace)) {
        workspace->spare.size = 0;
        meros_stream stream = {.memory = compressed.data, .end = (int64_t)compressed.size, .step = STREAM_STEP};
        meros_stream_open(&stream);
        while (add_block(workspace, &workspace->spare, &stream)) continue;
        if (finish(&stream, err)) return err->status;
    }
    workspace->bytes = workspace->spare;
    workspace->spare = compressed;
    if (workspace->has_turn) meros_buffer_free(&workspace->spare);
    return MEROS_OK;
}

static bool is_tar(meros_span bytes)
{
    enum { MAGIC = 257 };
    return bytes.length > MAGIC && meros_span_starts(meros_span_after(bytes, MAGIC), "ustar");
}

static meros_status clean(meros_buffer *bytes, meros_span *text, meros_error *err)
{
    meros_error why;
    if (!meros_text_clean(text, bytes, &why)) return MEROS_OK;
    if (why.status == MEROS_E_MEMORY) return meros_no_room(bytes->size, err);
    return meros_fail(err, MEROS_E_FORMAT, "not_structure: %s",
                      is_tar(span_of(bytes)) ? "is a tar, not text" : why.message);
}

meros_status meros_unpack(meros_workspace *workspace, meros_input *input, meros_span *text, meros_error *err)
{
    workspace->bytes.size = workspace->spare.size = 0;
    if (meros_check_size(workspace->inputs, input->size, 0, err)) return err->status;
    if (input->place == MEROS_IN_STREAM) {
        take_turn_for(workspace, input->bytes.size);
        free(workspace->bytes.data);
        workspace->bytes = input->bytes;
        input->bytes = (meros_buffer){0};
    } else if (open_file(workspace, input, err) || load(workspace, input, err)) {
        return err->status;
    }
    if (meros_is_compressed(span_of(&workspace->bytes)) && decompress(workspace, err)) return err->status;
    return clean(&workspace->bytes, text, err);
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

meros_status meros_unpack_start(meros_workspace *workspace, const meros_input *input, const char *const *marks,
                                meros_span *text, meros_error *err)
{
    *text = meros_span_of("");
    const bool is_held = input->place == MEROS_IN_STREAM;
    const int64_t start = is_held ? 0 : input->offset, size = is_held ? (int64_t)input->bytes.size : input->size;
    if (!size) return MEROS_OK; /* opening a pipe may never end */
    if (meros_check_size(workspace->inputs, size, 0, err) || (!is_held && open_file(workspace, input, err)))
        return err->status;
    meros_buffer *bytes = &workspace->bytes;
    bytes->size = workspace->spare.size = 0;
    meros_stream stream = {.memory = input->bytes.data,
                           .descriptor = workspace->descriptor,
                           .at = start,
                           .end = start + size,
                           .step = START_STEP};
    meros_stream_open(&stream);
    for (size_t searched = 0, wanted = LONGEST_START; bytes->size < wanted && add_block(workspace, bytes, &stream);)
        if (wanted == LONGEST_START) wanted = wanted_of(bytes, marks, &searched);
    /* Damage further on does not spoil what came before it. */
    const meros_status status = finish(&stream, err);
    if ((status && status != MEROS_E_FORMAT) || clean(bytes, text, err)) return err->status;
    while (text->length && text->at[text->length - 1] != '\n') text->length--;
    return MEROS_OK;
}

void meros_workspace_rest(meros_workspace *workspace)
{
    if (workspace->has_turn) {
        meros_buffer_free(&workspace->bytes);
        meros_buffer_free(&workspace->spare);
        pthread_mutex_unlock(workspace->turn);
        workspace->has_turn = false;
    }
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
