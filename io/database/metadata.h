/* io/database/metadata.h - the fields of a row's metadata, found without building a document. Some of TED's records
 * are not JSON, as they have bare quotes within a species' name; those are read too. */
#ifndef MEROS_DATABASE_METADATA_H
#define MEROS_DATABASE_METADATA_H
#include "io/text.h"

#define MEROS_TAXON_FIELD "taxid"
#define MEROS_CODE_FIELD "cath"
#define MEROS_NO_METADATA "{ }" /* Merizo-search parses every record, so none may be empty */

/* In the files of taxa and codes: the row lacks the field; its value has no short form; it is one, such as "-", that
 * no short form can match. */
enum { MEROS_NO_FIELD = 0, MEROS_SEE_METADATA = -1, MEROS_OTHER_TAXON = -2, MEROS_OTHER_CODE = 1 };

enum { MEROS_FIELD_BYTES = 1024, MEROS_LEVEL_BITS = 16 };

/* A string's text, or another value as it is written. It lies in the metadata or in `storage`. False if none. */
bool meros_metadata_field(meros_span metadata, const char *field, char storage[MEROS_FIELD_BYTES], meros_span *value);
/* The record as JSON on one line, in `storage` if it had to be mended. One that does not fit there stays as it is. */
meros_span meros_metadata_mended(meros_span metadata, char *storage, size_t size);

/* Takes the first item off a list with commas between, which ends with list->at at NULL. */
bool meros_next_item(meros_span *list, meros_span *item);

/* A number from 1 to INT32_MAX, written plainly; else MEROS_SEE_METADATA. */
int32_t meros_pack_taxon(meros_span text);
/* Up to four such numbers below 65,535 with dots between, in 16 bits each from the top; else MEROS_SEE_METADATA. */
uint64_t meros_pack_code(meros_span text);
/* A row of the files of taxa and codes. */
void meros_metadata_pack(meros_span metadata, int32_t *taxon, uint64_t *code);

#endif
