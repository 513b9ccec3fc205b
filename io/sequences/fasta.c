/* io/sequences/fasta.c - the whole file is unpacked, and its records are cleaned where they lie. */
#include "io/sequences/fasta.h"

#include "io/file.h"

static bool is_comment(meros_span trimmed)
{
    return trimmed.length && (trimmed.at[0] == ';' || trimmed.at[0] == '#');
}

bool meros_fasta_next_line(meros_span *body, meros_span *line)
{
    while (meros_next_line(body, line))
        if (!is_comment(*line = meros_span_trim_unseen(*line))) return true;
    return false;
}

meros_status meros_fasta_open(meros_fasta *fasta, const char *path, meros_error *err)
{
    if (meros_load_text(&fasta->rest, &fasta->storage, path, err)) return err->status;
    fasta->size = fasta->rest.length;
    for (meros_span rest = fasta->rest, line; meros_next_line(&rest, &line); fasta->rest = rest, fasta->lines++) {
        line = meros_span_trim_unseen(line);
        if (meros_span_starts(line, ">")) return MEROS_OK;
        if (line.length && !is_comment(line))
            return meros_fail(err, MEROS_E_FORMAT, "%s: is not FASTA: line %ld comes before any that starts with >",
                              path, fasta->lines + 1);
    }
    return meros_fail(err, MEROS_E_FORMAT, "%s: has no sequences", path);
}

bool meros_fasta_next(meros_fasta *fasta, meros_fasta_record *record)
{
    meros_span line;
    if (!meros_next_line(&fasta->rest, &line)) return false;
    line = meros_span_trim_unseen(line);
    const meros_span header = meros_span_trim_unseen(meros_span_after(line, 1));
    *record = (meros_fasta_record){{header.at, 0}, {fasta->rest.at, 0}, ++fasta->lines};
    while (record->name.length < header.length && (unsigned char)header.at[record->name.length] > ' ')
        record->name.length++;
    for (meros_span rest = fasta->rest;
         meros_next_line(&rest, &line) && !meros_span_starts(meros_span_trim_unseen(line), ">");)
        fasta->rest = rest, fasta->lines++;
    record->body.length = (size_t)(fasta->rest.at - record->body.at);
    return true;
}

/* Of the letters that are not N or X, which may stand for long unknown stretches. */
static bool is_nucleic(meros_span sequence)
{
    size_t bases = 0, known = 0;
    for (size_t i = 0; i < sequence.length; i++) {
        bases += strchr("ACGTU", sequence.at[i]) != NULL;
        known += sequence.at[i] != 'N' && sequence.at[i] != 'X';
    }
    return bases && 10 * bases >= 9 * known;
}

meros_status meros_fasta_protein(meros_span *sequence, meros_span body, meros_error *err)
{
    char *letters = (char *)body.at;
    size_t length = 0;
    bool has_stopped = false;
    for (meros_span line; meros_fasta_next_line(&body, &line);) {
        for (const char *at = line.at; at < line.at + line.length; at++) {
            const unsigned char c = *at, capital = c & ~0x20U;
            if (c <= ' ' || c == '-' || c == '.') continue;
            if (c == '*')
                has_stopped = true;
            else if (c > '~')
                return meros_fail(err, MEROS_E_FORMAT, "has a character that is not ASCII after residue %zu", length);
            else if (capital < 'A' || capital > 'Z')
                return meros_fail(err, MEROS_E_FORMAT, "has '%c', which is no amino acid, after residue %zu", c,
                                  length);
            else if (has_stopped)
                return meros_fail(err, MEROS_E_FORMAT, "goes on past the stop (*) after residue %zu", length);
            else
                letters[length++] = (char)capital;
        }
    }
    *sequence = (meros_span){letters, length};
    if (!length) return meros_fail(err, MEROS_E_FORMAT, "is empty");
    if (is_nucleic(*sequence)) return meros_fail(err, MEROS_E_FORMAT, "looks like DNA or RNA; translate it first");
    if (length > MEROS_MAX_LENGTH)
        return meros_fail(err, MEROS_E_FORMAT, "has %zu residues, over the limit of %d", length, MEROS_MAX_LENGTH);
    return MEROS_OK;
}
