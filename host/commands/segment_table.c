/* host/commands/segment_table.c - Merizo-search's columns. */
#include "host/commands/segment_table.h"

#include "io/chopping.h"
#include "io/save/chain_files.h"

static meros_status save_chains(const meros_session *session, const meros_work *work, meros_error *err)
{
    const meros_chain_files *save = &session->settings->save;
    if (!save->domains && !save->pdb && !save->pdf && !save->fasta && !save->indices) return MEROS_OK;
    meros_folder folder;
    if (meros_folder_open(&folder, save->folder, err)) return err->status;
    meros_folder_share(&folder, session->settings->prefix);
#pragma omp parallel for schedule(dynamic) num_threads(session->limits.threads) if (work->chains.count > 1)
    for (int32_t c = 0; c < work->chains.count; c++)
        meros_save_chain(&folder, save, &work->chains, c, work->domain, work->confidence);
    return meros_folder_close(&folder, err);
}

meros_status meros_segment_table_start(meros_results *results, int table, meros_error *err)
{
    if (results->session->settings->headers)
        fputs("filename\tnres\tnres_dom\tnres_ndr\tndom\tpIoU\truntime\tresult\n", results->output[table].file);
    /* A folder that cannot be made is found before any work is done. */
    return save_chains(results->session, &(meros_work){0}, err);
}

meros_status meros_segment_table_write(meros_results *results, int table, const meros_work *work, meros_error *err)
{
    const meros_chains *chains = &work->chains;
    meros_buffer chopping = {0};
    for (int32_t c = 0; c < chains->count; c++) {
        const int32_t length = meros_chain_length(chains, c), *domain = work->domain + chains->offset[c];
        const int32_t domains = meros_count_domains(domain, length);
        int32_t in_domains = 0;
        for (int32_t i = 0; i < length; i++) in_domains += domain[i] != 0;
        chopping.size = 0;
        for (int32_t number = 1; number <= domains; number++) {
            if (number > 1) meros_buffer_print(&chopping, ",");
            meros_chopping_print(&chopping, chains->residue + chains->offset[c], domain, length, number);
        }
        /* Chains are segmented together, so each is charged its residues' share of the time. */
        const double seconds = work->segment_seconds * length / (double)meros_chains_residues(chains);
        FILE *file = meros_results_rows(results, table, chains->label[c].entry);
        meros_write_cell(file, chains->label[c].name);
        fprintf(file, "\t%d\t%d\t%d\t%d\t%.4f\t%.4f\t%.*s\n", length, in_domains, length - in_domains, domains,
                meros_chain_mean(chains, c, work->confidence), seconds, (int)chopping.size,
                chopping.size ? (const char *)chopping.data : "");
    }
    const bool failed = chopping.failed;
    meros_buffer_free(&chopping);
    return failed ? meros_out_of_memory(err) : save_chains(results->session, work, err);
}
