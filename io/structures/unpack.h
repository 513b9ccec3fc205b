/* io/structures/unpack.h - from one file or archive member, perhaps compressed, to its text.
 *
 * A refusal's message starts with its cause (docs/inputs.md), and leaves naming the file to the caller. */
#ifndef MEROS_UNPACK_H
#define MEROS_UNPACK_H
#include <pthread.h>

#include "io/reader.h"
#include "io/structures/input.h"

struct archive;

/* One thread's buffers, reused from file to file. Starts zeroed but for the first three fields. Workspaces that share
 * a turn hold large files one at a time, so that threads do not multiply the memory that those need. */
typedef struct {
    const meros_inputs *inputs;
    pthread_mutex_t *turn;
    size_t large; /* bytes; more than this needs the turn */
    bool has_turn;
    meros_buffer bytes, spare;
    struct libdeflate_decompressor *inflater;
    char *open_path; /* of `descriptor`, which serves all members of a tar */
    int descriptor;
} meros_workspace;

/* The text lies in the workspace until its next use. Bytes that the input holds are used up. */
meros_status meros_unpack(meros_workspace *workspace, meros_input *input, meros_span *text, meros_error *err);
/* The same, but only as far as a few lines past the first of some marks, whose list ends with NULL. Of a plain or
 * gzipped file no more is read. */
meros_status meros_unpack_start(meros_workspace *workspace, meros_input *input, const char *const *marks,
                                meros_span *text, meros_error *err);
/* To be called after each model. */
void meros_workspace_rest(meros_workspace *workspace);
void meros_workspace_free(meros_workspace *workspace);

/* A libarchive reader for the compressions that we read, with no format yet. NULL if memory ran out. */
struct archive *meros_archive_new(void);
/* Loads its current member, which says that it has `size` bytes. */
meros_status meros_load_member(meros_buffer *to, struct archive *archive, int64_t size, meros_error *err);
/* Words the failure of a libarchive reader. */
meros_status meros_archive_failure(struct archive *archive, meros_error *err);

#endif
