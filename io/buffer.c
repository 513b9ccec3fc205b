/* io/buffer.c - capacity doubles, so appending takes constant time on average. */
#include "io/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void *meros_buffer_reserve(meros_buffer *buffer, size_t bytes)
{
    if (buffer->failed) return NULL;
    if (!buffer->data || bytes > buffer->capacity - buffer->size) {
        const size_t capacity = MAX(buffer->size + bytes, 2 * buffer->capacity + 64);
        void *data = bytes < PTRDIFF_MAX ? realloc(buffer->data, capacity) : NULL;
        buffer->failed = !data;
        if (!data) return NULL;
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return (char *)buffer->data + buffer->size;
}

void *meros_buffer_extend(meros_buffer *buffer, size_t bytes)
{
    void *room = meros_buffer_reserve(buffer, bytes);
    if (room) buffer->size += bytes;
    return room;
}

void meros_buffer_append(meros_buffer *buffer, const void *data, size_t bytes)
{
    void *room = meros_buffer_extend(buffer, bytes);
    if (room && bytes) memcpy(room, data, bytes);
}

void meros_buffer_print(meros_buffer *buffer, const char *format, ...)
{
    size_t guess = 64;
    for (char *room; (room = meros_buffer_reserve(buffer, guess));) {
        va_list arguments;
        va_start(arguments, format);
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start after its first file */
        const int length = vsnprintf(room, guess, format, arguments);
        va_end(arguments);
        buffer->failed = length < 0;
        if ((size_t)length < guess) {
            buffer->size += length;
            return;
        }
        guess = (size_t)length + 1;
    }
}

void meros_buffer_free(meros_buffer *buffer)
{
    free(buffer->data);
    *buffer = (meros_buffer){0};
}
