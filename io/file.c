/* io/file.c - mapping and loading. */
#include "io/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_TEXT = 1 << 30, READ_STEP = 1 << 16 };

meros_status meros_map_and_keep_open(meros_span *bytes, int *kept, const char *path, meros_error *err)
{
    *bytes = meros_span_of("");
    struct stat about;
    meros_status status = MEROS_OK;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &about) != 0) {
        status = meros_fail(err, MEROS_E_IO, "%s: cannot open: %m", path);
    } else if (!S_ISREG(about.st_mode)) {
        status = meros_fail(err, MEROS_E_IO, "%s: is not a plain file", path);
    } else if (about.st_size) {
        const char *start = mmap(NULL, about.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
        if (start == MAP_FAILED)
            status = meros_fail(err, MEROS_E_IO, "%s: cannot map: %m", path);
        else
            *bytes = (meros_span){start, about.st_size};
    }
    if (kept && bytes->length)
        *kept = descriptor;
    else if (descriptor >= 0)
        close(descriptor);
    return status;
}

meros_status meros_map_file(meros_span *bytes, const char *path, meros_error *err)
{
    return meros_map_and_keep_open(bytes, NULL, path, err);
}

void meros_unmap(meros_span bytes)
{
    if (bytes.length) munmap((void *)bytes.at, bytes.length);
}

meros_status meros_load_text(meros_span *text, meros_buffer *storage, const char *path, meros_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) return meros_fail(err, MEROS_E_IO, "%s: cannot open: %m", path);
    for (char *room; !feof(file) && !ferror(file) && storage->size <= LARGEST_TEXT &&
                     (room = meros_buffer_reserve(storage, READ_STEP));)
        storage->size += fread(room, 1, READ_STEP, file);
    meros_error not_text;
    meros_status status = MEROS_OK;
    if (ferror(file))
        status = meros_fail(err, MEROS_E_IO, "%s: cannot read: %m", path);
    else if (storage->failed)
        status = meros_out_of_memory(err);
    else if (storage->size > LARGEST_TEXT)
        status = meros_fail(err, MEROS_E_FORMAT, "%s: is over the limit of %d MiB", path, LARGEST_TEXT >> 20);
    else if (meros_text_clean(text, storage, &not_text))
        status = meros_fail(err, MEROS_E_FORMAT, "%s: %s", path, not_text.message);
    fclose(file);
    return status;
}
