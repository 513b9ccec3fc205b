/* io/buffer.h - a growing array of bytes, or of any one type. Running out of memory is remembered and makes
 * later additions do nothing, so callers check `failed` once, before they trust the content. */
#ifndef MEROS_BUFFER_H
#define MEROS_BUFFER_H
#include <stdbool.h>

#include "base/types.h"

/* Starts zeroed. The owner frees `data`. */
typedef struct {
    void *data;
    size_t size, capacity; /* bytes */
    bool failed;
} meros_buffer;

/* Makes room for `bytes` beyond size, and returns where that starts; NULL once the buffer has failed. */
void *meros_buffer_reserve(meros_buffer *buffer, size_t bytes);
/* The same, and counts the room as content. */
void *meros_buffer_extend(meros_buffer *buffer, size_t bytes);
void meros_buffer_append(meros_buffer *buffer, const void *data, size_t bytes);
/* Appends text. A NUL follows it, but does not count as content. */
void meros_buffer_print(meros_buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Frees the content, and leaves the buffer as new. */
void meros_buffer_free(meros_buffer *buffer);

#endif
