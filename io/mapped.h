/* io/mapped.h - files of any size that are mapped and read in scattered places, as a database's are. Touching a page
 * reads no more than that page, and the pages that have been touched are kept within a limit. The limit is the
 * process's, since its resident size is. Any number of threads may call these at once. */
#ifndef MEROS_MAPPED_H
#define MEROS_MAPPED_H
#include "io/text.h"

/* As meros_map_file. The caller releases it with meros_unmap_scattered, which accepts an empty span. */
meros_status meros_map_scattered(meros_span *bytes, const char *path, meros_error *err);
void meros_unmap_scattered(meros_span bytes);

/* The most resident bytes that reading may add. There is no limit at first. */
void meros_limit_mapped(size_t bytes);
/* Raises that for pages that are read again and again, or lowers it when they no longer are. */
void meros_keep_mapped(int64_t bytes);

/* The most bytes that may be loaded from files that cannot be read in place. There is no limit at first. */
void meros_limit_loaded(size_t bytes);
/* Returns the bytes that were left. Unless those are too few, the caller later releases what it has claimed. */
size_t meros_claim_loaded(size_t bytes);
void meros_release_loaded(size_t bytes);

/* Renaming or removing a file does its mapping no harm. Writing into it does, and this then fails. */
meros_status meros_check_mapped(meros_error *err);
/* Touching a page that a file no longer has, or that its disk cannot give, raises SIGBUS. For a handler that ends the
 * process, this gives the file at an address, or NULL. It takes no lock. */
const char *meros_mapped_path(const void *at);

/* Whether all of the files may be resident at once. */
bool meros_mapped_files_fit(void);

/* Whoever reads through a pointer says so, for each record or each megabyte or so. Pointers stay valid. */
void meros_note_read(size_t bytes);
/* Has the disk fetch some bytes, without waiting. A pass through a file needs it, since nothing else reads ahead. */
void meros_will_read(const void *at, size_t bytes);
/* As memcpy, but a large file's pages do not become resident. `from` may be any memory. */
meros_status meros_copy_mapped(void *to, const void *from, size_t bytes, meros_error *err);
/* The same, past the kernel's cache where the file system allows that: for a pass through more than the cache can hold,
 * which would only pay for filling it. `bounce` has MEROS_BOUNCE_BYTES, and is aligned to as many. */
enum { MEROS_BOUNCE_BYTES = 2 << 20 };
meros_status meros_copy_past_cache(void *to, const void *from, size_t bytes, void *bounce, meros_error *err);

/* Whether some scattered reads took so long that later ones should be asked for ahead. Unlike the kernel's counts of
 * faults and blocks, time tells that on any file system. */
static inline bool meros_waited_for_disk(double seconds, int64_t reads)
{
    return seconds > 8e-6 * (double)reads;
}

#endif
