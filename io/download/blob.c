/* io/download/blob.c - the SHA-1 of "blob SIZE", a NUL and the content. */
#include "io/download/blob.h"

/* The newer calls start all of OpenSSL, which crashes if memory runs out, and may forbid SHA-1. */
#define OPENSSL_API_COMPAT 10100
#include <openssl/sha.h>
#include <stdio.h>

#include "io/file.h"

meros_status meros_blob_matches(bool *matches, meros_span content, const char *hash, meros_error *err)
{
    char head[32], text[2 * SHA_DIGEST_LENGTH + 1] = "";
    unsigned char sum[SHA_DIGEST_LENGTH];
    SHA_CTX state;
    const bool is_done = SHA1_Init(&state) &&
                         SHA1_Update(&state, head, snprintf(head, sizeof head, "blob %zu", content.length) + 1) &&
                         SHA1_Update(&state, content.at, content.length) && SHA1_Final(sum, &state);
    for (size_t i = 0; is_done && i < sizeof sum; i++) snprintf(text + 2 * i, 3, "%02x", sum[i]);
    *matches = strcmp(text, hash) == 0;
    return is_done ? MEROS_OK : meros_fail(err, MEROS_E_IO, "OpenSSL cannot compute SHA-1 here");
}

meros_status meros_blob_matches_file(bool *matches, const char *path, const char *hash, meros_error *err)
{
    meros_span content;
    if (meros_map_file(&content, path, err)) return err->status;
    const meros_status status = meros_blob_matches(matches, content, hash, err);
    meros_unmap(content);
    return status;
}
