/* io/structures/walk.h - every file and archive member under the given paths, in order, without reading them.
 * A walk serves one thread at a time. */
#ifndef MEROS_WALK_H
#define MEROS_WALK_H
#include "io/map.h"
#include "io/reader.h"
#include "io/structures/members.h"

/* Starts zeroed but for `inputs`, which must outlive it. */
typedef struct {
    const meros_inputs *inputs;
    int64_t next_path;
    meros_buffer directories; /* those that it is in */
    meros_map entered;
    meros_input archive; /* that it is in */
    meros_members *members;
    int64_t member_bytes;
    double bytes, total_bytes; /* of the files that it has left behind, and roughly of all */
} meros_walk;

/* Fills a new input, whose file stays NULL at the end. The caller frees it, also on failure. */
meros_status meros_walk_next(meros_walk *walk, meros_input *input, meros_error *err);
void meros_walk_free(meros_walk *walk);

#endif
