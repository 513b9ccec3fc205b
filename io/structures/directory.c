/* io/structures/directory.c - each pass keeps the least names that follow those of the pass before. */
#include "io/structures/directory.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/structures/names.h"

enum { LEAST_PART = 1 << 14, MOST_PASSES = 16 };

static size_t count_of(const meros_directory *directory)
{
    return directory->names.size / sizeof(char *);
}

static void drop_from(meros_directory *directory, size_t first)
{
    for (size_t i = first; i < count_of(directory); i++) free(((char **)directory->names.data)[i]);
    directory->names.size = first * sizeof(char *);
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort(meros_directory *directory)
{
    if (count_of(directory)) qsort(directory->names.data, count_of(directory), sizeof(char *), by_bytes);
}

static meros_status read_part(meros_directory *directory, DIR *stream, const char *after, meros_error *err)
{
    const size_t part = LEAST_PART + directory->total / MOST_PASSES;
    const char *highest = NULL;
    directory->total = 0;
    for (const struct dirent *entry; errno = 0, (entry = readdir(stream)); directory->total++) {
        const char *name = entry->d_name;
        if (strcmp(name, after) <= 0 || (highest && strcmp(name, highest) > 0) ||
            meros_is_side_file(meros_span_of(name)))
            continue;
        char *copy = strdup(name), **room = copy ? meros_buffer_extend(&directory->names, sizeof copy) : NULL;
        if (!room) {
            free(copy);
            return meros_out_of_memory(err);
        }
        *room = copy;
        if (count_of(directory) < 2 * part) continue;
        sort(directory);
        drop_from(directory, part);
        highest = ((char **)directory->names.data)[part - 1];
    }
    if (errno) return meros_fail(err, MEROS_E_IO, "unreadable: cannot list: %m");
    directory->is_last_part = !highest;
    sort(directory);
    return MEROS_OK;
}

static meros_status next_part(meros_directory *directory, meros_error *err)
{
    char after[sizeof((struct dirent *)NULL)->d_name] = "";
    if (directory->next) snprintf(after, sizeof after, "%s", ((char **)directory->names.data)[directory->next - 1]);
    drop_from(directory, directory->next = 0);
    DIR *stream = opendir(directory->path);
    if (!stream)
        return errno == ENOMEM ? meros_out_of_memory(err) : meros_fail(err, MEROS_E_IO, "unreadable: cannot list: %m");
    const meros_status status = read_part(directory, stream, after, err);
    closedir(stream);
    return status;
}

meros_status meros_directory_next(meros_directory *directory, const char **name, meros_error *err)
{
    *name = NULL;
    if (directory->next == count_of(directory) && !directory->is_last_part && next_part(directory, err))
        return err->status;
    if (directory->next < count_of(directory)) *name = ((char **)directory->names.data)[directory->next++];
    return MEROS_OK;
}

void meros_directory_free(meros_directory *directory)
{
    drop_from(directory, 0);
    free(directory->names.data);
    free(directory->path);
}

char *meros_join_path(const char *directory, const char *name)
{
    char *path = NULL;
    return asprintf(&path, "%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/", name) < 0 ? NULL
                                                                                                              : path;
}
