/* host/annotate/publish.c - one pass over the rows, once the fragments are settled. */
#include "host/annotate/publish.h"

#include <stdlib.h>

#include "host/annotate/formats.h"
#include "host/annotate/fragments.h"

enum { REFUSED, GFF, DOMAINS };
enum { LONGEST_CATH_NAME = 1024 };

meros_status meros_annotation_open(meros_page *page, meros_error *err)
{
    const char *suffixes[MEROS_MOST_TABLES] = {
        [REFUSED] = "_refused.tsv", [GFF] = "_domains.gff3", [DOMAINS] = "_domains.tsv"};
    meros_page_choose(page, suffixes);
    return meros_results_open(page->results, suffixes, true, err) ? err->status : meros_page_start(page, err);
}

static void write_row(meros_results *results, const meros_row *row, const meros_cath_names *names)
{
    const meros_span name = meros_cath_name(names, row->text[ROW_CATH]);
    char cath_name[LONGEST_CATH_NAME];
    snprintf(cath_name, sizeof cath_name, "%.*s", (int)name.length, name.at);
    meros_write_domain(meros_results_rows(results, DOMAINS, row->numbers.entry), row, cath_name);
    if (row->numbers.verdict != MEROS_NO_DOMAIN)
        meros_write_gff(meros_results_rows(results, GFF, row->numbers.entry), row, cath_name);
}

/* `waiting` has the chain's own lines until one of its rows is kept. `whole` is the domain's length before any
 * trimming. */
static void show_row(meros_page *page, meros_buffer *waiting, const meros_row *row, int32_t whole)
{
    if (!meros_page_is_wanted(page)) return;
    meros_buffer_append(waiting, row->text[ROW_DOMAIN_LINES], strlen(row->text[ROW_DOMAIN_LINES]));
    if (row->numbers.length != whole) meros_line_kept(waiting, row->text[ROW_CHOPPING]);
    meros_page_write(page, row->numbers.entry, (meros_span){waiting->data, waiting->size});
    waiting->size = 0;
}

static meros_status add_counts(meros_session *session, json_t *record, const int64_t *rows, meros_error *err)
{
    json_t *counts = json_object_get(record, "counts");
    int64_t domains = -rows[MEROS_NO_DOMAIN];
    bool ok = true;
    for (meros_verdict v = 0; v < MEROS_VERDICTS; v++) domains += rows[v];
    ok &= json_object_set_new(counts, "domains", json_integer(domains)) == 0;
    for (meros_verdict v = 0; v < MEROS_VERDICTS; v++)
        ok &= json_object_set_new(counts, meros_verdict_names[v], json_integer(rows[v])) == 0;
    meros_say(session, "domains with a hit: %lld of %lld", (long long)rows[MEROS_MATCH] + rows[MEROS_PARTIAL],
              (long long)domains);
    return ok ? MEROS_OK : meros_out_of_memory(err);
}

meros_status meros_annotation_write(meros_page *page, const meros_output *rows, const meros_cath_names *names,
                                    json_t *record, meros_error *err)
{
    meros_results *results = page->results;
    meros_buffer waiting = {0};
    meros_row_reader reader = {.file = rows->file, .path = rows->partial};
    meros_fragments fragments = {0};
    meros_status status =
        results->session->settings->no_segment ? MEROS_OK : meros_fragments_settle(&fragments, &reader, err);
    fputs(meros_refused_header, results->output[REFUSED].file);
    fputs(meros_gff_header, results->output[GFF].file);
    fputs(meros_domains_header, results->output[DOMAINS].file);
    int64_t written[MEROS_VERDICTS] = {0};
    meros_row row;
    for (rewind(reader.file); !status && meros_row_next(&reader, &row);) {
        const int32_t whole = row.numbers.length;
        if (*row.text[ROW_CHAIN_LINES]) {
            waiting.size = 0;
            meros_buffer_append(&waiting, row.text[ROW_CHAIN_LINES], strlen(row.text[ROW_CHAIN_LINES]));
        }
        if (row.numbers.is_refusal) {
            meros_write_refused(meros_results_rows(results, REFUSED, row.numbers.entry), &row);
        } else if (meros_fragments_keep(&fragments, &row)) {
            write_row(results, &row, names);
            show_row(page, &waiting, &row, whole);
            written[row.numbers.verdict]++;
        }
    }
    if (!status && (status = reader.error.status)) *err = reader.error;
    if (!status && waiting.failed) status = meros_out_of_memory(err);
    free(waiting.data);
    meros_fragments_free(&fragments);
    free(reader.text.data);
    return status ? status : add_counts(results->session, record, written, err);
}
