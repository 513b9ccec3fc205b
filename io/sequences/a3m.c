/* io/sequences/a3m.c - capitals and dashes are columns; small letters are insertions, and are dropped. */
#include "io/sequences/a3m.h"

#include <stdlib.h>
#include <sys/param.h>

#include "io/sequences/fasta.h"

enum { GAP = MEROS_UNKNOWN_AMINO + 1 };

/* What HH-suite puts before the sequences. */
static bool is_annotation(meros_span name)
{
    return meros_span_among(name, "ss_dssp sa_dssp aa_dssp ss_pred ss_conf aa_pred") ||
           (name.length > 10 && meros_span_is((meros_span){name.at + name.length - 10, 10}, "_consensus"));
}

/* Rewrites the body in place, as a number for each column. Returns their count, or -1 for a stray character. */
static int64_t number_columns(meros_span body)
{
    uint8_t *column = (uint8_t *)body.at;
    int64_t count = 0;
    for (meros_span line; meros_fasta_next_line(&body, &line);)
        for (size_t i = 0; i < line.length; i++) {
            const unsigned char c = line.at[i];
            if (c == '-' || (c >= 'A' && c <= 'Z'))
                column[count++] = c == '-' ? GAP : meros_amino_number((char)c);
            else if (c > ' ' && c != '.' && c != '*' && (c < 'a' || c > 'z'))
                return -1;
        }
    return count;
}

static meros_status read_rows(meros_buffer *rows, int64_t *length, meros_fasta *file, const char *path,
                              meros_error *err)
{
    const uint8_t *query = NULL;
    int64_t columns = 0;
    for (meros_fasta_record record; meros_fasta_next(file, &record);) {
        if (is_annotation(record.name)) continue;
        const int64_t count = number_columns(record.body);
        const uint8_t *column = (const uint8_t *)record.body.at;
        const int shown = (int)MIN(record.name.length, 100);
        if (count < 0)
            return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld: %.*s has a character that is no amino acid or gap",
                              path, record.line, shown, record.name.at);
        if (query && count != columns)
            return meros_fail(err, MEROS_E_FORMAT,
                              "%s: line %ld: %.*s has %lld columns, and the first sequence has %lld", path, record.line,
                              shown, record.name.at, (long long)count, (long long)columns);
        if (!query) query = column, columns = count;
        uint8_t *row = meros_buffer_reserve(rows, columns + 1);
        if (!row) return meros_out_of_memory(err);
        *length = 0;
        for (int64_t c = 0; c < columns; c++)
            if (query[c] != GAP) row[(*length)++] = column[c] == GAP ? MEROS_UNKNOWN_AMINO : column[c];
        rows->size += *length;
    }
    return MEROS_OK;
}

meros_status meros_a3m_read(meros_a3m *a3m, const char *path, meros_error *err)
{
    meros_fasta file = {0};
    meros_buffer rows = {0};
    int64_t length = 0;
    meros_status status =
        meros_fasta_open(&file, path, err) ? err->status : read_rows(&rows, &length, &file, path, err);
    if (!status && (length < 1 || length > MEROS_MAX_LENGTH)) {
        status = meros_fail(err, MEROS_E_FORMAT, "%s: its first sequence has %lld residues in capitals, not 1 to %d",
                            path, (long long)length, MEROS_MAX_LENGTH);
    } else if (!status) {
        *a3m = (meros_a3m){(int32_t)length, malloc(length), malloc(length * sizeof *a3m->profile)};
        if (a3m->query && a3m->profile &&
            meros_make_profile(a3m->profile, rows.data, (int64_t)rows.size / length, a3m->length))
            memcpy(a3m->query, rows.data, length);
        else
            status = meros_out_of_memory(err);
    }
    free(file.storage.data);
    free(rows.data);
    return status;
}

bool meros_a3m_is_of(const meros_a3m *a3m, meros_span sequence)
{
    if (sequence.length != (size_t)a3m->length) return false;
    for (int32_t i = 0; i < a3m->length; i++)
        if (a3m->query[i] != MEROS_UNKNOWN_AMINO && a3m->query[i] != meros_amino_number(sequence.at[i])) return false;
    return true;
}
