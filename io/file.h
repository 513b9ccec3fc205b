/* io/file.h - whole files for reading: mapped, or loaded as text. */
#ifndef MEROS_FILE_H
#define MEROS_FILE_H
#include "io/text.h"

/* Maps a plain file, read-only. The caller releases it with meros_unmap. On failure *bytes is empty. */
meros_status meros_map_file(meros_span *bytes, const char *path, meros_error *err);
/* The same. Unless *bytes is empty, the caller also closes the descriptor *kept. */
meros_status meros_map_and_keep_open(meros_span *bytes, int *kept, const char *path, meros_error *err);
void meros_unmap(meros_span bytes); /* accepts an empty span */

/* Reads a file or pipe, which may be compressed as a structure may, and cleans it as meros_text_clean does. `storage`
 * starts empty, and the caller frees it, also on failure. */
meros_status meros_load_text(meros_span *text, meros_buffer *storage, const char *path, meros_error *err);

#endif
