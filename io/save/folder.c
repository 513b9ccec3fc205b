/* io/save/folder.c - one syncfs stands in for an fsync of each file. */
#include "io/save/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* In bytes. A name that was cut is, with its hash, longer than any that was not. The rest of NAME_MAX is for suffixes.
 */
enum { LONGEST_NAME = 200, CUT_NAME = 190, HASH_CHARACTERS = 17 };

meros_status meros_folder_open(meros_folder *folder, const char *path, meros_error *err)
{
    char part[PATH_MAX];
    int cause = 0;
    for (size_t end = 1; end <= strlen(path) && end < sizeof part; end++) {
        if (path[end] && path[end] != '/') continue;
        snprintf(part, end + 1, "%s", path);
        if (mkdir(part, 0777) != 0 && errno != EEXIST && !cause) cause = errno;
    }
    *folder = (meros_folder){.path = path,
                             .descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                             .partial = ".partial",
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    if (folder->descriptor >= 0) return MEROS_OK;
    return meros_fail(err, MEROS_E_IO, "%s: cannot make this folder: %s", path, strerror(cause ? cause : errno));
}

void meros_folder_share(meros_folder *folder, const char *run)
{
    snprintf(folder->partial, sizeof folder->partial, ".%08x.partial", (unsigned)XXH3_64bits(run, strlen(run)));
}

void meros_folder_fail(meros_folder *folder, const meros_error *why)
{
    pthread_mutex_lock(&folder->lock);
    if (!folder->error.status) folder->error = *why;
    pthread_mutex_unlock(&folder->lock);
}

static void cannot_write(meros_folder *folder, const char *name)
{
    meros_error why;
    meros_fail(&why, MEROS_E_IO, "%s/%s: cannot write: %m", folder->path, name);
    meros_folder_fail(folder, &why);
}

static void spell(const meros_folder *folder, char partial[NAME_MAX + 1], const char *name, const char *suffix)
{
    int kept = (int)strnlen(name, LONGEST_NAME + 1);
    char hash[HASH_CHARACTERS + 1] = "";
    if (kept > LONGEST_NAME) {
        snprintf(hash, sizeof hash, "~%016llx", (unsigned long long)XXH3_64bits(name, strlen(name)));
        kept = CUT_NAME;
        while (kept > CUT_NAME - 3 && (name[kept] & 0xc0) == 0x80) kept--; /* not within a character */
    }
    snprintf(partial, NAME_MAX + 1, "%.*s%s%.28s%s", kept, name, hash, suffix, folder->partial);
    for (char *slash = partial; (slash = strchr(slash, '/'));) *slash = '_';
}

FILE *meros_folder_start(meros_folder *folder, const char *name, const char *suffix)
{
    char partial[NAME_MAX + 1];
    spell(folder, partial, name, suffix);
    pthread_mutex_lock(&folder->lock);
    meros_buffer_append(&folder->names, partial, strlen(partial) + 1);
    if (folder->names.failed && !folder->error.status) meros_out_of_memory(&folder->error);
    const bool has_failed = folder->error.status;
    pthread_mutex_unlock(&folder->lock);
    if (has_failed) return NULL;
    const int descriptor =
        openat(folder->descriptor, partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file) cannot_write(folder, partial);
    if (!file && descriptor >= 0) close(descriptor);
    return file;
}

void meros_folder_finish(meros_folder *folder, FILE *file)
{
    const bool has_failed = ferror(file);
    if (fclose(file) != 0 || has_failed) cannot_write(folder, "");
}

meros_status meros_folder_close(meros_folder *folder, meros_error *err)
{
    if (folder->names.size && !folder->error.status && syncfs(folder->descriptor) != 0) cannot_write(folder, "");
    for (size_t at = 0; at < folder->names.size;) {
        const char *partial = (const char *)folder->names.data + at;
        at += strlen(partial) + 1;
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)(strlen(partial) - strlen(folder->partial)), partial);
        if (!folder->error.status && renameat(folder->descriptor, partial, folder->descriptor, name) != 0)
            cannot_write(folder, name);
        if (folder->error.status) unlinkat(folder->descriptor, partial, 0);
    }
    close(folder->descriptor);
    free(folder->names.data);
    if (folder->error.status) *err = folder->error;
    return folder->error.status;
}
