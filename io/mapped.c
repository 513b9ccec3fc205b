/* io/mapped.c - a list of the mappings, which all let go of their pages once too many are resident. The kernel's cache
 * still has them. */
#include "io/mapped.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file.h"

enum {
    LARGE_FILE = 4 << 20,   /* a smaller one may as well be read ahead */
    MOST_DESCRIPTORS = 256, /* well under the usual limit of a process */
    DIRECT_ALIGNMENT = 4096,
    UNOPENED = -2,
    MOST_PER_TOUCH = 2 << 20,
    REQUEST_BYTES = 128 << 10 /* the kernel cuts a request down to the disk's read-ahead, which is often this */
};

typedef struct mapping {
    struct mapping *next;
    meros_span bytes;
    struct stat about; /* as it was when it was mapped */
    int descriptor;    /* -1 unless it is kept */
    atomic_int direct; /* the same with O_DIRECT, or UNOPENED */
    char path[];
} mapping;

static pthread_rwlock_t list_lock = PTHREAD_RWLOCK_INITIALIZER;
static mapping *mappings;
static int descriptors;

static atomic_size_t mapped_bytes, limit = SIZE_MAX, kept, maybe_touched, loaded, loaded_limit = SIZE_MAX;
static pthread_mutex_t check_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t other_pages; /* resident bytes of the program and of other files */

static void lock_all(void)
{
    pthread_mutex_lock(&check_lock);
    pthread_rwlock_wrlock(&list_lock);
}

static void unlock_all(void)
{
    pthread_rwlock_unlock(&list_lock);
    pthread_mutex_unlock(&check_lock);
}

/* A child cannot unlock them, as its thread has another id. */
static void renew_locks(void)
{
    pthread_rwlock_init(&list_lock, NULL);
    pthread_mutex_init(&check_lock, NULL);
}

/* A child that is forked while another thread holds a lock would wait for it for ever. */
__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(lock_all, unlock_all, renew_locks);
}

static void stop_read_ahead(const mapping *file)
{
    if (file->bytes.length >= LARGE_FILE) madvise((void *)file->bytes.at, file->bytes.length, MADV_RANDOM);
}

meros_status meros_map_scattered(meros_span *bytes, const char *path, meros_error *err)
{
    *bytes = meros_span_of("");
    mapping *file = malloc(sizeof *file + strlen(path) + 1);
    if (!file) return meros_out_of_memory(err);
    const meros_status status = meros_map_and_keep_open(bytes, &file->descriptor, path, err);
    if (!bytes->length) {
        free(file);
        return status;
    }
    file->bytes = *bytes;
    if (fstat(file->descriptor, &file->about) != 0) file->about = (struct stat){0};
    file->direct = UNOPENED;
    memcpy(file->path, path, strlen(path) + 1);
    stop_read_ahead(file);
    pthread_rwlock_wrlock(&list_lock);
    if (bytes->length >= LARGE_FILE && descriptors < MOST_DESCRIPTORS) {
        descriptors++;
    } else {
        close(file->descriptor);
        file->descriptor = -1;
    }
    file->next = mappings;
    mappings = file;
    mapped_bytes += bytes->length;
    pthread_rwlock_unlock(&list_lock);
    return MEROS_OK;
}

void meros_unmap_scattered(meros_span bytes)
{
    if (!bytes.length) return;
    pthread_rwlock_wrlock(&list_lock);
    mapping **link = &mappings;
    while ((*link)->bytes.at != bytes.at) link = &(*link)->next;
    mapping *file = *link;
    *link = file->next;
    descriptors -= file->descriptor >= 0;
    mapped_bytes -= bytes.length;
    pthread_rwlock_unlock(&list_lock);
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->direct >= 0) close(file->direct);
    meros_unmap(bytes);
    free(file);
}

void meros_limit_mapped(size_t bytes)
{
    limit = bytes;
}

void meros_keep_mapped(int64_t bytes)
{
    kept += (size_t)bytes;
}

void meros_limit_loaded(size_t bytes)
{
    loaded_limit = bytes;
}

size_t meros_claim_loaded(size_t bytes)
{
    const size_t most = loaded_limit, before = atomic_fetch_add(&loaded, bytes), room = most - MIN(before, most);
    if (bytes > room) meros_release_loaded(bytes);
    return room;
}

void meros_release_loaded(size_t bytes)
{
    loaded -= bytes;
}

static bool was_written_to(const mapping *file)
{
    const struct stat *then = &file->about;
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           ((size_t)now.st_size != file->bytes.length || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

meros_status meros_check_mapped(meros_error *err)
{
    pthread_rwlock_rdlock(&list_lock);
    const mapping *file = mappings;
    while (file && !was_written_to(file)) file = file->next;
    const meros_status status =
        file ? meros_fail(err, MEROS_E_IO, "%s: was changed while it was open", file->path) : MEROS_OK;
    pthread_rwlock_unlock(&list_lock);
    return status;
}

static mapping *file_at(const void *at)
{
    mapping *file = mappings;
    while (file && (uintptr_t)at - (uintptr_t)file->bytes.at >= file->bytes.length) file = file->next;
    return file;
}

const char *meros_mapped_path(const void *at)
{
    const mapping *file = file_at(at);
    return file ? file->path : NULL;
}

bool meros_mapped_files_fit(void)
{
    return mapped_bytes <= limit;
}

/* Of all files. SIZE_MAX if the kernel does not say. */
static size_t resident_bytes(void)
{
    char line[256], *at = line;
    FILE *file = fopen("/proc/self/statm", "re");
    const bool is_known = file && fgets(line, sizeof line, file);
    if (file) fclose(file);
    size_t pages = 0;
    for (int field = 0; is_known && field < 3; field++) pages = strtoull(at, &at, 10);
    return is_known ? pages * (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX;
}

/* Mapping a file again in its place frees the page tables too, which for a terabyte could take gigabytes. */
static void let_go(void)
{
    pthread_rwlock_rdlock(&list_lock);
    for (const mapping *file = mappings; file; file = file->next) {
        void *at = (void *)file->bytes.at;
        if (file->descriptor >= 0 &&
            mmap(at, file->bytes.length, PROT_READ, MAP_SHARED | MAP_FIXED, file->descriptor, 0) == at)
            stop_read_ahead(file);
        else
            madvise(at, file->bytes.length, MADV_DONTNEED);
    }
    pthread_rwlock_unlock(&list_lock);
}

/* Half of the limit may be resident after a check, and the other half may be touched before the next. */
void meros_note_read(size_t bytes)
{
    const size_t half = limit / 2, most = bytes + MOST_PER_TOUCH;
    if (meros_mapped_files_fit() || atomic_fetch_add(&maybe_touched, most) + most <= half) return;
    pthread_mutex_lock(&check_lock);
    if (maybe_touched > half) {
        if (resident_bytes() > other_pages + kept + half) {
            let_go();
            const size_t left = resident_bytes();
            other_pages = left == SIZE_MAX ? 0 : left;
        }
        maybe_touched = 0;
    }
    pthread_mutex_unlock(&check_lock);
}

void meros_will_read(const void *at, size_t bytes)
{
    const char *end = (const char *)at + bytes;
    for (const char *page = (const char *)at - (uintptr_t)at % sysconf(_SC_PAGESIZE); page < end; page += REQUEST_BYTES)
        madvise((void *)page, MIN(end - page, REQUEST_BYTES), MADV_WILLNEED);
}

static mapping *open_file_at(const void *at)
{
    pthread_rwlock_rdlock(&list_lock);
    mapping *file = file_at(at);
    pthread_rwlock_unlock(&list_lock);
    return file && file->descriptor >= 0 ? file : NULL;
}

meros_status meros_copy_mapped(void *to, const void *from, size_t bytes, meros_error *err)
{
    const mapping *file = open_file_at(from);
    if (!file) {
        meros_note_read(bytes);
        if (bytes > REQUEST_BYTES) meros_will_read(from, bytes);
        memcpy(to, from, bytes);
        return MEROS_OK;
    }
    const off_t start = (const char *)from - file->bytes.at;
    for (size_t done = 0; done < bytes;) {
        const ssize_t got = pread(file->descriptor, (char *)to + done, bytes - done, start + (off_t)done);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return meros_fail(err, MEROS_E_IO, "%s: cannot read: %m", file->path);
        if (got == 0) return meros_fail(err, MEROS_E_IO, "%s: was cut short while it was open", file->path);
        done += got;
    }
    return MEROS_OK;
}

/* Through the open descriptor, since the path may name another file by now. */
static int direct_descriptor(mapping *file)
{
    int expected = UNOPENED;
    if (file->direct != expected) return file->direct;
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    const int opened = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (!atomic_compare_exchange_strong(&file->direct, &expected, opened) && opened >= 0) close(opened);
    return file->direct;
}

/* Whatever a direct read does not deliver is left to a plain one, which also words any failure. */
meros_status meros_copy_past_cache(void *to, const void *from, size_t bytes, void *bounce, meros_error *err)
{
    mapping *file = open_file_at(from);
    const int descriptor = file ? direct_descriptor(file) : -1;
    size_t done = 0;
    while (descriptor >= 0 && done < bytes) {
        const size_t at = (const char *)from - file->bytes.at + done, skipped = at % DIRECT_ALIGNMENT;
        const size_t end = MIN(skipped + bytes - done, MEROS_BOUNCE_BYTES);
        if (pread(descriptor, bounce, roundup(end, DIRECT_ALIGNMENT), (off_t)(at - skipped)) < (ssize_t)end) break;
        memcpy((char *)to + done, (char *)bounce + skipped, end - skipped);
        done += end - skipped;
    }
    return done < bytes ? meros_copy_mapped((char *)to + done, (const char *)from + done, bytes - done, err) : MEROS_OK;
}
