/* io/structures/unpack.h - from the bytes of one file or archive member, perhaps compressed, to its chains.
 *
 * A refusal's message starts with its cause (docs/inputs.md), and leaves naming the file to the caller. */
#ifndef MEROS_UNPACK_H
#define MEROS_UNPACK_H
#include <pthread.h>

#include "io/buffer.h"
#include "io/reader.h"
#include "io/text.h"

struct archive;

/* One thread's buffers, reused from file to file. Starts zeroed but for `turn`. Workspaces that share a turn
 * hold very large files one at a time, so that threads do not multiply the memory that those need. */
typedef struct {
    const meros_inputs *inputs;
    pthread_mutex_t *turn;
    bool has_turn;
    meros_buffer bytes, spare;
    struct libdeflate_decompressor *inflater;
} meros_workspace;

/* These two fill workspace->bytes. `size` is what the file or the archive's current member says of itself. */
meros_status meros_load_file(meros_workspace *workspace, int descriptor, int64_t size, meros_error *err);
meros_status meros_load_member(meros_workspace *workspace, struct archive *archive, int64_t size, meros_error *err);
/* Uses up workspace->bytes. `chains` must be empty, and stays so on failure. */
meros_status meros_unpack(meros_workspace *workspace, meros_span name, const char *wanted_chain, meros_chains *chains,
                          meros_error *err);
/* To be called after each file. */
void meros_workspace_rest(meros_workspace *workspace);
void meros_workspace_free(meros_workspace *workspace);

/* A libarchive reader for the compressions that we read, with no format yet. NULL if memory ran out. */
struct archive *meros_archive_new(void);
/* Words the failure of a libarchive reader. */
meros_status meros_archive_failure(struct archive *archive, meros_error *err);

#endif
