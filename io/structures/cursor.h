/* io/structures/cursor.h - a place in a tar or zip file, which moves from header to header. It passes directories, side
 * files and damaged headers. A cursor serves one thread, and must not move in memory once it has started. */
#ifndef MEROS_CURSOR_H
#define MEROS_CURSOR_H
#include "io/reader.h"
#include "io/structures/stream.h"

typedef struct {
    meros_stream stream;
    struct archive *archive;
    int64_t start;
    bool is_plain_tar;
    int64_t entries; /* so far, with those that it has passed */

    struct archive_entry *entry; /* at hand; NULL at the end */
    const char *name;
    int64_t data_position; /* the stream's, at the start of the entry's data */
    meros_error damage;    /* the first that it has met, worded as a refusal's cause */
} meros_cursor;

/* Both go to the first entry, and borrow the descriptor. The caller stops the cursor, whatever came of it. If the file
 * is no archive, `entries` stays 0. */
void meros_cursor_start(meros_cursor *cursor, int descriptor, int64_t size);
/* In the plain tar of `other`, from an entry's header. */
void meros_cursor_start_at(meros_cursor *cursor, const meros_cursor *other, int64_t header);
void meros_cursor_next(meros_cursor *cursor);
void meros_cursor_stop(meros_cursor *cursor);

/* Where the entry's header and data lie in a plain tar. */
int64_t meros_cursor_header(const meros_cursor *cursor);
int64_t meros_cursor_data(const meros_cursor *cursor);
/* The bytes of the file that have been passed. */
int64_t meros_cursor_position(const meros_cursor *cursor);
/* Reads the entry's data into an empty buffer, which the caller frees, also on failure. */
meros_status meros_cursor_load(meros_cursor *cursor, const meros_inputs *inputs, meros_buffer *to, meros_error *err);

#endif
