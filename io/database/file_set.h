/* io/database/file_set.h - a manifest and the files that it lists, which replace an earlier set all at once.
 * The files carry a tag, made from their content, in their names. So a new set never touches the files of the one
 * that it replaces, and renaming the manifest switches from one to the other. One thread at a time may use a set. */
#ifndef MEROS_DATABASE_FILE_SET_H
#define MEROS_DATABASE_FILE_SET_H
#include <limits.h>
#include <xxhash.h>

#include "io/database/parts.h"

/* After the files come a copy of the replaced manifest, which stays until its files are gone, and the new one. */
enum { DB_REPLACED = DB_FILES, DB_MANIFEST, DB_OUTPUTS };

/* Starts zeroed. The caller closes it, also on failure. */
typedef struct {
    char prefix[PATH_MAX], stem[PATH_MAX + 16]; /* of the manifest's path, and of the files' */
    json_t *earlier;                            /* the manifest that is there, unless it is damaged */
    bool replaces_damaged;
    meros_output output[DB_OUTPUTS];
    XXH3_state_t *checksum[DB_FILES];
    int64_t size[DB_FILES];
} meros_file_set;

/* Opens the partial `files`, with what a stopped run left in them. `format` is the only one that may be replaced. */
meros_status meros_file_set_open(meros_file_set *set, const char *path, meros_database_format format, unsigned files,
                                 meros_error *err);
/* Goes on after what the outputs hold. */
meros_status meros_file_set_start(meros_file_set *set, meros_error *err);
void meros_file_set_put(meros_file_set *set, meros_database_file f, const void *data, size_t size);
/* Names the files, and returns a new object that lists them. NULL if memory ran out. */
json_t *meros_file_set_list(meros_file_set *set);
/* Copies the entries of those `files` that one listing has to another. False if memory ran out. */
bool meros_copy_entries(json_t *to, json_t *from, unsigned files);
/* Makes the manifest appear, with those files that it lists. A NULL one is taken for a lack of memory. */
meros_status meros_file_set_commit(meros_file_set *set, json_t *manifest, unsigned files, meros_error *err);
void meros_file_set_close(meros_file_set *set);

#endif
