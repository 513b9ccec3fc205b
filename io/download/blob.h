/* io/download/blob.h - the hash by which git knows a file's content, as `git hash-object` prints it. */
#ifndef MEROS_BLOB_H
#define MEROS_BLOB_H
#include "io/text.h"

/* `hash` is in lower-case hexadecimal. */
meros_status meros_blob_matches(bool *matches, meros_span content, const char *hash, meros_error *err);
meros_status meros_blob_matches_file(bool *matches, const char *path, const char *hash, meros_error *err);

#endif
