/* io/file.c - mapping and loading. */
#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/structures/unpack.h"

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
    struct stat about;
    meros_input input = {.file = (char *)path};
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode)) input.size = about.st_size;
    meros_workspace workspace = {.inputs = &(meros_inputs){0}};
    meros_error why;
    const meros_status status = meros_unpack(&workspace, &input, text, &why);
    *storage = workspace.bytes;
    workspace.bytes = (meros_buffer){0};
    meros_workspace_free(&workspace);
    if (status == MEROS_E_MEMORY) return meros_out_of_memory(err);
    /* The first word is the cause of a structure's refusal. */
    return status ? meros_fail(err, status, "%s:%s", path, strchr(why.message, ':') + 1) : MEROS_OK;
}
