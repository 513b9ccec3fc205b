/* io/structures/members.c - one cursor goes through the archive, and others look ahead for copies. */
#include "io/structures/members.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/map.h"
#include "io/structures/cursor.h"
#include "io/structures/names.h"

/* A member that may have copies. */
typedef struct {
    uint64_t stem;
    int64_t header;
} spot;

struct meros_members {
    const meros_inputs *inputs;
    meros_cursor in;
    bool gathers_copies, has_header, has_members, has_ended;
    meros_map paths; /* how many members have had each */
    meros_buffer path;
    /* Copies nearly always lie side by side. Only when a member has none beside it is the rest of the tar searched. */
    spot last;
    bool last_is_alone, was_searched;
    meros_buffer copies;   /* sorted spots */
    const spot *next_copy; /* of the last member, or NULL */
};

meros_status meros_members_open(meros_members **out, meros_input *file, const meros_inputs *inputs, meros_error *err)
{
    *out = NULL;
    const int descriptor = open(file->file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return meros_input_refuse_unopened(file, err);
    meros_members *members = calloc(1, sizeof *members);
    if (!members) {
        close(descriptor);
        return meros_out_of_memory(err);
    }
    const meros_cursor *in = &members->in;
    meros_cursor_start(&members->in, descriptor, file->size);
    members->inputs = inputs;
    members->gathers_copies = !inputs->every_copy && in->is_plain_tar;
    members->has_header = true;
    if (in->entries) {
        *out = members;
        return MEROS_OK;
    }
    const bool is_unread = in->damage.status && in->damage.status != MEROS_E_FORMAT;
    const meros_status status = is_unread ? meros_input_refuse(file, &in->damage, err) : MEROS_OK;
    meros_members_close(members);
    return status;
}

/* Zeroes for a member that is not named as a structure, or cannot be fetched from anywhere. */
static spot spot_of(const meros_cursor *in)
{
    if (!in->entry || !meros_has_structure_suffix(meros_span_of(in->name)) || archive_entry_sparse_count(in->entry))
        return (spot){0};
    const meros_span stem = meros_path_stem(meros_span_of(in->name));
    return (spot){XXH3_64bits(stem.at, stem.length) | 1, meros_cursor_header(in)};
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
    meros_cursor in;
    meros_buffer all = {0};
    for (meros_cursor_start_at(&in, &members->in, members->last.header); in.entry; meros_cursor_next(&in)) {
        const spot here = spot_of(&in);
        if (here.stem) meros_buffer_append(&all, &here, sizeof here);
    }
    meros_cursor_stop(&in);
    if (in.damage.status == MEROS_E_IO) members->in.damage = in.damage; /* it may not meet this one itself */
    const spot *spots = all.data;
    const size_t count = all.size / sizeof *spots;
    if (count) qsort(all.data, count, sizeof *spots, by_stem);
    for (size_t i = 0; i < count; i++)
        if ((i && spots[i - 1].stem == spots[i].stem) || (i + 1 < count && spots[i + 1].stem == spots[i].stem))
            meros_buffer_append(&members->copies, &spots[i], sizeof *spots);
    free(all.data);
    return in.damage.status != MEROS_E_MEMORY && !all.failed && !members->copies.failed;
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

static meros_status describe_end(const meros_cursor *in, meros_input *input, meros_error *err)
{
    meros_error why = in->damage;
    input->place = MEROS_IS_ARCHIVE;
    input->must_be_read = why.status != MEROS_OK;
    if (!why.status) meros_fail(&why, MEROS_E_FORMAT, "empty: is an archive without structures");
    return meros_input_refuse(input, &why, err);
}

static meros_status count_namesakes(meros_members *members, meros_input *input, meros_error *err)
{
    meros_buffer *path = &members->path;
    path->size = 0;
    meros_buffer_append(path, ".", 1);
    meros_append_path(path, meros_span_of(input->member));
    int64_t *count = path->failed ? NULL : meros_map_slot(&members->paths, path->data, path->size);
    if (!count) return meros_out_of_memory(err);
    input->namesakes = (*count)++;
    return MEROS_OK;
}

static meros_status describe(meros_members *members, const meros_cursor *in, meros_input *input, meros_error *err)
{
    if (!in->entry) return describe_end(in, input, err);
    input->place = in->is_plain_tar && !archive_entry_sparse_count(in->entry) ? MEROS_IN_TAR : MEROS_IN_STREAM;
    input->offset = meros_cursor_data(in);
    input->size = archive_entry_size(in->entry);
    if (!(input->member = strndup(in->name, PATH_MAX))) return meros_out_of_memory(err);
    if (count_namesakes(members, input, err)) return err->status;
    meros_error why = {0};
    if (strlen(input->member) == PATH_MAX)
        meros_fail(&why, MEROS_E_FORMAT, "too_large: its path is over %d bytes long", PATH_MAX - 1);
    else if (archive_entry_hardlink(in->entry) || archive_entry_symlink(in->entry))
        meros_fail(&why, MEROS_E_IO, "unreadable: is a link; pack the archive with tar -h --hard-dereference");
    return why.status ? meros_input_refuse(input, &why, err) : MEROS_OK;
}

static meros_status describe_copy(meros_members *members, meros_input *input, meros_error *err)
{
    meros_cursor in;
    meros_cursor_start_at(&in, &members->in, members->next_copy->header);
    members->next_copy = copy_after(members, members->next_copy);
    const meros_status status = describe(members, &in, input, err);
    meros_cursor_stop(&in);
    return status;
}

meros_status meros_members_next(meros_members *members, meros_input *input, meros_error *err)
{
    meros_cursor *in = &members->in;
    while (!members->next_copy && !members->has_ended) {
        if (!members->has_header) meros_cursor_next(in);
        const spot here = members->gathers_copies ? spot_of(in) : (spot){0};
        members->has_header = members->last_is_alone && here.stem != members->last.stem && !members->was_searched;
        if (members->has_header) {
            if (!search_for_copies(members)) return meros_out_of_memory(err);
            members->next_copy = copy_after(members, find(members, members->last));
        } else if (!came_early(members, here)) {
            members->last_is_alone = here.stem && here.stem != members->last.stem;
            members->last = here;
            members->next_copy = copy_after(members, find(members, here));
            members->has_ended = !in->entry;
            if (!in->entry && !in->damage.status && members->has_members) break;
            members->has_members = true;
            return describe(members, in, input, err);
        }
    }
    return members->next_copy ? describe_copy(members, input, err) : MEROS_OK;
}

meros_status meros_members_load(meros_members *members, meros_input *input, meros_error *err)
{
    meros_error why;
    if (!meros_cursor_load(&members->in, members->inputs, &input->bytes, &why)) return MEROS_OK;
    meros_buffer_free(&input->bytes);
    return meros_input_refuse(input, &why, err);
}

int64_t meros_members_position(const meros_members *members)
{
    return meros_cursor_position(&members->in);
}

void meros_members_close(meros_members *members)
{
    if (!members) return;
    meros_cursor_stop(&members->in);
    close(members->in.stream.descriptor);
    free(members->paths.entries);
    free(members->path.data);
    free(members->copies.data);
    free(members);
}
