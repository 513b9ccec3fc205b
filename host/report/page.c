/* host/report/page.c - the page lets nothing run or load but its own script and style, which it names by their hashes.
 * Each chain is a hidden paragraph, which browsers read far faster than one long text. HTML needs no end tags here. */
#include "host/report/page.h"

/* The newer calls start all of OpenSSL, which crashes if memory runs out. */
#define OPENSSL_API_COMPAT 10100
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>

#include "web/bundled.h"

enum { HASH_TEXT_BYTES = (SHA256_DIGEST_LENGTH + 2) / 3 * 4 + 1 };

void meros_page_choose(const meros_page *page, const char *suffixes[MEROS_MOST_TABLES])
{
    if (meros_page_is_wanted(page)) suffixes[MEROS_PAGE] = ".html";
}

static bool hash_text(unsigned char hash[HASH_TEXT_BYTES], const char *text)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX state;
    return SHA256_Init(&state) && SHA256_Update(&state, text, strlen(text)) && SHA256_Final(digest, &state) &&
           EVP_EncodeBlock(hash, digest, sizeof digest);
}

meros_status meros_page_start(meros_page *page, meros_error *err)
{
    if (!meros_page_is_wanted(page)) return MEROS_OK;
    const meros_session *session = page->results->session;
    if (!session->settings->shard.count && !(page->repeats = calloc(1, sizeof *page->repeats)))
        return meros_out_of_memory(err);
    unsigned char style_hash[HASH_TEXT_BYTES], script_hash[HASH_TEXT_BYTES];
    if (!hash_text(style_hash, meros_web_style) || !hash_text(script_hash, meros_web_script))
        return meros_out_of_memory(err);
    meros_buffer run = {0};
    meros_line_run(&run, session->command, session->settings->database);
    if (!run.failed)
        fprintf(page->results->output[MEROS_PAGE].file,
                "%s<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'sha256-%s'; "
                "script-src 'sha256-%s'; img-src data:; base-uri 'none'; form-action 'none'; "
                "require-trusted-types-for 'script'\">\n<style>%s</style>\n<script>%s</script>\n%s<p>%.*s",
                meros_web_head, style_hash, script_hash, meros_web_style, meros_web_script, meros_web_body,
                (int)run.size, (const char *)run.data);
    free(run.data);
    return run.failed ? meros_out_of_memory(err) : MEROS_OK;
}

void meros_page_write(meros_page *page, int64_t entry, meros_span lines)
{
    if (!meros_page_is_wanted(page) || !lines.length) return;
    FILE *file = meros_results_rows(page->results, MEROS_PAGE, entry);
    if (*lines.at == MEROS_CHAIN_LINE) fputs("<p>", file);
    meros_write_once(page->repeats, file, lines);
}

meros_status meros_page_write_work(meros_page *page, const meros_report *report, const meros_work *work,
                                   meros_error *err)
{
    meros_buffer lines = {0};
    meros_status status = MEROS_OK;
    for (int32_t c = 0; meros_page_is_wanted(page) && !status && c < work->chains.count; c++) {
        lines.size = 0;
        status = meros_report_chain(&lines, report, work, c, err);
        if (!status) meros_page_write(page, work->chains.label[c].entry, (meros_span){lines.data, lines.size});
    }
    free(lines.data);
    return status;
}
