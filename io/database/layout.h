/* io/database/layout.h - the files of a database, for its reader and its writer. Databases of every earlier format
 * version must still open, so nothing here may change its meaning. */
#ifndef MEROS_DATABASE_LAYOUT_H
#define MEROS_DATABASE_LAYOUT_H
#include "io/database.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are mapped as they are, and are little-endian");

#define MEROS_DATABASE_FORMAT "meros-database"
#define MEROS_MANIFEST_SUFFIX ".json"

enum { MEROS_DATABASE_VERSION = 1, MEROS_SHORT_NAME_BYTES = 33 };

/* A file of records of any length comes right before its index. */
typedef enum {
    DB_UNIT_ROWS,
    DB_COARSE_ROWS,
    DB_ROUNDINGS,
    DB_LENGTHS,
    DB_CHAINS,
    DB_SHORT_NAMES,
    DB_SEQUENCES,
    DB_SEQUENCE_INDEX,
    DB_COORDINATES,
    DB_COORDINATE_INDEX,
    DB_METADATA,
    DB_METADATA_INDEX,
    DB_DESCRIPTIONS,
    DB_DESCRIPTION_INDEX,
    DB_EMBEDDER,
    DB_FILES
} meros_database_file;

typedef struct {
    int64_t start, end; /* bytes */
} meros_index_entry;

/* The strings of a description, each ended by a NUL. */
enum { DB_NAME, DB_CHAIN_NAME, DB_CHOPPING, DB_POSITIONS, DB_CHAIN_LENGTH, DB_DESCRIPTION_FIELDS };

static const struct {
    const char *key;    /* in the manifest; the terse ones are Merizo-search's */
    const char *suffix; /* of the name that the writer gives it */
    size_t row_bytes;   /* 0 where that is not fixed */
} meros_database_files[DB_FILES] = {
    [DB_UNIT_ROWS] = {"unit_rows", ".rows.f32", MEROS_DIM * sizeof(float)},
    [DB_COARSE_ROWS] = {"int8_rows", ".rows.i8", MEROS_DIM},
    [DB_ROUNDINGS] = {"roundings", ".roundings", 2 * sizeof(float)},
    [DB_LENGTHS] = {"lengths", ".lengths", sizeof(int32_t)},
    [DB_CHAINS] = {"chains", ".chains", sizeof(int64_t)},
    [DB_SHORT_NAMES] = {"db_names_f", ".names", MEROS_SHORT_NAME_BYTES},
    [DB_SEQUENCES] = {"sdf", ".seq", 0},
    [DB_SEQUENCE_INDEX] = {"sif", ".seq.index", sizeof(meros_index_entry)},
    [DB_COORDINATES] = {"cdf", ".ca", 0},
    [DB_COORDINATE_INDEX] = {"cif", ".ca.index", sizeof(meros_index_entry)},
    [DB_METADATA] = {"mdf", ".metadata", 0},
    [DB_METADATA_INDEX] = {"mif", ".metadata.index", sizeof(meros_index_entry)},
    [DB_DESCRIPTIONS] = {"descriptions", ".descriptions", 0},
    [DB_DESCRIPTION_INDEX] = {"description_index", ".descriptions.index", sizeof(meros_index_entry)},
    [DB_EMBEDDER] = {"embedder", ".embedder.safetensors", 0},
};

/* The length of a database's path less the manifest's suffix, which the user may have given. */
static inline size_t meros_database_prefix_length(const char *path)
{
    const size_t length = strlen(path), suffix = strlen(MEROS_MANIFEST_SUFFIX);
    return length >= suffix && strcmp(path + length - suffix, MEROS_MANIFEST_SUFFIX) == 0 ? length - suffix : length;
}

/* The length of a path up to and with its last slash. */
static inline int meros_directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

#endif
