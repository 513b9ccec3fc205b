/* find_relatives.c - cuts a structure into domains, and prints each one's three best relatives in a database.
 *
 *     cc find_relatives.c $(pkg-config --cflags --libs meros) -o find_relatives
 *     ./find_relatives protein.cif db [DEVICES] */
#include <meros.h>
#include <stdio.h>
#include <stdlib.h>

static meros_error err;

static void check(meros_status status)
{
    if (status == MEROS_OK) return;
    fprintf(stderr, "find_relatives: %s\n", err.message);
    exit(1);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: find_relatives STRUCTURE DB [DEVICES]\n", stderr);
        return 2;
    }
    meros_devices_config where;
    meros_devices_defaults(&where, sizeof where);
    if (argc > 3) where.names = argv[3];

    meros_structures *chains;
    meros_devices *devices;
    meros_model *segmenter;
    meros_db *db;
    check(meros_read(&chains, (const char *[]){argv[1]}, 1, NULL, &err));
    check(meros_devices_open(&devices, &where, &err));
    check(meros_model_open(&segmenter, MEROS_SEGMENTER, "bundled", &err));
    check(meros_db_open(&db, argv[2], NULL, &err));

    const int64_t residues = chains->batch.offset[chains->batch.count];
    int32_t *domain = malloc(residues * sizeof *domain);
    float *confidence = malloc(residues * sizeof *confidence);
    meros_domains *domains;
    check(meros_segment(devices, segmenter, &chains->batch, NULL, domain, confidence, &err));
    check(meros_cut_domains(&domains, &chains->batch, domain, chains->residue, &err));

    meros_search_config search;
    meros_search_defaults(&search, sizeof search);
    search.top_k = 3;
    meros_hits *hits;
    check(meros_search(&hits, devices, db, &domains->batch, &search, &err));
    for (int64_t h = 0; h < hits->count; h++) {
        const int32_t d = hits->query[h];
        printf("%s\t%s\t%s\t%.4f\n", chains->name[domains->chain[d]], domains->chopping[d], hits->target_name[h],
               hits->alignment[h].q_tm);
    }

    meros_hits_free(hits);
    meros_domains_free(domains);
    free(confidence);
    free(domain);
    meros_db_close(db);
    meros_model_close(segmenter);
    meros_devices_close(devices);
    meros_structures_free(chains);
    return 0;
}
