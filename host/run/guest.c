/* host/run/guest.c - unlike open_memstream's, these streams can be read back, and end where the room does. */
#include "host/run/guest.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* Counts bytes that the guest is about to hold, or gives them back if they are negative. False if there is no room. */
static bool hold(meros_guest *guest, int64_t bytes)
{
    if (bytes > guest->own_room) {
        guest->lacks_own_room = true;
        return false;
    }
    for (long long left = *guest->shared_room; bytes <= left;) {
        if (!atomic_compare_exchange_weak(guest->shared_room, &left, left - bytes)) continue;
        guest->own_room -= bytes;
        guest->held += bytes;
        return true;
    }
    guest->lacks_shared_room = true;
    return false;
}

static ssize_t read_file(void *cookie, char *to, size_t bytes)
{
    meros_guest_file *file = cookie;
    const size_t count = MIN(bytes, file->content.size - file->position);
    if (count) memcpy(to, (const char *)file->content.data + file->position, count);
    file->position += count;
    return (ssize_t)count;
}

static ssize_t append_to_file(void *cookie, const char *from, size_t bytes)
{
    meros_guest_file *file = cookie;
    if (!meros_buffer_reserve(&file->content, bytes) || !hold(file->guest, (int64_t)bytes)) {
        errno = ENOMEM;
        return 0;
    }
    meros_buffer_append(&file->content, from, bytes);
    file->position = file->content.size;
    return (ssize_t)bytes;
}

static int seek_in_file(void *cookie, off64_t *offset, int whence)
{
    meros_guest_file *file = cookie;
    *offset += (off64_t)(whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : file->content.size);
    if ((size_t)*offset > file->content.size) return -1;
    file->position = (size_t)*offset;
    return 0;
}

meros_status meros_guest_open(meros_guest *guest, meros_output *output, const char *suffix, meros_error *err)
{
    if (guest->file_count == MEROS_MOST_GUEST_FILES) return meros_out_of_memory(err);
    meros_guest_file *file = &guest->files[guest->file_count++];
    file->guest = guest;
    snprintf(file->suffix, sizeof file->suffix, "%s", suffix);
    const cookie_io_functions_t functions = {read_file, append_to_file, seek_in_file, NULL};
    *output = (meros_output){.file = fopencookie(file, "a+", functions), .path = strdup(suffix)};
    return output->file && output->path ? MEROS_OK : meros_out_of_memory(err);
}

void meros_guest_clear(meros_guest *guest)
{
    meros_chains_free(&guest->chains);
    while (guest->file_count) {
        meros_guest_file *file = &guest->files[--guest->file_count];
        hold(guest, -(int64_t)file->content.size);
        free(file->content.data);
        *file = (meros_guest_file){0};
    }
}
