/* io/structures/walk_members.c - the members of a tar or zip file, in its order. Nothing is written to disk. */
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "io/structures/names.h"
#include "io/structures/sources.h"

enum {
    BLOCK_BYTES = 1 << 18,
    LARGEST_POSTPONED = 1 << 20 /* a larger copy is parsed, which takes less memory than keeping its bytes */
};

typedef struct {
    meros_source source;
    const meros_item *whole;
    struct archive *archive;
    bool every_copy, has_members, has_ended;
    meros_map seen;
} member_walk;

/* A failure to open shows when the first header is read. */
static struct archive *open_archive(const char *path)
{
    struct archive *archive = meros_archive_new();
    if (!archive) return NULL;
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_open_filename(archive, path, BLOCK_BYTES);
    return archive;
}

/* A warning is about a name that the locale cannot spell, or an attribute that we do not use. */
static int next_header(struct archive *archive, struct archive_entry **entry)
{
    const int result = archive_read_next_header(archive, entry);
    return result == ARCHIVE_WARN ? ARCHIVE_OK : result;
}

bool meros_is_archive(const char *path)
{
    struct archive *archive = open_archive(path);
    struct archive_entry *entry = NULL;
    const bool has_member = archive && next_header(archive, &entry) == ARCHIVE_OK;
    archive_read_free(archive);
    return has_member;
}

static void load_member(member_walk *walk, meros_item *item, struct archive_entry *entry, meros_workspace *workspace)
{
    if (archive_entry_hardlink(entry) || archive_entry_symlink(entry)) {
        meros_fail(&item->error, MEROS_E_IO, "unreadable: is a link; pack the archive with tar -h --hard-dereference");
        return;
    }
    if (meros_load_member(workspace, walk->archive, archive_entry_size(entry), &item->error)) return;
    if (!item->is_copy || workspace->bytes.size > LARGEST_POSTPONED) return;
    meros_buffer_append(&item->postponed_bytes, workspace->bytes.data, workspace->bytes.size);
    item->is_postponed = !item->postponed_bytes.failed;
}

/* The name of the next member that may be a structure. NULL at the end, where the item gets the archive's own
 * error if it has one. */
static const char *next_name(member_walk *walk, struct archive_entry **entry, meros_item *item)
{
    int result = ARCHIVE_OK;
    while ((result = next_header(walk->archive, entry)) == ARCHIVE_OK) {
        const char *name = archive_entry_pathname(*entry);
        if (!name) name = "unnamed";
        if (archive_entry_filetype(*entry) == AE_IFDIR || meros_is_side_file(meros_span_of(name))) continue;
        walk->has_members = true;
        return name;
    }
    walk->has_ended = true;
    if (result != ARCHIVE_EOF)
        meros_archive_failure(walk->archive, &item->error);
    else if (!walk->has_members)
        meros_fail(&item->error, MEROS_E_FORMAT, "empty: is an archive without structures");
    return NULL;
}

static bool next_member(meros_source *source, meros_item *item, meros_workspace *workspace)
{
    member_walk *walk = (member_walk *)source;
    if (walk->has_ended) return false;
    struct archive_entry *entry = NULL;
    const char *name = next_name(walk, &entry, item);
    if (!name && !item->error.status) return false;
    item->file = strdup(walk->whole->file);
    item->member = name ? strdup(name) : NULL;
    item->wanted_chain = walk->whole->wanted_chain;
    item->is_named = !name && (walk->has_members || walk->whole->is_named);
    if (!item->file || (name && !item->member)) meros_out_of_memory(&source->error);
    if (source->error.status || meros_item_identify(item, walk->every_copy ? NULL : &walk->seen, &source->error))
        return false;
    if (name) load_member(walk, item, entry, workspace);
    return true;
}

static void close_walk(meros_source *source)
{
    member_walk *walk = (member_walk *)source;
    archive_read_free(walk->archive);
    free(walk->seen.entries);
    free(walk);
}

meros_source *meros_walk_members(const meros_item *archive, bool every_copy)
{
    member_walk *walk = malloc(sizeof *walk);
    if (!walk) return NULL;
    *walk = (member_walk){.source = {.next = next_member, .close = close_walk},
                          .whole = archive,
                          .archive = open_archive(archive->file),
                          .every_copy = every_copy};
    if (walk->archive) return &walk->source;
    free(walk);
    return NULL;
}
