/* io/structures/members.c - libarchive reads the headers, through callbacks that can start anywhere in the file. */
#include "io/structures/members.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/structures/names.h"
#include "io/structures/unpack.h"

enum { HEADER_BYTES = 2048, STREAM_BYTES = 1 << 18 }; /* read at a time */

typedef struct {
    struct archive *archive;
    int descriptor;
    int64_t start, at, end;
    meros_buffer block;
    size_t block_bytes;

    int result; /* libarchive's, for the header at hand */
    struct archive_entry *entry;
    const char *name;
} cursor;

/* A member that may have copies. */
typedef struct {
    uint64_t stem;
    int64_t header;
} spot;

struct meros_members {
    cursor in;
    bool is_plain_tar, gathers_copies, has_header, has_members, has_ended;
    /* Copies nearly always lie side by side. Only when a member has none beside it is the rest of the tar searched. */
    spot last;
    bool last_is_alone, was_searched;
    meros_buffer copies;   /* sorted spots */
    const spot *next_copy; /* of the last member, or NULL */
};

static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
    cursor *in = context;
    void *room = meros_buffer_reserve(&in->block, in->block_bytes);
    const ssize_t got = room ? TEMP_FAILURE_RETRY(pread(in->descriptor, room, in->block_bytes, in->at)) : -1;
    if (got < 0) archive_set_error(archive, errno, "%s", strerror(errno));
    if (got > 0) in->at += got;
    *block = room;
    return got;
}

/* Never past the end, so that libarchive notices a file that is cut short. */
static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t bytes)
{
    (void)archive;
    cursor *in = context;
    const int64_t left = in->end > in->at ? in->end - in->at : 0, skipped = bytes < left ? bytes : left;
    in->at += skipped;
    return skipped;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    cursor *in = context;
    const int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? in->at : in->end;
    return offset < -from || offset > in->end - from ? ARCHIVE_FATAL : (in->at = from + offset);
}

static void read_header(cursor *in)
{
    in->result = archive_read_next_header(in->archive, &in->entry);
    /* A warning is about a name that the locale cannot spell, or an attribute that we do not use. */
    if (in->result == ARCHIVE_WARN) in->result = ARCHIVE_OK;
    in->name = in->result == ARCHIVE_OK ? archive_entry_pathname(in->entry) : NULL;
    if (!in->name) in->name = "unnamed";
}

static void pass_side_files(cursor *in)
{
    while (in->result == ARCHIVE_OK &&
           (archive_entry_filetype(in->entry) == AE_IFDIR || meros_is_side_file(meros_span_of(in->name))))
        read_header(in);
}

/* Reads the first header of a cursor that has its file and start. False if memory ran out. */
static bool start(cursor *in, bool is_plain_tar)
{
    if (!(in->archive = is_plain_tar ? archive_read_new() : meros_archive_new())) return false;
    archive_read_support_format_tar(in->archive);
    if (!is_plain_tar) {
        archive_read_support_format_zip(in->archive);
        archive_read_set_seek_callback(in->archive, seek);
    }
    in->at = in->start;
    in->block_bytes = HEADER_BYTES;
    in->result = archive_read_open2(in->archive, in, NULL, read_block, skip_bytes, NULL);
    if (in->result == ARCHIVE_OK) read_header(in);
    return true;
}

static void stop(cursor *in)
{
    archive_read_free(in->archive);
    free(in->block.data);
}

meros_status meros_members_open(meros_members **out, const char *path, bool gathers_copies, meros_error *err)
{
    *out = NULL;
    meros_members *members = calloc(1, sizeof *members);
    if (!members) return meros_out_of_memory(err);
    cursor *in = &members->in;
    struct stat about;
    in->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const bool is_open = in->descriptor >= 0 && fstat(in->descriptor, &about) == 0;
    in->end = is_open ? about.st_size : 0;
    const meros_status status = !is_open || start(in, false) ? MEROS_OK : meros_out_of_memory(err);
    if (!is_open || status || in->result != ARCHIVE_OK) {
        meros_members_close(members);
        return status;
    }
    members->is_plain_tar = archive_filter_count(in->archive) == 1 &&
                            (archive_format(in->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    members->gathers_copies = gathers_copies && members->is_plain_tar;
    members->has_header = true;
    if (!members->is_plain_tar) in->block_bytes = STREAM_BYTES;
    pass_side_files(in);
    *out = members;
    return MEROS_OK;
}

static bool is_link(const cursor *in)
{
    return archive_entry_hardlink(in->entry) || archive_entry_symlink(in->entry);
}

/* Zeroes for a member that is not named as a structure, or cannot be fetched from anywhere. */
static spot spot_of(const cursor *in)
{
    if (in->result != ARCHIVE_OK || !meros_has_structure_suffix(meros_span_of(in->name)) ||
        archive_entry_sparse_count(in->entry))
        return (spot){0};
    const meros_span stem = meros_path_stem(meros_span_of(in->name));
    return (spot){XXH3_64bits(stem.at, stem.length) | 1, in->start + archive_read_header_position(in->archive)};
}

static int by_stem(const void *left, const void *right)
{
    const spot *a = left, *b = right;
    return a->stem != b->stem ? (a->stem > b->stem) - (a->stem < b->stem)
                              : (a->header > b->header) - (a->header < b->header);
}

/* Lists the members, from the last one on, that have copies. False if memory ran out. */
static bool search_for_copies(meros_members *members)
{
    members->was_searched = true;
    cursor in = {.descriptor = members->in.descriptor, .start = members->last.header, .end = members->in.end};
    if (!start(&in, true)) return false;
    meros_buffer all = {0};
    for (; in.result == ARCHIVE_OK; read_header(&in), pass_side_files(&in)) {
        const spot here = spot_of(&in);
        if (here.stem) meros_buffer_append(&all, &here, sizeof here);
    }
    stop(&in);
    const spot *spots = all.data;
    const size_t count = all.size / sizeof *spots;
    if (count) qsort(all.data, count, sizeof *spots, by_stem);
    for (size_t i = 0; i < count; i++)
        if ((i && spots[i - 1].stem == spots[i].stem) || (i + 1 < count && spots[i + 1].stem == spots[i].stem))
            meros_buffer_append(&members->copies, &spots[i], sizeof *spots);
    free(all.data);
    return !all.failed && !members->copies.failed;
}

static const spot *find(const meros_members *members, spot wanted)
{
    const meros_buffer *copies = &members->copies;
    return copies->size ? bsearch(&wanted, copies->data, copies->size / sizeof wanted, sizeof wanted, by_stem) : NULL;
}

static const spot *copy_after(const meros_members *members, const spot *at)
{
    const spot *end = at ? (const spot *)((const char *)members->copies.data + members->copies.size) : NULL;
    return at && at + 1 < end && at[1].stem == at->stem ? at + 1 : NULL;
}

static bool came_early(const meros_members *members, spot member)
{
    const spot *at = find(members, member);
    return at && at != members->copies.data && at[-1].stem == at->stem;
}

static meros_status describe(const meros_members *members, const cursor *in, meros_input *input, meros_error *err)
{
    meros_error why;
    if (in->result != ARCHIVE_OK) {
        input->place = MEROS_IS_ARCHIVE;
        input->must_be_read = in->result != ARCHIVE_EOF;
        if (input->must_be_read)
            meros_archive_failure(in->archive, &why);
        else
            meros_fail(&why, MEROS_E_FORMAT, "empty: is an archive without structures");
        meros_input_refuse(input, &why);
        return MEROS_OK;
    }
    input->place = members->is_plain_tar && !archive_entry_sparse_count(in->entry) ? MEROS_IN_TAR : MEROS_IN_STREAM;
    input->offset = in->start + archive_filter_bytes(in->archive, 0);
    input->size = archive_entry_size(in->entry);
    if (is_link(in)) {
        meros_fail(&why, MEROS_E_IO, "unreadable: is a link; pack the archive with tar -h --hard-dereference");
        meros_input_refuse(input, &why);
    }
    return (input->member = strdup(in->name)) ? MEROS_OK : meros_out_of_memory(err);
}

static meros_status describe_copy(meros_members *members, meros_input *input, meros_error *err)
{
    cursor in = {.descriptor = members->in.descriptor, .start = members->next_copy->header, .end = members->in.end};
    members->next_copy = copy_after(members, members->next_copy);
    const meros_status status = start(&in, true) ? describe(members, &in, input, err) : meros_out_of_memory(err);
    stop(&in);
    return status;
}

meros_status meros_members_next(meros_members *members, meros_input *input, meros_error *err)
{
    cursor *in = &members->in;
    while (!members->next_copy && !members->has_ended) {
        if (!members->has_header) {
            read_header(in);
            pass_side_files(in);
        }
        const spot here = members->gathers_copies ? spot_of(in) : (spot){0};
        members->has_header = members->last_is_alone && here.stem != members->last.stem && !members->was_searched;
        if (members->has_header) {
            if (!search_for_copies(members)) return meros_out_of_memory(err);
            members->next_copy = copy_after(members, find(members, members->last));
        } else if (!came_early(members, here)) {
            members->last_is_alone = here.stem && here.stem != members->last.stem;
            members->last = here;
            members->next_copy = copy_after(members, find(members, here));
            members->has_ended = in->result != ARCHIVE_OK;
            if (in->result == ARCHIVE_EOF && members->has_members) break;
            members->has_members = true;
            return describe(members, in, input, err);
        }
    }
    return members->next_copy ? describe_copy(members, input, err) : MEROS_OK;
}

void meros_members_load(meros_members *members, meros_input *input)
{
    meros_error why;
    if (meros_load_member(&input->bytes, members->in.archive, input->size, &why)) {
        meros_buffer_free(&input->bytes);
        meros_input_refuse(input, &why);
    }
}

int64_t meros_members_position(const meros_members *members)
{
    return archive_filter_bytes(members->in.archive, -1);
}

void meros_members_close(meros_members *members)
{
    if (!members) return;
    stop(&members->in);
    if (members->in.descriptor >= 0) close(members->in.descriptor);
    free(members->copies.data);
    free(members);
}
