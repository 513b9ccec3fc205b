/* host/boundaries/alignments.c - a lone alignment goes with the sequences that it starts with, whatever their names. */
#include "host/boundaries/alignments.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

meros_status meros_alignments_open(meros_alignments *alignments, const char *path, meros_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode)) return meros_a3m_read(&alignments->only, path, err);
    alignments->folder = path;
    return MEROS_OK;
}

void meros_alignments_close(meros_alignments *alignments)
{
    free(alignments->only.query);
    free(alignments->only.profile);
}

static meros_status find_in_folder(const char *folder, meros_span name, meros_span sequence,
                                   meros_profile_column **profile, meros_error *err)
{
    /* A name must not lead out of the folder. */
    if (name.length + strlen(".a3m") > NAME_MAX || memchr(name.at, '/', name.length)) return MEROS_OK;
    char path[PATH_MAX + NAME_MAX + 2];
    struct stat about;
    snprintf(path, sizeof path, "%s/%.*s.a3m", folder, (int)name.length, name.at);
    if (lstat(path, &about) != 0 && errno == ENOENT) return MEROS_OK;
    meros_a3m a3m = {0};
    meros_status status = meros_a3m_read(&a3m, path, err);
    if (!status && !meros_a3m_is_of(&a3m, sequence))
        status = meros_fail(err, MEROS_E_FORMAT, "%s: starts with another sequence", path);
    free(a3m.query);
    if (status)
        free(a3m.profile);
    else
        *profile = a3m.profile;
    return status;
}

meros_status meros_alignments_find(const meros_alignments *alignments, meros_span name, meros_span sequence,
                                   meros_profile_column **profile, meros_error *err)
{
    *profile = NULL;
    if (alignments->folder) return find_in_folder(alignments->folder, name, sequence, profile, err);
    if (!meros_a3m_is_of(&alignments->only, sequence)) return MEROS_OK;
    if (!(*profile = malloc(sequence.length * sizeof **profile))) return meros_out_of_memory(err);
    memcpy(*profile, alignments->only.profile, sequence.length * sizeof **profile);
    return MEROS_OK;
}
