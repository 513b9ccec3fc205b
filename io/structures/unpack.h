/* io/structures/unpack.h - from one file or archive member, perhaps compressed, to its text.
 *
 * A refusal's message starts with its cause (docs/inputs.md), and leaves naming the file to the caller. */
#ifndef MEROS_UNPACK_H
#define MEROS_UNPACK_H
#include <pthread.h>

#include "io/reader.h"
#include "io/structures/input.h"

/* One thread's buffers, reused from file to file. Starts zeroed but for the first three fields. Workspaces that share
 * a turn hold large files one at a time, so that threads do not multiply the memory that those need. */
typedef struct {
    const meros_inputs *inputs;
    pthread_mutex_t *turn; /* may be NULL */
    size_t large;          /* bytes; more than this needs the turn */
    bool has_turn;
    meros_buffer bytes, spare;
    struct libdeflate_decompressor *inflater;
    char *open_path; /* of `descriptor`, which serves all members of a tar */
    int descriptor;
} meros_workspace;

/* The text lies in workspace->bytes until the workspace's next use. Bytes that the input holds are used up. */
meros_status meros_unpack(meros_workspace *workspace, meros_input *input, meros_span *text, meros_error *err);
/* The same, but reads only as far as a few lines past the first of some marks, whose list ends with NULL. */
meros_status meros_unpack_start(meros_workspace *workspace, const meros_input *input, const char *const *marks,
                                meros_span *text, meros_error *err);
/* To be called after each model. */
void meros_workspace_rest(meros_workspace *workspace);
void meros_workspace_free(meros_workspace *workspace);

#endif
