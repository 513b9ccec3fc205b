/* io/structures/sources.h - where a reader's items come from: the files under some paths, or the members of one
 * archive. A source serves one thread at a time; any number of threads may parse its items at once. */
#ifndef MEROS_SOURCES_H
#define MEROS_SOURCES_H
#include "io/map.h"
#include "io/reader.h"
#include "io/structures/unpack.h"

/* One file or member, on its way from a source to the reader. Starts zeroed. */
typedef struct {
    char *file, *member;
    const char *wanted_chain; /* or NULL for all */
    bool is_named;            /* the user gave this very path */
    /* The stem of its whole path, a NUL, and the wanted chain. An item with an earlier one's key is a copy, which
     * is parsed only if that one turns out to be bad. */
    meros_buffer key;
    bool is_copy, is_postponed;
    meros_buffer postponed_bytes; /* a member's */

    bool is_archive;
    meros_error error;
    meros_chains chains;
} meros_item;

typedef struct meros_source meros_source;
struct meros_source {
    /* Starts an item, and loads a member into the workspace. False at the end, or once `error` is set. */
    bool (*next)(meros_source *source, meros_item *item, meros_workspace *workspace);
    void (*close)(meros_source *source);
    const meros_inputs *inputs;
    meros_error error;
};

/* Both return NULL if memory ran out. `inputs` and `archive` must outlive the source. */
meros_source *meros_walk_files(const meros_inputs *inputs);
meros_source *meros_walk_members(const meros_item *archive, bool every_copy);

bool meros_is_archive(const char *path);
/* Sets the item's key, and is_copy if `seen` already has it. `seen` is NULL where copies count. */
meros_status meros_item_identify(meros_item *item, meros_map *seen, meros_error *err);
/* Gives the item its chains or its error, or finds it to be an archive. A member must be in the workspace,
 * unless it was postponed. */
void meros_item_parse(meros_item *item, meros_workspace *workspace);
/* Leaves the item as new. */
void meros_item_free(meros_item *item);

#endif
