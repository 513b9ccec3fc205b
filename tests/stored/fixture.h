/* tests/stored/fixture.h - the stored databases for tests and fuzz targets in C, which change copies of them. */
#ifndef MEROS_STORED_FIXTURE_H
#define MEROS_STORED_FIXTURE_H
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/buffer.h"

/* The caller frees the data. */
static inline meros_buffer load_file(const char *path)
{
    enum { STEP = 1 << 12 };
    meros_buffer content = {0};
    FILE *file = fopen(path, "rb");
    if (!file) abort();
    for (char *room; !feof(file) && (room = meros_buffer_reserve(&content, STEP));)
        content.size += fread(room, 1, STEP, file);
    fclose(file);
    return content;
}

/* As a new file: ext4 flushes one that is truncated and written again. */
static inline void save_file(const char *path, meros_buffer content)
{
    remove(path);
    FILE *file = fopen(path, "wb");
    if (!file || (content.size && !fwrite(content.data, content.size, 1, file)) || fclose(file) != 0) abort();
}

/* Into the working directory. `tests` is the folder of the tests. */
static inline void copy_fixture(const char *tests)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stored/files", tests);
    DIR *folder = opendir(path);
    if (!folder) abort();
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (*entry->d_name == '.') continue;
        snprintf(path, sizeof path, "%s/stored/files/%s", tests, entry->d_name);
        const meros_buffer content = load_file(path);
        save_file(entry->d_name, content);
        free(content.data);
    }
    closedir(folder);
}

#endif
