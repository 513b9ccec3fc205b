/* meros.h - libmeros: cuts protein structures into domains, embeds them, finds their relatives and aligns them.
 *
 * Failures   A function that can fail returns MEROS_OK, or another status with a sentence in `err`, which may be NULL.
 *            Its `out` is then NULL, and the handles stay usable. After a success `err` means nothing. The library
 *            never prints or exits, and leaves signals and the locale alone.
 * Ownership  What comes back through `out` is the caller's, to close or free once, in any order; those functions accept
 *            NULL. Every other argument is borrowed for the call alone.
 * Threads    Any thread may use any handle, until it is closed. Calls on one meros_devices take turns. Devices serve
 *            only the process that opened them, and not a child that it forks.
 * Growth     A config starts from its meros_..._defaults(&config, sizeof config), or is NULL for the defaults. Later
 *            versions may add statuses, and fields at the end of configs and of what comes through `out`. No other
 *            struct changes, so programs need no rebuilding. */
#ifndef MEROS_H
#define MEROS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MEROS_VERSION "0.1.0"
#define MEROS_API __attribute__((visibility("default")))

/* That of the library in use, which may be newer than this header. */
MEROS_API const char *meros_version(void);

typedef enum {
    MEROS_OK,
    MEROS_E_USAGE,  /* the caller asked for something that makes no sense */
    MEROS_E_IO,     /* a file cannot be opened, read or written */
    MEROS_E_FORMAT, /* a file's content is wrong */
    MEROS_E_MEMORY, /* host or device memory ran out */
    MEROS_E_DEVICE  /* a device is missing or has failed */
} meros_status;

typedef struct {
    meros_status status;
    char message[1024];
} meros_error;

/* ---- Structures ---- */

enum {
    MEROS_DIM = 128,          /* floats in an embedding */
    MEROS_MAX_LENGTH = 100000 /* residues in one structure */
};

/* Structure s has residues offset[s] .. offset[s + 1] - 1: at least 3, at most MEROS_MAX_LENGTH.
 * Nothing is padded or owned, and offset[0] need not be 0, so a part of a batch is a batch. */
typedef struct {
    int32_t count;
    const int64_t *offset; /* [count + 1] */
    const float *ca;       /* [residue][3], C-alpha x, y, z in angstroms, finite */
    const char *sequence;  /* [residue], upper-case one-letter codes, X if unknown */
    const float *backbone; /* [residue][2][3], the atoms N and C; NULL unless a segmenter needs them */
} meros_batch;

/* A residue in its author's numbering. */
typedef struct {
    int32_t number;
    char insertion; /* 0 for none */
} meros_residue_id;

/* Chains that were read, or rows of a database. */
typedef struct {
    meros_batch batch;
    const char *const *name;         /* [batch.count] */
    const char *const *metadata;     /* [batch.count], JSON objects; NULL for chains */
    const meros_residue_id *residue; /* [residue]; NULL for rows, as is the next */
    const float *plddt;              /* [residue], 0 to 100; 0 in a chain that is not predicted */
    int64_t refusal_count;
    const char *const *refusal; /* each file that skip_refused left out, with the cause */
} meros_structures;

typedef struct {
    size_t size;
    const char *chain; /* the one chain id to take; NULL for every protein chain */
    int32_t threads;   /* under 1 for all of the job's */
    bool backbone;     /* also take N and C, as the published segmenter needs */
    bool skip_refused; /* go on after a file that cannot be read */
} meros_read_config;

MEROS_API void meros_read_defaults(meros_read_config *config, size_t size);
/* Each path is a PDB or mmCIF file, a directory or an archive, plain or compressed. Fails if there is no chain. */
MEROS_API meros_status meros_read(meros_structures **out, const char *const *paths, int64_t path_count,
                                  const meros_read_config *config, meros_error *err);
MEROS_API void meros_structures_free(meros_structures *structures);

/* ---- Devices ---- */

/* The CPU, or some GPUs used as one. */
typedef struct meros_devices meros_devices;

typedef struct {
    size_t size;
    const char *names;                  /* "auto", "cpu", "cuda", or some cards: "cuda:0,cuda:2" */
    int32_t threads;                    /* under 1 for all of the job's */
    int64_t max_memory, max_gpu_memory; /* bytes to work in, on the host and on each card; 0 for all there is */
} meros_devices_config;

MEROS_API void meros_devices_defaults(meros_devices_config *config, size_t size);
MEROS_API meros_status meros_devices_open(meros_devices **out, const meros_devices_config *config, meros_error *err);
/* For people: "2 x NVIDIA H100". It lasts as long as the devices. */
MEROS_API const char *meros_devices_name(const meros_devices *devices);
MEROS_API void meros_devices_close(meros_devices *devices);

/* ---- Segmenting and embedding ---- */

/* One network's weights. Devices keep a copy of those that they ran last, so it pays to use them again. */
typedef struct meros_model meros_model;

typedef enum { MEROS_EMBEDDER, MEROS_SEGMENTER } meros_network;

/* `weights` is "bundled", "published" or a folder; NULL is "bundled". */
MEROS_API meros_status meros_model_open(meros_model **out, meros_network network, const char *weights,
                                        meros_error *err);
MEROS_API void meros_model_close(meros_model *model);

typedef struct {
    size_t size;
    bool iterate;                    /* segment large domains again */
    bool length_conditional_iterate; /* the same, only in chains over 512 residues */
    int32_t max_iterations;          /* most rounds of that */
    int32_t domain_ave_size;         /* residues above which a domain is large */
    int32_t min_domain_size;         /* a smaller domain joins its neighbour */
    int32_t min_fragment_size;       /* likewise a shorter piece of one */
} meros_segment_config;

MEROS_API void meros_segment_defaults(meros_segment_config *config, size_t size);
/* Fills two arrays that are indexed as chains->sequence is: each residue's domain, counted from 1 along its chain, or 0
 * for none; and the confidence, from 0 to 1, of the domain in which the network put it. */
MEROS_API meros_status meros_segment(meros_devices *devices, const meros_model *segmenter, const meros_batch *chains,
                                     const meros_segment_config *config, int32_t *domain, float *confidence,
                                     meros_error *err);

/* In the order of their chains, then of their numbers. */
typedef struct {
    meros_batch batch;
    const int32_t *chain;        /* [batch.count], as are the rest: its index among the chains */
    const int32_t *number;       /* as in `domain` */
    const char *const *chopping; /* "71-189_300-320" */
} meros_domains;

/* Gathers each domain that has 3 residues or more. `domain` is as meros_segment fills it. `residue` is indexed alike,
 * or is NULL for choppings that count along the chain from 1. */
MEROS_API meros_status meros_cut_domains(meros_domains **out, const meros_batch *chains, const int32_t *domain,
                                         const meros_residue_id *residue, meros_error *err);
MEROS_API void meros_domains_free(meros_domains *domains);

/* Fills embeddings [batch->count][MEROS_DIM], not normalised. batch->sequence may be NULL. */
MEROS_API meros_status meros_embed(meros_devices *devices, const meros_model *embedder, const meros_batch *batch,
                                   float *embeddings, meros_error *err);

/* ---- Aligning ---- */

typedef struct {
    int32_t query, target; /* indexes into two batches */
} meros_pair;

/* Moves a point x to rotation * x + translation. */
typedef struct {
    float rotation[3][3], translation[3];
} meros_transform;

/* TM-align's answer for one pair. Both transforms move the query onto the target. */
typedef struct {
    float q_tm, t_tm; /* normalised by the query's length, and by the target's */
    float rmsd;       /* least-squares, over the aligned pairs */
    int32_t ali_len, identical;
    meros_transform q_transform, t_transform; /* the superpositions that give q_tm and t_tm */
} meros_alignment;

/* Aligned pairs, as columns of `count` values. A column that was not asked for, or has no values, is NULL. */
typedef struct {
    int64_t count;
    const int32_t *query;
    const int64_t *target; /* an index into the targets, or a row of the database */
    const meros_alignment *alignment;
    /* With keep_partners: partner[partner_offset[h] + i] is the target's residue that hit h aligns with residue i of
     * its query, or -1. Residues count from 0 in each structure. */
    const int64_t *partner_offset; /* [count + 1] */
    const int32_t *partner;
    /* From a search, or with `rate`. */
    const float *lddt;
    const float *p_superfamily, *p_fold; /* the probabilities that the two share a superfamily, and a fold */
    /* From a search. */
    const float *evalue; /* how many rows of other folds are expected to look as related */
    const float *cosine; /* of the two embeddings */
    const char *const *target_name;
    const char *const *cath; /* the target's label, or "" */
} meros_hits;

MEROS_API void meros_hits_free(meros_hits *hits);

typedef struct {
    size_t size;
    bool fast; /* TM-align's -fast */
    bool keep_partners;
    bool rate;
} meros_align_config;

MEROS_API void meros_align_defaults(meros_align_config *config, size_t size);
/* A hit for each of the pairs, in order; if `pairs` is NULL, for each query with each target. */
MEROS_API meros_status meros_align(meros_hits **out, meros_devices *devices, const meros_batch *queries,
                                   const meros_batch *targets, const meros_pair *pairs, int64_t pair_count,
                                   const meros_align_config *config, meros_error *err);

/* ---- Searching ---- */

/* A database of 'meros createdb' or of Merizo-search, with the embedder that goes with it. */
typedef struct meros_db meros_db;

typedef struct {
    size_t size;
    const char *weights;      /* for Merizo-search's, which carry none: a folder, in place of the published embedder */
    const char *taxon;        /* search only rows with these taxon ids, with commas between */
    const char *target_list;  /* only those that this file names, or whose chains it names */
    const char *const *where; /* [where_count]: only those whose metadata has each FIELD=VALUE */
    int32_t where_count;
    int32_t threads; /* for those filters; under 1 for all of the job's */
} meros_db_config;

MEROS_API void meros_db_defaults(meros_db_config *config, size_t size);
/* `path` is one database, or several with commas between. */
MEROS_API meros_status meros_db_open(meros_db **out, const char *path, const meros_db_config *config, meros_error *err);
/* Its rows, whatever the filters. */
MEROS_API int64_t meros_db_count(const meros_db *db);
/* Copies some rows, which count from 0. */
MEROS_API meros_status meros_db_fetch(meros_structures **out, const meros_db *db, const int64_t *rows, int32_t count,
                                      meros_error *err);
MEROS_API void meros_db_close(meros_db *db);

typedef struct {
    size_t size;
    int32_t top_k;       /* most hits per query */
    int32_t candidates;  /* most rows to align per query, raised to top_k; 0 for what suits top_k */
    double min_cosine;   /* of a candidate; NaN for the database's own */
    double min_tm;       /* the larger of a hit's two TM-scores */
    double min_coverage; /* the share of the target that is aligned */
    double max_evalue;   /* NaN for no limit */
    bool fast, keep_partners;
} meros_search_config;

MEROS_API void meros_search_defaults(meros_search_config *config, size_t size);
/* Takes each query as one domain. Hits come by query, each one's best first. The first search puts the database on its
 * devices, which it then keeps open until it is closed; a search of it on other devices fails. */
MEROS_API meros_status meros_search(meros_hits **out, meros_devices *devices, meros_db *db, const meros_batch *queries,
                                    const meros_search_config *config, meros_error *err);

#ifdef __cplusplus
}
#endif
#endif
