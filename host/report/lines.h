/* host/report/lines.h - the data of a report, which web/lines.js reads: lines of ASCII without < or &, each a letter
 * and then JSON. A line is about the chain or domain before it, so a chain's lines stand alone, and may be joined in
 * any order. Those that start with = are shared by all chains, and need be there only once.
 * Each function appends whole lines. Any number of threads may call them at once, each with its own buffer. */
#ifndef MEROS_LINES_H
#define MEROS_LINES_H
#include "host/multi_domain/matches.h"
#include "host/run/work.h"
#include "io/cath_names.h"

enum { MEROS_CHAIN_LINE = 'C', MEROS_SHARED_LINE = '=' };

/* What is said of a domain. Texts may be empty, and the number NaN. */
typedef struct {
    const char *status, *target, *code;
    float confidence;
} meros_assignment_text;

/* Comes first, once. `command` is annotate, easy-search, search or segment; `database` is a path, or NULL. */
void meros_line_run(meros_buffer *lines, const char *command, const char *database);
void meros_line_chain(meros_buffer *lines, const meros_chains *chains, int32_t chain);
/* The residues of a chain that have this number in work->domain; with 0, all of it. */
void meros_line_domain(meros_buffer *lines, const meros_work *work, int32_t chain, int32_t number);
/* The part of that domain which counts, where another fragment of its protein reports the rest. */
void meros_line_kept(meros_buffer *lines, const char *chopping);
void meros_line_assignment(meros_buffer *lines, const meros_assignment_text *assignment);
/* The findings have kept their partners. */
void meros_line_hit(meros_buffer *lines, const meros_findings *findings, const meros_candidate *candidate,
                    int32_t query_length);
/* `first_row` is that of the matching chain. */
void meros_line_match(meros_buffer *lines, const meros_chain_matches *found, const meros_chain_match *match,
                      int64_t first_row);
/* That the tables have more "hits" of this domain, or "matches" of this chain. */
void meros_line_more(meros_buffer *lines, const char *what);
/* Starts a chain that has all those before it as its domains. */
void meros_line_joined(meros_buffer *lines);
/* Shared lines, for a row that a hit or match refers to. */
meros_status meros_line_target(meros_buffer *lines, const meros_database *database, const meros_cath_names *names,
                               int64_t row, meros_error *err);

#endif
