/* host/cli/commands.c - every command. */
#include "host/cli/cli.h"

static void annotate_defaults(meros_settings *settings)
{
    settings->iterate_long_chains = true;
    settings->candidates = 100;
    settings->min_coverage = 0; /* half a fold must find the whole, to be joined with its other half */
}

static void cluster_defaults(meros_settings *settings)
{
    settings->candidates = 50; /* they are all representatives, so few are relatives */
    settings->min_cosine = -1;
}

const command commands[COMMAND_COUNT] = {
    [ANNOTATE] = {"annotate", "INPUT... DB PREFIX", "Give each domain of a proteome its best relative and CATH code",
                  "Results go to PREFIX_domains.tsv and .gff3; a run that was stopped goes on where it was",
                  "UP000005640_9606_HUMAN_v6.tar cath human", meros_run_annotate, annotate_defaults},
    [SEGMENT] = {"segment", "INPUT... PREFIX", "Cut each chain into domains", "They go to PREFIX_segment.tsv",
                 "--iterate proteins/ out", meros_run_segment, NULL},
    [CREATEDB] = {"createdb", "INPUT... DB", "Make a database to search", "It is DB.json and the files that it lists",
                  "--labels cath.tsv domains/ db", meros_run_createdb, NULL},
    [SEARCH] = {"search", "INPUT... DB PREFIX TMP", "Find the relatives of each input, taken as one domain",
                "Hits go to PREFIX_search.tsv; TMP is not used", "-k 50 kinase.cif.gz db hits tmp", meros_run_search,
                NULL},
    [EASY_SEARCH] = {"easy-search", "INPUT... DB PREFIX TMP", "Cut each chain into domains, and find their relatives",
                     "Results go to PREFIX_segment.tsv and PREFIX_search.tsv; TMP is not used",
                     "--output_headers proteome.tar db out tmp", meros_run_easy_search, NULL},
    [CLASSIFY] = {"classify", "INPUT...", "Guess each domain's CATH class, architecture and topology",
                  "The table goes to standard output; no database is needed", "domains/", meros_run_classify, NULL},
    [CLUSTER] = {"cluster", "DB PREFIX", "Cluster a database's domains by TM-score and coverage",
                 "They go to PREFIX_cluster.tsv; -m and -c must hold for both a member and its representative",
                 "-m 0.6 db out", meros_run_cluster, cluster_defaults},
    [BOUNDARIES] = {"boundaries", "FASTA PREFIX", "Say where to cut each sequence into domains",
                    "The cuts go to PREFIX_boundaries.tsv", "--templates chains proteins.fasta out",
                    meros_run_boundaries, NULL},
    [ALIGN] = {"align", "QUERY TARGET", "Run TM-align on all pairs of chains, or on listed pairs",
               "The table goes to standard output", "--format query,target,q_tm,cigar model.cif domains/",
               meros_run_align, NULL},
    [EMBED] = {"embed", "INPUT... PREFIX", "Turn each chain into 128 numbers",
               "They go to PREFIX.npy, and the names to PREFIX.names", "domains/ out", meros_run_embed, NULL},
    [INSPECT] = {"inspect", "INPUT...", "Show the chains that are read from each input",
                 "The table goes to standard output", "proteins/", meros_run_inspect, NULL},
    [SERVE] = {"serve", "DB...", "Search from a web page, or through a JSON API", "It runs until it is stopped",
               "--port 8080 cath ted_365M", meros_run_serve, NULL},
    [MERGE] = {"merge", "PREFIX... OUT", "Join the shards of a run, or several databases",
               "OUT gets the files of an unsharded run, or is the new database", "human.1 human.2 human",
               meros_run_merge, NULL},
    [DOWNLOAD] = {"download", "[NAME] [OUT]", "Fetch published weights, databases or proteomes",
                  "Without a NAME, list what there is", "cath cath", meros_run_download, NULL},
    [INDEX] = {"index", "DB [OUT]", "Write the int8 rows that make a Merizo-search database fast",
               "They go beside DB, or into OUT, which is then the database to search", "ted_365M /scratch/ted",
               meros_run_index, NULL},
    [SELFTEST] = {"selftest", "[DB]", "Check the devices against the CPU, and a database against its checksums",
                  "A line for each check goes to standard output", "-d cuda", meros_run_selftest, NULL},
};

meros_settings default_settings(command_id id)
{
    meros_settings settings = meros_default_settings();
    if (commands[id].adjust_defaults) commands[id].adjust_defaults(&settings);
    return settings;
}
