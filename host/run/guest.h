/* host/run/guest.h - lets a command run inside another, as a request does in the server. A guest's session is lent its
 * weights, database and devices; its chains are already read, and its files stay in memory. It has no prefix, and
 * touches no disk. One thread at a time may use a guest. */
#ifndef MEROS_GUEST_H
#define MEROS_GUEST_H
#include <stdatomic.h>

#include "io/chains.h"
#include "io/output.h"
#include "io/text.h"

enum { MEROS_MOST_GUEST_FILES = 12 };

typedef struct meros_guest meros_guest;

/* Bytes that count against a guest's room. */
typedef struct {
    meros_guest *guest;
    char suffix[48];
    meros_buffer content;
    size_t position;
} meros_guest_file;

/* Starts zeroed but for the first three fields, and must not move. */
struct meros_guest {
    meros_chains chains;       /* which the command takes over */
    int64_t own_room;          /* bytes that it may still hold */
    atomic_llong *shared_room; /* the same, for all guests together */
    int64_t held;
    bool lacks_own_room, lacks_shared_room;
    int file_count;
    meros_guest_file files[MEROS_MOST_GUEST_FILES];
};

/* As meros_output_open. Closing the output leaves the content. */
meros_status meros_guest_open(meros_guest *guest, meros_output *output, const char *suffix, meros_error *err);
/* Frees the chains and the files, and gives their room back. */
void meros_guest_clear(meros_guest *guest);

#endif
