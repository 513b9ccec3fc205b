/* io/database/layout.h - the files of a database, for its reader and its writer. Databases of every earlier format
 * version must still open, so nothing here may change its meaning. */
#ifndef MEROS_DATABASE_LAYOUT_H
#define MEROS_DATABASE_LAYOUT_H
#include "io/database.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are mapped as they are, and are little-endian");

#define MEROS_DATABASE_FORMAT "meros-database"
#define MEROS_INDEX_FORMAT "meros-index"
#define MEROS_MANIFEST_SUFFIX ".json"
#define MEROS_INDEX_INFIX ".index"
#define MEROS_PUBLISHED_ROWS_KEY "dbfname_IP"

enum { MEROS_ONE_PART_VERSION = 1, MEROS_DATABASE_VERSION = 2, MEROS_INDEX_VERSION = 1, MEROS_SHORT_NAME_BYTES = 33 };

/* A file of records of any length comes right before its index. A part of ours may lack those from DB_TAXA on, and
 * those from DB_EMBEDDER on serve all its parts. */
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
    DB_TAXA,
    DB_CODES,
    DB_ENTRIES,
    DB_EMBEDDER,
    DB_CATH_NAMES,
    DB_FILES
} meros_database_file;

/* Bit f stands for file f. */
enum {
    DB_EVERY_FILE = (1 << DB_FILES) - 1,
    DB_PART_FILES = (1 << DB_EMBEDDER) - 1,
    DB_NEEDED_FILES = (1 << DB_TAXA) - 1,
    DB_INDEX_FILES = 1 << DB_COARSE_ROWS | 1 << DB_ROUNDINGS | 1 << DB_LENGTHS | 1 << DB_TAXA | 1 << DB_CODES
};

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
    [DB_TAXA] = {"taxa", ".taxa", sizeof(int32_t)},
    [DB_CODES] = {"codes", ".codes", sizeof(uint64_t)},
    [DB_ENTRIES] = {"entries", ".entries", sizeof(int64_t)},
    [DB_EMBEDDER] = {"embedder", ".embedder.safetensors", 0},
    [DB_CATH_NAMES] = {"cath_names", ".cath-names", 0},
};

/* The length of a path less a suffix, which the user may have given. */
static inline int meros_length_without(const char *path, const char *suffix)
{
    const size_t length = strlen(path), tail = strlen(suffix);
    return (int)(length >= tail && strcmp(path + length - tail, suffix) == 0 ? length - tail : length);
}

/* The length of a path up to and with its last slash. */
static inline int meros_directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static inline const char *meros_base_name(const char *path)
{
    return path + meros_directory_length(path);
}

#endif
