/* io/structures/bounds.c - real structures expand by under 10 times. */
#include "io/structures/bounds.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    MOST_EXPANSION = 100,
    FREE_EXPANSION = 64 << 20, /* bytes, as are the rest */
    LARGEST_FILE = 1 << 30,
    SMALL_FILE = 2 << 20,
    LEAST_ROOM = 1 << 16
};

static size_t largest_file(const meros_inputs *inputs)
{
    return inputs->largest_file ? MIN(inputs->largest_file, LARGEST_FILE) : LARGEST_FILE;
}

meros_status meros_check_size(const meros_inputs *inputs, uint64_t size, size_t held, meros_error *err)
{
    if (size > largest_file(inputs))
        return meros_fail(err, MEROS_E_FORMAT, "too_large: holds more than the limit of %.4g MiB",
                          (double)largest_file(inputs) / (1 << 20));
    return inputs->memory && size + held > inputs->memory ? meros_over_memory(err) : MEROS_OK;
}

char *meros_file_room(const meros_inputs *inputs, meros_buffer *file, uint64_t bytes, size_t held, meros_error *err)
{
    const uint64_t size = file->size + bytes;
    if (meros_check_size(inputs, size, held, err)) return NULL;
    if (size >= file->capacity) {
        /* It doubles as any buffer does, but never past the limit, since address space may be limited too. */
        const size_t doubled = MIN(2 * file->capacity + LEAST_ROOM, largest_file(inputs));
        const size_t capacity = MAX(size, doubled) + 1;
        void *data = realloc(file->data, capacity);
        if (!data) {
            meros_no_room(size, err);
            return NULL;
        }
        file->data = data;
        file->capacity = capacity;
    }
    return (char *)file->data + file->size;
}

meros_status meros_check_expansion(int64_t taken, int64_t made, meros_error *err)
{
    if (made <= FREE_EXPANSION || made / MOST_EXPANSION <= taken) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "too_large: expands past %d MiB, and by more than the limit of %d times",
                      FREE_EXPANSION >> 20, MOST_EXPANSION);
}

/* Without the figure, so that a run that is resumed with other memory has the same refusals. */
meros_status meros_over_memory(meros_error *err)
{
    return meros_fail(err, MEROS_E_FORMAT,
                      "too_large: needs more memory than reading has, which is an eighth of the job's or of "
                      "--max-memory");
}

meros_status meros_no_room(size_t size, meros_error *err)
{
    return size <= SMALL_FILE ? meros_out_of_memory(err)
                              : meros_fail(err, MEROS_E_FORMAT, "too_large: needs more memory than the system gives");
}
