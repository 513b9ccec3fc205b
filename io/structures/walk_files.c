/* io/structures/walk_files.c - the given paths in order, and each directory depth first in byte order of its names.
 * Symbolic links are followed, and no directory is entered twice. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/structures/names.h"
#include "io/structures/sources.h"

typedef struct directory {
    struct directory *parent;
    char *path;
    struct dirent **entries;
    int count, next;
} directory;

typedef struct {
    meros_source source;
    const meros_inputs *inputs;
    int64_t next_input;
    directory *current;
    meros_map entered, seen;
} file_walk;

static int is_wanted(const struct dirent *entry)
{
    return !meros_is_side_file(meros_span_of(entry->d_name));
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void leave_directory(file_walk *walk)
{
    directory *left = walk->current;
    walk->current = left->parent;
    for (int i = left->next; i < left->count; i++) free(left->entries[i]);
    free(left->entries);
    free(left->path);
    free(left);
}

/* Takes over the item's path if it enters. A directory that cannot be listed becomes the item's error. */
static void enter_directory(file_walk *walk, meros_item *item, const struct stat *about)
{
    /* The wanted chain is part of the key: one directory may be given twice, for two chains. */
    char key[128];
    snprintf(key, sizeof key, "%llx %llx %s", (unsigned long long)about->st_dev, (unsigned long long)about->st_ino,
             item->wanted_chain ? item->wanted_chain : "");
    int64_t *visits = meros_map_slot(&walk->entered, key, strlen(key));
    if (visits && (*visits)++) return;
    directory *entered = visits ? calloc(1, sizeof *entered) : NULL;
    if (!entered) {
        meros_out_of_memory(&walk->source.error);
    } else if ((entered->count = scandir(item->file, &entered->entries, is_wanted, by_bytes)) < 0) {
        meros_fail(&item->error, MEROS_E_IO, "unreadable: %m");
        free(entered);
    } else {
        entered->parent = walk->current;
        entered->path = item->file;
        item->file = NULL;
        walk->current = entered;
    }
}

/* Gives the item the next path, which is NULL if memory ran out, and tells whether it is known to be a plain file. */
static bool next_path(file_walk *walk, meros_item *item, bool *is_plain)
{
    const meros_inputs *inputs = walk->inputs;
    while (walk->current && walk->current->next == walk->current->count) leave_directory(walk);
    directory *in = walk->current;
    item->is_named = !in;
    *is_plain = false;
    if (in) {
        struct dirent *entry = in->entries[in->next++];
        const char *slash = in->path[strlen(in->path) - 1] == '/' ? "" : "/";
        if (asprintf(&item->file, "%s%s%s", in->path, slash, entry->d_name) < 0) item->file = NULL;
        *is_plain = entry->d_type == DT_REG;
        free(entry);
    } else if (walk->next_input < inputs->count) {
        item->file = strdup(inputs->paths[walk->next_input++]);
    } else {
        return false;
    }
    if (inputs->chain_count) item->wanted_chain = inputs->chains[inputs->chain_count > 1 ? walk->next_input - 1 : 0];
    return true;
}

static bool next_file(meros_source *source, meros_item *item, meros_workspace *workspace)
{
    (void)workspace;
    file_walk *walk = (file_walk *)source;
    for (bool is_plain; !source->error.status && next_path(walk, item, &is_plain); meros_item_free(item)) {
        struct stat about;
        if (!item->file) {
            meros_out_of_memory(&source->error);
            continue;
        }
        if (!is_plain && stat(item->file, &about) == 0) {
            if (S_ISDIR(about.st_mode)) enter_directory(walk, item, &about);
            /* A pipe is read only when asked for: it may never end. */
            const bool is_readable = S_ISREG(about.st_mode) || (item->is_named && !S_ISDIR(about.st_mode));
            if (!is_readable && !item->error.status) continue;
        }
        if (meros_item_identify(item, walk->inputs->every_copy ? NULL : &walk->seen, &source->error)) continue;
        item->is_postponed = item->is_copy;
        return true;
    }
    return false;
}

static void close_walk(meros_source *source)
{
    file_walk *walk = (file_walk *)source;
    while (walk->current) leave_directory(walk);
    free(walk->entered.entries);
    free(walk->seen.entries);
    free(walk);
}

meros_source *meros_walk_files(const meros_inputs *inputs)
{
    file_walk *walk = malloc(sizeof *walk);
    if (walk)
        *walk = (file_walk){.source = {.next = next_file, .close = close_walk, .inputs = inputs}, .inputs = inputs};
    return (meros_source *)walk;
}
