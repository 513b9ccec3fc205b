/* io/database.h - reading and writing databases, in the format of docs/database.md. Files are mapped, so opening
 * costs the same at any size. Any number of threads may read one database at once; a writer serves one at a time. */
#ifndef MEROS_DATABASE_H
#define MEROS_DATABASE_H
#include "io/text.h"

enum { MEROS_LABEL_BYTES = 128 };

/* The embedder that made a database's rows. */
typedef struct {
    meros_span bytes;   /* a safetensors file; empty in a database of Merizo-search, which carries none */
    const char *source; /* for people: "bundled", or a path */
    double min_cosine;  /* the default of --mincos */
} meros_database_embedder;

/* What a scan reads of some rows; see host/scan.h. */
typedef struct {
    int64_t count;
    const float *unit;     /* [count][MEROS_DIM] */
    const int8_t *coarse;  /* [count][MEROS_DIM]; this and the next are NULL where a scan must make them itself */
    const float *rounding; /* [count][2]: step, error */
    const int32_t *length; /* [count] */
} meros_database_rows;

typedef struct {
    int32_t length;
    const float *ca; /* [length][3] */
    const char *sequence;
} meros_database_trace;

typedef struct {
    const char *name;
    const char *chain;     /* the name of the chain that the domain is part of */
    const char *chopping;  /* in the author's numbering */
    const char *positions; /* the same, counted along the chain from 1; empty unless createdb did the cutting */
    int32_t chain_length;  /* 0 likewise */
    meros_span metadata;   /* a JSON object, or empty */
} meros_database_about;

/* The values of --taxon, --target-list and --where; NULL or none where they are not given. */
typedef struct {
    const char *taxa, *name_list;
    int32_t condition_count;
    const char *const *conditions;
} meros_database_filter;

/* One or more parts, whose rows are numbered through. */
typedef struct meros_database meros_database;

/* Whether the path names a database of any format, whole or not. */
bool meros_is_database(const char *path);
/* `path` is a manifest's, with or without .json, or several with commas between. On failure *out is NULL. */
meros_status meros_database_open(meros_database **out, const char *path, meros_error *err);
void meros_database_close(meros_database *database); /* accepts NULL */

/* Finds the rows that pass every filter. Call it at most once, before other threads read. */
meros_status meros_database_restrict(meros_database *database, const meros_database_filter *filter, int threads,
                                     meros_error *err);

/* All that these give is borrowed until the database is closed. Those that can fail check what they read. */
int64_t meros_database_count(const meros_database *database);
/* Bit r % 64 of word r / 64 is set if row r passes the filter. NULL if every row does. */
const uint64_t *meros_database_allowed(const meros_database *database);
int64_t meros_database_allowed_count(const meros_database *database);
/* Changes with the content and the filter, but not with the place. It costs the same at any size. */
uint64_t meros_database_digest(const meros_database *database);
meros_database_embedder meros_database_get_embedder(const meros_database *database);
int32_t meros_database_parts(const meros_database *database);
meros_database_rows meros_database_get_rows(const meros_database *database, int32_t part);
int32_t meros_database_length(const meros_database *database, int64_t row);
meros_status meros_database_get_trace(const meros_database *database, int64_t row, meros_database_trace *trace,
                                      meros_error *err);
meros_status meros_database_get_about(const meros_database *database, int64_t row, meros_database_about *about,
                                      meros_error *err);
/* The rows of the chain that `row` is part of, in the chain's order: from *first up to, but not with, *end. It pays no
 * heed to the filter. */
meros_status meros_database_get_chain(const meros_database *database, int64_t row, int64_t *first, int64_t *end,
                                      meros_error *err);
/* The row's CATH code, from its metadata; empty if it has none. */
meros_status meros_database_get_label(const meros_database *database, int64_t row, char label[MEROS_LABEL_BYTES],
                                      meros_error *err);
/* The copy of --cath-names that createdb kept, or an empty span. */
meros_span meros_database_get_cath_names(const meros_database *database);
/* Reads every file, and compares it with its checksum. */
meros_status meros_database_verify(const meros_database *database, meros_error *err);

typedef struct meros_database_writer meros_database_writer;

/* Until the commit succeeds, a database of that name stays as it was. On failure *out is NULL. */
meros_status meros_database_create(meros_database_writer **out, const char *path, meros_error *err);
/* Adds one row: `row` has a count of 1. Adjacent rows with one chain name make up a chain. */
void meros_database_add(meros_database_writer *writer, const meros_database_rows *row,
                        const meros_database_trace *trace, const meros_database_about *about);
/* Fails if any addition so far has failed. */
meros_status meros_database_check(meros_database_writer *writer, meros_error *err);
meros_status meros_database_commit(meros_database_writer *writer, const meros_database_embedder *embedder,
                                   meros_error *err);
void meros_database_writer_close(meros_database_writer *writer); /* accepts NULL; removes what was not committed */

#endif
