/* host/commands/inspect.c - shows what is read from each input. It needs no device. */
#include "host/commands/commands.h"
#include "io/chopping.h"
#include "io/output.h"

static meros_status write_chain(FILE *file, const meros_entry *entry, int32_t c, meros_buffer *ends, meros_error *err)
{
    const meros_chains *chains = entry->chains;
    const int64_t first = chains->offset[c];
    const int32_t length = meros_chain_length(chains, c);
    ends->size = 0;
    meros_residue_id_print(ends, chains->residue[first]);
    meros_buffer_print(ends, "\t");
    meros_residue_id_print(ends, chains->residue[first + length - 1]);
    if (ends->failed) return meros_out_of_memory(err);
    double sum_x = 0;
    for (int64_t i = first; i < first + length; i++) sum_x += chains->ca[3 * i];

    const char *const text[] = {entry->file, entry->member ? entry->member : "", chains->label[c].id};
    for (size_t i = 0; i < sizeof text / sizeof *text; i++) {
        meros_write_cell(file, text[i]);
        fputc('\t', file);
    }
    fprintf(file, "%d\t%s\t%.*s\t%.4f\t", length, (const char *)ends->data, length, chains->sequence + first,
            sum_x / length);
    if (chains->label[c].has_plddt) fprintf(file, "%.3f", meros_chain_mean(chains, c, chains->plddt));
    fputc('\n', file);
    return MEROS_OK;
}

meros_status meros_run_inspect(meros_session *session, meros_error *err)
{
    if (meros_session_inputs(session, err)) return err->status;
    session->inputs.every_copy = true;
    meros_reader *reader = NULL;
    if (meros_reader_open(&reader, &session->inputs, session->limits.threads, err)) return err->status;
    meros_output table = meros_standard_output();
    fputs("file\tmember\tchain\tn_residues\tfirst_residue\tlast_residue\tsequence\tmean_ca_x\tmean_plddt\n",
          table.file);

    meros_buffer ends = {0};
    meros_entry entry;
    meros_status status = MEROS_OK;
    while (!status && !ferror(table.file) && !(status = meros_reader_next(reader, &entry, err)) &&
           entry.outcome != MEROS_ENTRY_END) {
        meros_session_note(session, &entry);
        for (int32_t c = 0; !status && entry.outcome == MEROS_ENTRY_READ && c < entry.chains->count; c++)
            status = write_chain(table.file, &entry, c, &ends, err);
    }
    if (!status) status = meros_outputs_check(&table, 1, err);
    if (!status && !session->chains_read && !session->refused)
        status = meros_fail(err, MEROS_E_FORMAT, "no protein chain was read");
    meros_buffer_free(&ends);
    meros_reader_close(reader);
    return status;
}
