/* io/structures/directory.h - a directory's names in byte order, less its side files. A large directory is read
 * several times over, so that only a part of its names is ever in memory. */
#ifndef MEROS_DIRECTORY_H
#define MEROS_DIRECTORY_H
#include "io/buffer.h"

/* Starts zeroed but for `path`, which it owns. */
typedef struct {
    char *path;
    meros_buffer names; /* pointers to the part at hand */
    size_t next, total;
    bool is_last_part;
} meros_directory;

/* *name is borrowed until the next call, and NULL at the end. A failure's message is a refusal's cause. */
meros_status meros_directory_next(meros_directory *directory, const char **name, meros_error *err);
void meros_directory_free(meros_directory *directory);
/* The caller frees it. NULL if memory ran out. */
char *meros_join_path(const char *directory, const char *name);

#endif
