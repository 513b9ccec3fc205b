/* io/save/folder.h - many small files that each appear complete or not at all. They are written as NAME.partial, and
 * a whole batch is renamed after one wait for the disk. Any number of threads may start and finish files at once. */
#ifndef MEROS_SAVE_FOLDER_H
#define MEROS_SAVE_FOLDER_H
#include <pthread.h>
#include <stdio.h>

#include "io/buffer.h"

typedef struct {
    const char *path; /* borrowed */
    int descriptor;
    char partial[20];     /* what follows a file's name until it is complete */
    pthread_mutex_t lock; /* for the rest */
    meros_buffer names;   /* of the partial files, each with a NUL */
    meros_error error;    /* the first */
} meros_folder;

/* Makes the folder, and those above it, where they are missing. On success the caller closes it. */
meros_status meros_folder_open(meros_folder *folder, const char *path, meros_error *err);
/* For a folder in which other runs may save the same names. This run's partial files then carry a hash of `run`, so
 * that each finished file is wholly one run's. To be called before any file is started. */
void meros_folder_share(meros_folder *folder, const char *run);
/* Starts the file NAME + SUFFIX. Whatever the name, the file lies in the folder: a slash becomes _, and a name too long
 * for a file is cut and gets a hash. NULL after any failure, which meros_folder_close reports. */
FILE *meros_folder_start(meros_folder *folder, const char *name, const char *suffix);
void meros_folder_finish(meros_folder *folder, FILE *file);
/* For a failure that the folder cannot see for itself. */
void meros_folder_fail(meros_folder *folder, const meros_error *why);
/* Makes the files appear; or after a failure removes them. */
meros_status meros_folder_close(meros_folder *folder, meros_error *err);

#endif
