/* host/report/page.h - PREFIX.html, as one of a run's tables: the page's program, and then each chain's lines.
 * Without --report, these functions do nothing. One thread at a time may use a page. */
#ifndef MEROS_PAGE_H
#define MEROS_PAGE_H
#include "host/report/repeats.h"
#include "host/report/report.h"
#include "host/run/results.h"

enum { MEROS_PAGE = MEROS_MOST_TABLES - 1 };

/* Starts zeroed but for the first field. The owner frees `repeats`. */
typedef struct {
    meros_results *results;
    meros_repeats *repeats; /* NULL in a shard, which leaves it to the merging to drop them */
} meros_page;

void meros_page_choose(const meros_page *page, const char *suffixes[MEROS_MOST_TABLES]);
/* Once the results are open. */
meros_status meros_page_start(meros_page *page, meros_error *err);
/* Lines that start a chain, or go on with the last one. */
void meros_page_write(meros_page *page, int64_t entry, meros_span lines);
/* Every chain of the work. */
meros_status meros_page_write_work(meros_page *page, const meros_report *report, const meros_work *work,
                                   meros_error *err);

static inline bool meros_page_is_wanted(const meros_page *page)
{
    return page->results->session->settings->report;
}

#endif
