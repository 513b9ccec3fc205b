/* io/output.c - write, sync, rename. */
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/buffer.h"

static meros_status cannot_write(const meros_output *output, meros_error *err)
{
    return meros_fail(err, MEROS_E_IO, "%s: cannot write: %m", output->path ? output->path : "standard output");
}

/* False if another run holds the file, or has just renamed it. A file system without locks counts as free. */
static bool lock(int descriptor, const char *path)
{
    struct stat held, named;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

meros_status meros_output_reopen(meros_output *output, const char *prefix, const char *suffix, meros_error *err)
{
    meros_buffer path = {0}, partial = {0};
    meros_buffer_print(&path, "%s%s", prefix, suffix);
    meros_buffer_print(&partial, "%s%s.partial", prefix, suffix);
    *output = (meros_output){.path = path.data, .partial = partial.data};
    if (path.failed || partial.failed) return meros_out_of_memory(err);
    struct stat existing;
    if (stat(output->path, &existing) == 0 && S_ISDIR(existing.st_mode))
        return meros_fail(err, MEROS_E_IO, "%s: cannot write: it is a directory", output->path);

    const int descriptor = open(output->partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) return cannot_write(output, err);
    if (!lock(descriptor, output->partial)) {
        meros_fail(err, MEROS_E_IO, "%s: another run is writing it", output->path);
    } else if (!(output->file = fdopen(descriptor, "r+b"))) {
        cannot_write(output, err);
    } else {
        fseeko(output->file, 0, SEEK_END);
        output->is_kept = ftello(output->file) > 0;
        return MEROS_OK;
    }
    close(descriptor);
    return err->status;
}

meros_status meros_output_cut(meros_output *output, int64_t size, meros_error *err)
{
    output->is_kept &= size > 0;
    const bool is_cut = fseeko(output->file, size, SEEK_SET) == 0 && ftruncate(fileno(output->file), size) == 0;
    return is_cut ? MEROS_OK : cannot_write(output, err);
}

meros_status meros_output_open(meros_output *output, const char *prefix, const char *suffix, meros_error *err)
{
    return meros_output_reopen(output, prefix, suffix, err) ? err->status : meros_output_cut(output, 0, err);
}

meros_status meros_outputs_check(meros_output *outputs, int count, meros_error *err)
{
    for (meros_output *output = outputs; output < outputs + count; output++)
        if (output->file && (fflush(output->file) != 0 || ferror(output->file))) return cannot_write(output, err);
    return MEROS_OK;
}

/* Some file systems cannot sync a directory, and have no need to. */
static void sync_directory_of(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const int descriptor = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

meros_status meros_outputs_sync(meros_output *outputs, int count, meros_error *err)
{
    if (meros_outputs_check(outputs, count, err)) return err->status;
    for (meros_output *output = outputs; output < outputs + count; output++)
        if (output->partial && fsync(fileno(output->file)) != 0) return cannot_write(output, err);
    return MEROS_OK;
}

meros_status meros_outputs_commit(meros_output *outputs, int count, meros_error *err)
{
    if (meros_outputs_sync(outputs, count, err)) return err->status;
    meros_output *const end = outputs + count;
    for (meros_output *output = outputs; output < end; output++) {
        if (!output->partial) continue;
        const bool is_last_of_several = count > 1 && output + 1 == end;
        if (is_last_of_several) sync_directory_of(output->path);
        if (rename(output->partial, output->path) != 0) return cannot_write(output, err);
        if (is_last_of_several) sync_directory_of(output->path);
        free(output->partial);
        output->partial = NULL;
    }
    return MEROS_OK;
}

void meros_outputs_close(meros_output *outputs, int count)
{
    for (meros_output *output = outputs; output < outputs + count; output++) {
        if (output->file && output->partial && !output->is_kept) unlink(output->partial);
        if (output->file && output->file != stdout) fclose(output->file);
        free(output->path);
        free(output->partial);
        *output = (meros_output){0};
    }
}
