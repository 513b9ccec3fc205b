/* host/boundaries/library.c - puts chains together again from their domains' rows. */
#include "host/boundaries/library.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { PREFETCHED = 1024 }; /* templates at a time */

static meros_status list_templates(meros_library *library, meros_error *err)
{
    const meros_database *database = library->database;
    meros_buffer list = {0};
    meros_status status = MEROS_OK;
    for (int64_t row = 0, end = 0; !status && row < meros_database_count(database); row = end) {
        meros_database_about about;
        int64_t first = 0;
        if ((status = meros_database_get_about(database, row, &about, err))) break;
        const bool is_cut = *about.positions && about.chain_length > 0 && about.chain_length <= MEROS_MAX_LENGTH;
        end = row + 1;
        if (is_cut) status = meros_database_get_chain(database, row, &first, &end, err);
        const int32_t length = is_cut ? about.chain_length : meros_database_length(database, row);
        const meros_template template = {row, library->letter_count, (int32_t)(end - row),
                                         length > 0 && length <= MEROS_MAX_LENGTH ? length : 0, is_cut};
        meros_buffer_append(&list, &template, sizeof template);
        library->letter_count += roundup(template.length, MEROS_LETTER_STEP);
    }
    library->templates = list.data;
    library->count = (int64_t)(list.size / sizeof(meros_template));
    return !status && list.failed ? meros_out_of_memory(err) : status;
}

/* Copies a row's next residues to first .. end - 1. False if they do not fit, or the row has too few. */
static bool place(meros_template_chain *chain, meros_database_trace *row, long first, long end, int32_t domain)
{
    if (first < 0 || end <= first || end > chain->trace.length || end - first > row->length) return false;
    for (long i = first; i < end; i++, row->length--, row->ca += 3) {
        chain->trace.x[i] = row->ca[0], chain->trace.y[i] = row->ca[1], chain->trace.z[i] = row->ca[2];
        chain->amino[i] = meros_amino_number(*row->sequence++);
        chain->domain[i] = domain;
    }
    return true;
}

static bool place_pieces(meros_template_chain *chain, meros_database_trace *row, const char *positions, int32_t domain)
{
    for (char *at = NULL;; positions = at + 1) {
        const long first = strtol(positions, &at, 10), last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        if (first < 1 || !place(chain, row, first - 1, last, domain)) return false;
        if (*at != '_') return !*at && !row->length;
    }
}

meros_status meros_library_get(const meros_library *library, int64_t template, meros_template_chain *chain,
                               meros_error *err)
{
    const meros_template *wanted = library->templates + template;
    const size_t length = wanted->length;
    float *x = meros_buffer_reserve(&chain->storage, (length + 1) * (3 * sizeof(float) + sizeof(int32_t) + 1));
    if (!x) return meros_out_of_memory(err);
    chain->trace = (meros_axes){wanted->length, x, x + length, x + 2 * length};
    for (size_t i = 0; i < 3 * length; i++) x[i] = NAN;
    chain->domain = memset(x + 3 * length, 0, length * sizeof(int32_t));
    chain->amino = memset(chain->domain + length, MEROS_UNKNOWN_AMINO, length);
    for (int32_t r = 0; r < wanted->rows; r++) {
        meros_database_about about;
        meros_database_trace row;
        if (meros_database_get_about(library->database, wanted->first_row + r, &about, err) ||
            meros_database_get_trace(library->database, wanted->first_row + r, &row, err))
            return err->status;
        if (!(wanted->has_domains ? place_pieces(chain, &row, about.positions, r + 1)
                                  : place(chain, &row, 0, row.length, 1)))
            return meros_fail(err, MEROS_E_FORMAT, "template %s: its positions, %s, do not fit its chain", about.name,
                              about.positions);
    }
    return MEROS_OK;
}

static meros_status spell(meros_library *library, int threads, meros_error *err)
{
    int64_t first_failure = library->count;
#pragma omp parallel num_threads(threads)
    {
        meros_template_chain chain = {0};
#pragma omp for schedule(dynamic, PREFETCHED)
        for (int64_t t = 0; t < library->count; t++) {
            const meros_template *template = library->templates + t;
            meros_error problem;
            if (t % PREFETCHED == 0) {
                const meros_template *last = library->templates + MIN(t + PREFETCHED, library->count) - 1;
                meros_database_prefetch_range(library->database, template->first_row,
                                              last->first_row + last->rows - template->first_row);
            }
            if (meros_library_get(library, t, &chain, &problem)) {
#pragma omp critical
                if (t < first_failure) first_failure = t, *err = problem;
                continue;
            }
            for (int32_t i = 0; i < template->length; i++)
                library->letters[template->first_letter + i] =
                    MEROS_SECONDARY_CLASSES * chain.amino[i] + meros_secondary_class(chain.trace, i);
        }
        free(chain.storage.data);
    }
    return first_failure < library->count ? err->status : MEROS_OK;
}

meros_status meros_library_open(meros_library *library, const meros_database *database, const meros_limits *limits,
                                meros_error *err)
{
    library->database = database;
    /* Beside its record, a template has a byte in each thread's search, and at least a few letters. */
    const size_t each = sizeof(meros_template) + limits->threads, allowed = limits->memory / 8 * 3;
    size_t needed = meros_database_count(database) * each;
    if (needed <= allowed) {
        if (list_templates(library, err)) return err->status;
        needed = library->count * each + library->letter_count;
    }
    if (needed > allowed)
        return meros_fail(err, MEROS_E_MEMORY, "these templates need a run with at least %zu MiB, and it has %zu MiB",
                          (needed / 3 * 8 >> 20) + 1, limits->memory >> 20);
    if (!(library->letters = malloc(library->letter_count + 1))) return meros_out_of_memory(err);
    memset(library->letters, MEROS_MISSING_LETTER, library->letter_count);
    return spell(library, limits->threads, err);
}

void meros_library_close(meros_library *library)
{
    free(library->templates);
    free(library->letters);
}

const char *meros_library_name(const meros_library *library, int64_t template, meros_database_about *about,
                               meros_error *err)
{
    if (meros_database_get_about(library->database, library->templates[template].first_row, about, err)) return NULL;
    return library->templates[template].has_domains ? about->chain : about->name;
}
