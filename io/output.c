/* io/output.c - write, sync, rename. */
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/buffer.h"
#include "io/mapped.h"

static meros_status cannot_write(const meros_output *output, meros_error *err)
{
    return meros_fail(err, MEROS_E_IO, "%s: cannot write: %m", output->path ? output->path : "standard output");
}

static meros_status is_taken(const meros_output *output, meros_error *err)
{
    return meros_fail(err, MEROS_E_IO, "%s: another run is writing it", output->path);
}

/* Fails if another run has renamed the partial file, or replaced it. */
static meros_status check_name(const meros_output *output, int descriptor, meros_error *err)
{
    struct stat held, named;
    if (fstat(descriptor, &held) == 0 && stat(output->partial, &named) == 0)
        return held.st_ino == named.st_ino ? MEROS_OK : is_taken(output, err);
    return errno == ENOENT ? is_taken(output, err) : cannot_write(output, err);
}

/* `is_locked` stays false on a file system without locks. */
static meros_status hold(const meros_output *output, int descriptor, bool *is_locked, meros_error *err)
{
    if (descriptor < 0) return errno == EEXIST ? is_taken(output, err) : cannot_write(output, err);
    *is_locked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    return !*is_locked && errno == EWOULDBLOCK ? is_taken(output, err) : check_name(output, descriptor, err);
}

static int open_partial(const meros_output *output, int flags)
{
    return open(output->partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0666);
}

/* The run that made the file may be alive, on a node whose locks this one cannot see. */
static meros_status take_over(const meros_output *output, int *descriptor, bool keeps_content, meros_error *err)
{
    if (unlink(output->partial) != 0) return cannot_write(output, err);
    const int earlier = *descriptor;
    bool is_locked = false;
    meros_status status = hold(output, *descriptor = open_partial(output, O_EXCL), &is_locked, err);
    for (ssize_t copied = keeps_content; !status && copied;)
        if ((copied = sendfile(*descriptor, earlier, NULL, INT_MAX)) < 0) status = cannot_write(output, err);
    close(earlier);
    return status;
}

static meros_status start(meros_output *output, const char *prefix, const char *suffix, bool keeps_content,
                          meros_error *err)
{
    meros_buffer path = {0}, partial = {0};
    meros_buffer_print(&path, "%s%s", prefix, suffix);
    meros_buffer_print(&partial, "%s%s.partial", prefix, suffix);
    *output = (meros_output){.path = path.data, .partial = partial.data};
    if (path.failed || partial.failed) return meros_out_of_memory(err);
    struct stat existing;
    if (stat(output->path, &existing) == 0 && S_ISDIR(existing.st_mode))
        return meros_fail(err, MEROS_E_IO, "%s: cannot write: it is a directory", output->path);

    int descriptor = open_partial(output, O_EXCL);
    const bool was_there = descriptor < 0 && errno == EEXIST;
    if (was_there) descriptor = open_partial(output, 0);
    bool is_locked = false;
    meros_status status = hold(output, descriptor, &is_locked, err);
    if (!status && was_there && !(is_locked && keeps_content))
        status = take_over(output, &descriptor, keeps_content, err);
    if (!status && !(output->file = fdopen(descriptor, "r+b"))) status = cannot_write(output, err);
    if (status) {
        if (descriptor >= 0) close(descriptor);
        return status;
    }
    fseeko(output->file, 0, SEEK_END);
    output->is_kept = ftello(output->file) > 0;
    return MEROS_OK;
}

meros_status meros_output_open(meros_output *output, const char *prefix, const char *suffix, meros_error *err)
{
    return start(output, prefix, suffix, false, err);
}

meros_status meros_output_reopen(meros_output *output, const char *prefix, const char *suffix, meros_error *err)
{
    return start(output, prefix, suffix, true, err);
}

meros_status meros_output_cut(meros_output *output, int64_t size, meros_error *err)
{
    output->is_kept &= size > 0;
    const bool is_cut = fseeko(output->file, size, SEEK_SET) == 0 && ftruncate(fileno(output->file), size) == 0;
    return is_cut ? MEROS_OK : cannot_write(output, err);
}

static meros_status check(const meros_output *output, meros_error *err)
{
    if (fflush(output->file) != 0) return cannot_write(output, err);
    if (!ferror(output->file)) return MEROS_OK;
    /* A stream remembers that a write failed, but not why, and other calls may have failed since. */
    if (errno != ENOSPC && errno != EDQUOT && errno != EFBIG && errno != EPIPE && errno != ENOMEM) errno = EIO;
    return cannot_write(output, err);
}

meros_status meros_outputs_check(meros_output *outputs, int count, meros_error *err)
{
    for (int i = 0; i < count; i++)
        if (outputs[i].file && check(&outputs[i], err)) return err->status;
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
    if (meros_outputs_check(outputs, count, err) || meros_check_mapped(err)) return err->status;
    for (meros_output *output = outputs; output < outputs + count; output++) {
        if (!output->partial) continue;
        if (fsync(fileno(output->file)) != 0) return cannot_write(output, err);
        if (check_name(output, fileno(output->file), err)) return err->status;
    }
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
        meros_error ignored;
        if (output->file && output->partial && !output->is_kept && !check_name(output, fileno(output->file), &ignored))
            unlink(output->partial);
        if (output->file && output->file != stdout) fclose(output->file);
        free(output->path);
        free(output->partial);
        *output = (meros_output){0};
    }
}
