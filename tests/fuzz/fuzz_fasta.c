/* tests/fuzz/fuzz_fasta.c - each input is read as FASTA, and as an A3M alignment. */
#include <math.h>

#include "io/sequences/a3m.h"
#include "io/sequences/fasta.h"
#include "tests/fuzz/fuzz.h"

static void check_profile(const meros_a3m *a3m)
{
    REQUIRE(a3m->length >= 1 && a3m->length <= MEROS_MAX_LENGTH);
    for (int32_t i = 0; i < a3m->length; i++) {
        float sum = 0;
        for (int a = 0; a < MEROS_AMINO_ACIDS; a++) sum += a3m->profile[i][a];
        REQUIRE(a3m->query[i] <= MEROS_UNKNOWN_AMINO && (sum == 0 || fabsf(sum - 1) < 1e-4F));
        REQUIRE(a3m->query[i] == MEROS_UNKNOWN_AMINO || a3m->profile[i][a3m->query[i]] > 0);
    }
}

static void check_records(meros_fasta *fasta, const meros_a3m *a3m)
{
    long line = 0;
    for (meros_fasta_record record; meros_fasta_next(fasta, &record); line = record.line) {
        REQUIRE(record.line > line && record.line <= fasta->lines);
        for (size_t i = 0; i < record.name.length; i++) REQUIRE((unsigned char)record.name.at[i] > ' ');
        meros_span sequence;
        meros_error err;
        if (meros_fasta_protein(&sequence, record.body, &err)) continue;
        REQUIRE(sequence.length >= 1 && sequence.length <= MEROS_MAX_LENGTH && sequence.length <= record.body.length);
        for (size_t i = 0; i < sequence.length; i++) REQUIRE(sequence.at[i] >= 'A' && sequence.at[i] <= 'Z');
        REQUIRE(!meros_a3m_is_of(a3m, sequence) || sequence.length == (size_t)a3m->length);
    }
    REQUIRE(line > 0 && !fasta->rest.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("sequences", data, size);
    meros_error err;
    meros_a3m a3m = {0};
    if (meros_a3m_read(&a3m, path, &err))
        REQUIRE(strncmp(err.message, path, strlen(path)) == 0);
    else
        check_profile(&a3m);
    meros_fasta fasta = {0};
    if (!meros_fasta_open(&fasta, path, &err)) check_records(&fasta, &a3m);
    free(fasta.storage.data);
    free(a3m.query);
    free(a3m.profile);
    return 0;
}
