/* io/database/parts.h - an open database from within. Each format fills the same table of files, as far as it has
 * them, so that rows are read in one way. */
#ifndef MEROS_DATABASE_PARTS_H
#define MEROS_DATABASE_PARTS_H
#include <jansson.h>
#include <limits.h>

#include "io/database/layout.h"

#define MEROS_OWN_ADVICE "; copy the database again, or rerun 'meros createdb'"
#define MEROS_FOREIGN_ADVICE "; copy or download the database again"
#define MEROS_INDEX_ADVICE "; rerun 'meros index'"

typedef struct {
    char *path; /* NULL if the part has no such file */
    const char *advice;
    meros_span bytes;
    bool is_mapped; /* else the bytes were made from the file, and are the part's `small` */
    bool has_checksum;
    uint64_t checksum;
} meros_part_file;

typedef struct {
    int64_t first, count; /* rows */
    uint64_t digest;
    meros_part_file file[DB_FILES];
    struct meros_small_part *small; /* in Merizo-search's small format */
} meros_part;

typedef struct {
    meros_database_member about;
    char *path;
    json_t *manifest; /* of a database of ours */
    bool is_unsealed; /* its manifest, or its index's, is ours but has no checksum */
    uint64_t digest;
    meros_part_file embedder, cath_names;
} meros_member;

struct meros_database {
    int32_t member_count, part_count;
    meros_member *members;
    meros_part *parts;
    int64_t count, allowed_count;
    uint64_t *allowed, digest;
    meros_database_embedder embedder;
    meros_buffer cath_names;
};

typedef enum {
    DB_ABSENT,
    DB_OTHER_DOCUMENT,
    DB_UNREADABLE, /* for now, so it may be anything */
    DB_DAMAGED,    /* it was a manifest of ours */
    DB_OWN_FORMAT,
    DB_INDEX_FORMAT,
    DB_LARGE_FORMAT,
    DB_SMALL_FORMAT
} meros_database_format;

/* The first line of a manifest of ours is a checksum of the rest. */
typedef enum { DB_UNSEALED, DB_SEALED, DB_SEAL_BROKEN } meros_seal;

/* What a name stands for. The caller releases `manifest`. */
typedef struct {
    meros_database_format format;
    char prefix[PATH_MAX], path[PATH_MAX + 16]; /* the name without a suffix; its manifest's path */
    json_t *manifest;
    meros_seal seal;
    meros_error problem; /* why it is no database */
} meros_database_name;

/* manifest.c */
/* Reads DB.json. */
void meros_load_manifest(meros_database_name *name, const char *path);
/* The same, and where that is no manifest looks for DB.pt. False if neither is a database. */
bool meros_resolve_name(meros_database_name *name, const char *path);
/* Of the version and the seal. */
meros_status meros_check_manifest(const meros_database_name *name, meros_error *err);
/* With its seal. A NULL one is taken for a lack of memory. */
meros_status meros_write_manifest(FILE *file, const json_t *manifest, meros_error *err);
/* Part `number` of a manifest of ours or of an index; NULL after the last. */
json_t *meros_manifest_part(json_t *manifest, size_t number);
/* Maps those of `files` that a part's listing has, and fails unless it has `needed`. */
meros_status meros_open_listed(meros_part *part, const meros_database_name *name, json_t *listing, unsigned files,
                               unsigned needed, meros_error *err);

/* parts.c */
/* Takes over `path`, where NULL is a lack of memory. A file of fixed rows must have the part's count of them. */
meros_status meros_part_map(meros_part *part, meros_database_file f, char *path, const char *advice, meros_error *err);
void meros_part_file_close(meros_part_file *file);
void meros_part_close(meros_part *part);
meros_status meros_damaged_row(const meros_part *part, meros_database_file f, int64_t row, meros_error *err);
/* False if the index points outside the file. */
bool meros_part_record(const meros_part *part, meros_database_file f, int64_t row, meros_span *record);
/* Finds the two records, and checks that they are of one length. */
meros_status meros_part_trace(const meros_part *part, int64_t row, meros_span *sequence, meros_span *ca,
                              meros_error *err);
/* Whether there is surely no such file, which a failure of the disk does not show. */
bool meros_is_absent(const char *path);
/* A new string: `name` as seen from the folder of the file `beside`. NULL if memory ran out. */
char *meros_path_beside(const char *beside, const char *name);

/* Some consecutive rows of one file. They are copied, so that a pass over a terabyte leaves no pages or page tables
 * behind. Starts zeroed, and can be filled again and again. */
typedef struct {
    const void *rows; /* of a file of records, its index's */
    meros_span records;
    int64_t offset; /* of `records` in their file */
    meros_buffer row_storage, record_storage;
} meros_block;

meros_status meros_block_read(meros_block *block, const meros_part *part, meros_database_file f, int64_t first,
                              int64_t count, meros_error *err);
void meros_block_free(meros_block *block);

static inline meros_span meros_block_record(const meros_block *block, int64_t row)
{
    const meros_index_entry entry = ((const meros_index_entry *)block->rows)[row];
    return (meros_span){block->records.at + (entry.start - block->offset), (size_t)(entry.end - entry.start)};
}

typedef struct {
    meros_span name, chain;
} meros_row_names;

/* The same for names, wherever the part's format has them. They are not checked. */
meros_status meros_block_read_names(meros_block *block, const meros_part *part, int64_t first, int64_t count,
                                    meros_error *err);
meros_row_names meros_block_names(const meros_block *block, const meros_part *part, int64_t first, int64_t row);

/* verify.c */
meros_status meros_part_file_verify(const meros_part_file *file, meros_error *err);

/* rows.c */
/* A zero row stands for an embedding that failed. */
bool meros_is_unit_or_zero(const float *row);
/* The part that has the row, whose number becomes the one within that part. */
const meros_part *meros_find_part(const meros_database *database, int64_t *row);
meros_database_rows meros_part_rows(const meros_part *part);
/* A domain's name, from the path or padded name that Merizo-search keeps. */
meros_span meros_foreign_name(meros_span stored);

/* large.c and small.c. The caller closes the part, also on failure. */
meros_status meros_open_large(meros_part *part, const meros_database_name *name, meros_error *err);
meros_status meros_open_small(meros_part *part, const meros_database_name *name, meros_error *err);
/* Maps a file of records and its index, taking over the paths, and checks that the last record is whole. */
meros_status meros_open_records(meros_part *part, meros_database_file f, char *path, char *index_path,
                                meros_error *err);
/* Adds a file's size, and a bounded sample of its bytes, to a digest. */
meros_status meros_digest_sample(uint64_t *digest, meros_span bytes, meros_error *err);
/* The row's path, sequence or coordinates, which are aligned. */
meros_span meros_small_record(struct meros_small_part *small, meros_database_file f, int64_t row);
void meros_small_close(struct meros_small_part *small);

/* indexed.c */
/* A database of Merizo-search in either format, without any index. */
meros_status meros_open_foreign(meros_part *part, const meros_database_name *name, meros_error *err);
/* Fills the object that an index keeps as `source_files`. */
meros_status meros_stamp_sources(json_t *stamps, const meros_part *part, meros_error *err);
/* Opens a database of Merizo-search with the index beside it, or an index with its database. */
meros_status meros_open_indexed(meros_part *part, const meros_database_name *name, bool *is_unsealed, meros_error *err);

#endif
