/* io/download/blob.c - the SHA-1 of "blob SIZE", a NUL and the content. */
#include "io/download/blob.h"

#include <openssl/evp.h>
#include <stdio.h>

#include "io/file.h"

meros_status meros_blob_matches(bool *matches, meros_span content, const char *hash, meros_error *err)
{
    char head[32], text[2 * EVP_MAX_MD_SIZE + 1] = "";
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    const bool is_done = state && EVP_DigestInit_ex(state, EVP_sha1(), NULL) &&
                         EVP_DigestUpdate(state, head, snprintf(head, sizeof head, "blob %zu", content.length) + 1) &&
                         EVP_DigestUpdate(state, content.at, content.length) && EVP_DigestFinal_ex(state, sum, &size);
    EVP_MD_CTX_free(state);
    for (size_t i = 0; i < size; i++) snprintf(text + 2 * i, 3, "%02x", sum[i]);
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
