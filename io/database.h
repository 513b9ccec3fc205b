/* io/database.h - reading and writing databases, in the format of docs/database-format.md. Files are mapped, so opening
 * costs the same at any size. Any number of threads may read one database at once; a writer serves one at a time.
 * Reading a file that has been cut short since it was opened raises SIGBUS; see io/mapped.h. */
#ifndef MEROS_DATABASE_H
#define MEROS_DATABASE_H
#include "io/output.h"
#include "io/text.h"

enum { MEROS_LABEL_BYTES = 128 };

/* The embedder that made a database's rows. */
typedef struct {
    meros_span bytes;   /* a safetensors file; empty in a database of Merizo-search, which carries none */
    const char *source; /* for people: "bundled", or a path */
    double min_cosine;  /* the default of --mincos */
} meros_database_embedder;

/* What a scan reads of some rows; see host/scan/scan.h. */
typedef struct {
    int64_t count;
    const float *unit;     /* [count][MEROS_DIM] */
    const int8_t *coarse;  /* [count][MEROS_DIM]; this and the next are NULL where a scan must make them itself */
    const float *rounding; /* [count][2]: step, error */
    const int32_t *length; /* [count]; may be NULL where those are */
    const int64_t *extent; /* [count][2]: then, where each row's sequence starts and ends */
} meros_database_rows;

/* 0 for an extent that makes no sense, which reading the row's trace then reports. */
static inline int32_t meros_extent_length(const int64_t extent[2])
{
    const uint64_t length = (uint64_t)extent[1] - (uint64_t)extent[0];
    return length <= MEROS_MAX_LENGTH ? (int32_t)length : 0;
}

static inline int32_t meros_rows_length(const meros_database_rows *rows, int64_t row)
{
    return rows->length ? rows->length[row] : meros_extent_length(rows->extent + 2 * row);
}

typedef struct {
    int32_t length;
    const float *ca; /* [length][3] */
    const char *sequence;
} meros_database_trace;

/* The text may lie in `storage`, so it lasts only as long as the struct that was filled. */
typedef struct {
    const char *name;
    const char *chain;     /* the name of the chain that the domain is part of */
    const char *chopping;  /* in the author's numbering; empty in a database of Merizo-search */
    const char *positions; /* the same, counted along the chain from 1; empty unless createdb did the cutting */
    int32_t chain_length;  /* 0 likewise */
    meros_span metadata;   /* a JSON object, or empty */
    char storage[1024];
} meros_database_about;

/* The values of --taxon, --target-list and --where; NULL or none where they are not given. */
typedef struct {
    const char *taxa, *name_list;
    int32_t condition_count;
    const char *const *conditions;
} meros_database_filter;

/* What `createdb --shard` records. All zero for a database that is no shard. */
typedef struct {
    int32_t number, count;
    uint64_t listing;        /* as in meros_entry */
    struct json_t *identity; /* see host/run/identity.h */
} meros_database_shard;

/* One of the databases that were opened together. */
typedef struct {
    const char *path;
    int64_t first, count; /* rows */
    meros_database_embedder embedder;
    meros_database_shard shard;
    const int64_t *entry; /* [count], in a shard: the entry of the input that each row came from */
} meros_database_member;

/* One or more parts, none of them empty, whose rows are numbered through. */
typedef struct meros_database meros_database;

/* Whether the path names a database of any format, whole or not. */
bool meros_is_database(const char *path);
/* `path` is a database's name, with or without its suffix, or several with commas between;
 * host/weights/database_weights.h checks that those share an embedder. On failure *out is NULL. */
meros_status meros_database_open(meros_database **out, const char *path, meros_error *err);
meros_status meros_database_open_all(meros_database **out, const char *const *paths, int32_t count, meros_error *err);
void meros_database_close(meros_database *database); /* accepts NULL */

/* Finds the rows that pass every filter, and fails if there is none. Call it at most once, before threads read. */
meros_status meros_database_restrict(meros_database *database, const meros_database_filter *filter, int threads,
                                     meros_error *err);
/* In place of the first member's; see host/weights/database_weights.h. What it points to must outlive its use. */
void meros_database_set_embedder(meros_database *database, const meros_database_embedder *embedder);

/* All that these give is borrowed until the database is closed. Those that can fail check what they read. */
int64_t meros_database_count(const meros_database *database);
/* Bit r % 64 of word r / 64 is set if row r passes the filter. NULL if every row does. */
const uint64_t *meros_database_allowed(const meros_database *database);
int64_t meros_database_allowed_count(const meros_database *database);
/* Changes with the content and the filter, but not with the place. It costs the same at any size. */
uint64_t meros_database_digest(const meros_database *database);
meros_database_embedder meros_database_get_embedder(const meros_database *database);
int32_t meros_database_members(const meros_database *database);
const meros_database_member *meros_database_get_member(const meros_database *database, int32_t member);
int32_t meros_database_parts(const meros_database *database);
meros_database_rows meros_database_get_rows(const meros_database *database, int32_t part);
/* The same for one row. */
meros_database_rows meros_database_get_row(const meros_database *database, int64_t row);
int32_t meros_database_length(const meros_database *database, int64_t row);
meros_status meros_database_get_trace(const meros_database *database, int64_t row, meros_database_trace *trace,
                                      meros_error *err);
meros_status meros_database_get_about(const meros_database *database, int64_t row, meros_database_about *about,
                                      meros_error *err);
/* The rows of the chain that `row` is part of, in the chain's order: from *first up to, but not with, *end. It pays no
 * heed to the filter. */
meros_status meros_database_get_chain(const meros_database *database, int64_t row, int64_t *first, int64_t *end,
                                      meros_error *err);
/* The row's CATH code, from its metadata; empty if it has none. Of several codes, the levels that all share. */
meros_status meros_database_get_label(const meros_database *database, int64_t row, char label[MEROS_LABEL_BYTES],
                                      meros_error *err);
/* The copy of --cath-names that createdb kept, or an empty span. */
meros_span meros_database_get_cath_names(const meros_database *database);
/* Reads every file that has a checksum, and compares the two. */
meros_status meros_database_verify(const meros_database *database, meros_error *err);
/* The same, but our manifests must have checksums too. Merizo-search's files have none, so each of their rows is read
 * as a search would read it, and *has_checksums is false. */
meros_status meros_database_audit(const meros_database *database, bool *has_checksums, meros_error *err);
/* These have the disk fetch what is about to be read, without waiting: the traces of some rows; all of some rows. */
void meros_database_prefetch_traces(const meros_database *database, const int64_t *rows, int64_t count);
void meros_database_prefetch_range(const meros_database *database, int64_t first, int64_t count);

/* How much of a domain's name is its chain's: 1cukA of 1cukA01, AF-P1-F1 of AF-P1-F1_TED02. */
size_t meros_chain_name_length(meros_span name);
/* False for what tables and metadata write where there is no label, such as "-" and "NA". */
bool meros_is_label(meros_span text);

/* How meros_database_write_index works. Both functions are called from any thread, the second by one at a time. */
typedef struct {
    int threads;
    size_t memory;
    void (*round_row)(int8_t *coarse, float rounding[2], const float *unit);
    void (*report)(void *context, int64_t done, int64_t count);
    void *context;
} meros_indexing;

/* Writes what a database of Merizo-search lacks: beside it, or with `out` under that name. *count is the rows that
 * were indexed, and 0 for a database of ours, which lacks nothing. */
meros_status meros_database_write_index(const char *path, const char *out, const meros_indexing *how, int64_t *count,
                                        meros_error *err);

typedef struct meros_database_writer meros_database_writer;

typedef struct {
    bool appends;
    bool merges;                       /* then it may not replace a shard */
    int32_t shard_number, shard_count; /* 0 for no shard */
} meros_database_plan;

/* What a database holds beside its rows. Appending keeps the embedder, and the names unless there are new ones. */
typedef struct {
    meros_database_embedder embedder;
    bool embedder_is_published; /* only then may Merizo-search find the rows */
    meros_span cath_names;
    uint64_t listing; /* of a shard, as is the next */
    struct json_t *identity;
} meros_database_extras;

/* Locks the name, and takes up the partial files that a stopped run left. Until the commit succeeds, a database of
 * that name stays as it was. On failure *out is NULL. */
meros_status meros_database_create(meros_database_writer **out, const char *path, const meros_database_plan *plan,
                                   meros_error *err);
/* The path without the manifest's suffix. */
const char *meros_database_prefix(const meros_database_writer *writer);
/* Whether rows are being added to a database that is there. */
bool meros_database_is_appending(const meros_database_writer *writer);
/* For a journal to vouch for, and to cut. */
meros_output *meros_database_outputs(meros_database_writer *writer, int *count);
/* Goes on after the rows that the outputs hold, once they have been cut. */
meros_status meros_database_start(meros_database_writer *writer, meros_error *err);
/* Adds one row: `row` has a count of 1. Adjacent rows with one chain name make up a chain. A shard keeps `entry`. */
void meros_database_add(meros_database_writer *writer, const meros_database_rows *row,
                        const meros_database_trace *trace, const meros_database_about *about, int64_t entry);
/* Fails if any addition so far has failed. */
meros_status meros_database_check(meros_database_writer *writer, meros_error *err);
meros_status meros_database_commit(meros_database_writer *writer, const meros_database_extras *extras,
                                   meros_error *err);
/* Accepts NULL. Removes what was neither committed nor vouched for. */
void meros_database_writer_close(meros_database_writer *writer);

#endif
