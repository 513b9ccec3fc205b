/* io/hits.h - the rows of `align`, `search` and `easy-search`, in the columns that the user chose. */
#ifndef MEROS_HITS_H
#define MEROS_HITS_H
#include <stdio.h>

#include "io/aligned_chains.h"

/* Each kind of table has the columns of those before it. */
typedef enum { MEROS_ALIGNMENTS, MEROS_SEARCH_HITS, MEROS_DOMAIN_HITS } meros_hit_table;

enum { MEROS_MAX_COLUMNS = 64 };

typedef struct {
    int count;
    uint8_t column[MEROS_MAX_COLUMNS];
    bool needs_partners, needs_rating;
} meros_hit_format;

/* All borrowed. */
typedef struct {
    const char *query, *target;
    meros_aligned_chains pair;     /* with partners if the format needs them */
    float lddt, superfamily, fold; /* if it needs a rating */
    float score;

    double evalue;
    int32_t emb_rank;
    float emb_score;
    const char *t_chain, *t_chopping;
    meros_span metadata;

    const char *chopping;
    double confidence, plddt;
} meros_hit;

const char *meros_default_columns(meros_hit_table table);
/* `list` is comma-separated, or "foldseek" for its default, or NULL for ours. */
meros_status meros_hit_format_parse(meros_hit_format *format, meros_hit_table table, const char *list,
                                    meros_error *err);
void meros_write_hit_header(FILE *file, const meros_hit_format *format);
void meros_write_hit(FILE *file, const meros_hit_format *format, const meros_hit *hit);
/* The target's JSON object. */
void meros_write_metadata(FILE *file, meros_span metadata);

#endif
