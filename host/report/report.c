/* host/report/report.c - a target's residues are most of a hit's bytes, so only its row waits here. */
#include "host/report/report.h"

#include <stdlib.h>

typedef struct {
    meros_buffer lines, rows;
    int32_t hits, matches; /* a chain's matches lie with its first query */
} query_part;

meros_status meros_choose_cath_names(meros_cath_names *names, const meros_settings *settings,
                                     const meros_database *database, meros_error *err)
{
    if (settings->cath_names) return meros_cath_names_read(names, settings->cath_names, err);
    const meros_span kept = meros_database_get_cath_names(database);
    return kept.length ? meros_cath_names_parse(names, kept, settings->database, err) : MEROS_OK;
}

static int32_t part_count(const meros_report *report)
{
    return (int32_t)(report->queries.size / sizeof(query_part));
}

/* NULL if memory ran out. */
static query_part *make_part(meros_report *report, int32_t query)
{
    while (!report->queries.failed && part_count(report) <= query)
        meros_buffer_append(&report->queries, &(query_part){0}, sizeof(query_part));
    return report->queries.failed ? NULL : (query_part *)report->queries.data + query;
}

static const query_part *find_part(const meros_report *report, int32_t query)
{
    static const query_part empty;
    return query < part_count(report) ? (const query_part *)report->queries.data + query : &empty;
}

static bool has_room(query_part *part, int32_t *count, int32_t most, const char *what)
{
    if (*count == most) meros_line_more(&part->lines, what);
    return (*count)++ < most;
}

meros_status meros_report_add_hit(meros_report *report, meros_batch queries, const meros_findings *findings,
                                  const meros_candidate *candidate, meros_error *err)
{
    query_part *part = make_part(report, candidate->query);
    if (!part) return meros_out_of_memory(err);
    if (!has_room(part, &part->hits, MEROS_SHOWN_HITS, "hits")) return MEROS_OK;
    meros_line_hit(&part->lines, findings, candidate, meros_batch_length(&queries, candidate->query));
    meros_buffer_append(&part->rows, &candidate->row, sizeof candidate->row);
    return MEROS_OK;
}

meros_status meros_report_add_matches(meros_report *report, const meros_chain_matches *found, meros_error *err)
{
    const meros_chain_match *matches = found->matches.data;
    const meros_partner *partners = found->partners.data;
    for (size_t m = 0; m < found->matches.size / sizeof *matches; m++) {
        query_part *part = make_part(report, matches[m].query.first);
        if (!part) return meros_out_of_memory(err);
        if (!has_room(part, &part->matches, MEROS_SHOWN_MATCHES, "matches")) continue;
        int64_t row, end;
        if (meros_database_get_chain(report->database, partners[matches[m].first_partner].row, &row, &end, err))
            return err->status;
        meros_line_match(&part->lines, found, &matches[m], row);
        for (; row < end; row++) meros_buffer_append(&part->rows, &row, sizeof row);
    }
    return MEROS_OK;
}

meros_status meros_report_query(meros_buffer *lines, const meros_report *report, int32_t query, meros_error *err)
{
    const query_part *part = find_part(report, query);
    const int64_t *rows = part->rows.data;
    meros_buffer_append(lines, part->lines.data, part->lines.size);
    for (size_t r = 0; rows && r < part->rows.size / sizeof *rows; r++)
        if (meros_line_target(lines, report->database, report->names, rows[r], err)) return err->status;
    return lines->failed || part->lines.failed || part->rows.failed ? meros_out_of_memory(err) : MEROS_OK;
}

/* A search assigns a domain the label of its best hit. */
static meros_status add_searched(meros_buffer *lines, const meros_report *report, int32_t query, meros_error *err)
{
    const query_part *part = find_part(report, query);
    const int64_t *best = part->hits ? part->rows.data : NULL;
    meros_database_about target = {.name = ""};
    char label[MEROS_LABEL_BYTES] = "";
    if (best && (meros_database_get_about(report->database, *best, &target, err) ||
                 meros_database_get_label(report->database, *best, label, err)))
        return err->status;
    meros_line_assignment(lines, &(meros_assignment_text){best ? "hit" : "no hit", target.name, label, NAN});
    return meros_report_query(lines, report, query, err);
}

static int32_t first_domain_of(const meros_work *work, int32_t chain)
{
    int32_t low = 0, high = work->domains.count;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (meros_work_origin(work, middle)->chain < chain)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

meros_status meros_report_chain(meros_buffer *lines, const meros_report *report, const meros_work *work, int32_t chain,
                                meros_error *err)
{
    const meros_chains *chains = &work->chains;
    meros_line_chain(lines, chains, chain);
    if (!work->domain) {
        meros_line_domain(lines, work, chain, 0);
        return add_searched(lines, report, chain, err);
    }
    const int32_t count = meros_count_domains(work->domain + chains->offset[chain], meros_chain_length(chains, chain));
    for (int32_t number = 1; !report->database && number <= count; number++)
        meros_line_domain(lines, work, chain, number);
    for (int32_t d = first_domain_of(work, chain); report->database && d < work->domains.count; d++) {
        if (meros_work_origin(work, d)->chain != chain) break;
        meros_line_domain(lines, work, chain, meros_work_origin(work, d)->number);
        if (add_searched(lines, report, d, err)) return err->status;
    }
    return lines->failed ? meros_out_of_memory(err) : MEROS_OK;
}

void meros_report_clear(meros_report *report)
{
    query_part *parts = report->queries.data;
    for (int32_t q = 0; q < part_count(report); q++) {
        free(parts[q].lines.data);
        free(parts[q].rows.data);
    }
    meros_buffer_free(&report->queries);
}
