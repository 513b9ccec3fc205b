/* tests/crew/test_failing_calls.c - fails calls of CUDA, cuBLASLt and NCCL, once and for good, in each step of a run on
 * one card and on two. A step then gives its usual results or an error, and after a passing fault it works again. The
 * emulator aborts on a leak. It tries a sample of the calls, or with an argument N every N-th. */
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/scan/index.h"
#include "tests/emulator/faults.h"
#include "tests/scan_check.h"

enum {
    CHAINS = 2,
    LENGTH = 10,
    RESIDUES = CHAINS * LENGTH,
    NEAREST = 3,
    CARD_ROWS = 4300, /* a quarter more than fit, which is enough to stream from pinned memory */
    CARD_BYTES = (1 << 30) + 600000,
    SAMPLE = 2,
    FEW_CALLS = 18, /* are all tried */
    PATIENCE_SECONDS = 120
};

static struct results {
    float embeddings[CHAINS][MEROS_DIM], confidence[RESIDUES];
    int32_t domain[RESIDUES], partner[RESIDUES], found;
    meros_alignment alignments[CHAINS];
    int64_t rows[NEAREST];
} got;

static const int64_t offset[CHAINS + 1] = {0, LENGTH, RESIDUES};
static float ca[3 * RESIDUES];
static const meros_batch batch = {.count = CHAINS, .offset = offset, .ca = ca, .sequence = "AAAAAAAAAAAAAAAAAAAA"};
static meros_weights embedder, segmenter;
static made_rows rows;

static int cards, every;
static size_t card_bytes;
static meros_crew *crew;
static meros_index *row_index;
static emulated_fault_planner *plan;

static meros_status open_crew(meros_error *err)
{
    const meros_limits limits = {1, (size_t)8 << 30, card_bytes};
    return meros_crew_open(&crew, cards == 1 ? "emulated" : "emulated,emulated", &limits, err);
}

static meros_status load_segmenter(meros_error *err)
{
    return meros_crew_load_segmenter(crew, &segmenter, err);
}

static meros_status load_embedder(meros_error *err)
{
    return meros_crew_load_embedder(crew, &embedder, err);
}

static meros_status segment(meros_error *err)
{
    const meros_segment_options options = {.domain_ave_size = 200, .min_domain_size = 5, .min_fragment_size = 2};
    return meros_crew_segment(crew, &batch, &options, got.domain, got.confidence, err);
}

static meros_status embed(meros_error *err)
{
    return meros_crew_embed(crew, &batch, got.embeddings[0], err);
}

static meros_status align(meros_error *err)
{
    static const meros_pair pairs[CHAINS] = {{0, 1}, {1, 0}};
    const meros_align_job job = {batch, batch, CHAINS, pairs, true, got.alignments, offset, got.partner};
    return meros_crew_align(crew, &job, err);
}

static meros_status open_index(meros_error *err)
{
    const meros_database_rows part = stored_rows(&rows.rows, 0, cards * CARD_ROWS);
    return meros_index_of_rows(&row_index, crew, &(meros_index_rows){1, &part, NULL, INT32_MAX}, err);
}

static meros_status scan(meros_error *err)
{
    meros_neighbour neighbours[NEAREST] = {0};
    const meros_scan_queries query = {1, rows.unit + (CARD_ROWS - 1) * MEROS_DIM, NULL, -2, NEAREST};
    const meros_status status = meros_index_scan(row_index, &query, neighbours, &got.found, err);
    for (int i = 0; i < NEAREST; i++) got.rows[i] = neighbours[i].row;
    return status;
}

static meros_status close_all(meros_error *err)
{
    (void)err;
    meros_index_close(row_index);
    meros_crew_close(crew);
    row_index = NULL, crew = NULL;
    return MEROS_OK;
}

typedef struct {
    const char *name; /* NULL for one that another run sweeps */
    meros_status (*run)(meros_error *err);
} step;

static void try_fault(step tried, emulated_fault fault, long call, const struct results *want)
{
    meros_error err = {0};
    check_failures = 0;
    alarm(PATIENCE_SECONDS);
    plan(fault, call);
    meros_status status = tried.run(&err);
    CHECK(!status || ((status == MEROS_E_DEVICE || status == MEROS_E_MEMORY) && err.status == status && *err.message),
          "status %d: %s", status, err.message);
    if (status && fault == FAULT_PASSING) {
        plan(FAULT_NONE, 0);
        status = tried.run(&err);
        const bool is_final = tried.run == scan && cards > 1; /* NCCL has been aborted */
        CHECK(!status || is_final, "the next try fails too: %s", err.message);
    }
    CHECK(status || memcmp((const char *)&got, (const char *)want, sizeof got) == 0, "the results differ");
    close_all(&err);
    exit(check_failures != 0);
}

/* Each trial is a child that starts from the state before the step. A first child finds the usual results, and
 * the number of calls. */
static void sweep(step tried)
{
    static struct {
        struct results results;
        long calls;
    } usual;
    meros_error err;
    int pipe_ends[2], status = 0;
    if (pipe(pipe_ends)) abort();
    if (fork() == 0) {
        plan(FAULT_NONE, 0);
        require(tried.run(&err), &err);
        usual.calls = plan(FAULT_NONE, 0);
        usual.results = got;
        _exit(write(pipe_ends[1], &usual, sizeof usual) != sizeof usual);
    }
    close(pipe_ends[1]);
    if (read(pipe_ends[0], &usual, sizeof usual) != sizeof usual || close(pipe_ends[0]) || wait(&status) < 0) abort();
    CHECK(usual.calls > 0, "%s made no call", tried.name);

    const long stride = every ? every : usual.calls <= FEW_CALLS ? 1 : howmany(usual.calls, SAMPLE);
    int trials = 0;
    for (emulated_fault fault = FAULT_PASSING; fault <= FAULT_STICKY; fault++)
        for (long call = stride * fault / 3; call < usual.calls; call += stride, trials++) {
            if (fork() == 0) try_fault(tried, fault, call, &usual.results);
            CHECK(wait(&status) > 0 && !status, "%s on %d: fault %d at call %ld", tried.name, cards, fault, call);
        }
    fprintf(stderr, "%s on %d: %ld calls, %d trials\n", tried.name, cards, usual.calls, trials);
}

static void sweep_run(int card_count, size_t bytes, const step *steps)
{
    cards = card_count;
    card_bytes = bytes;
    for (meros_error err; steps->run; steps++) {
        if (steps->name) sweep(*steps);
        require(steps->run(&err), &err);
    }
}

int main(int argc, char **argv)
{
    setenv("MOCK_CUDA", "0", 1); /* so that a card which is left open counts as a leak */
    every = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    plan = (emulated_fault_planner *)meros_module_function("emulated", "meros_emulated_fail");
    meros_error err;
    require(meros_weights_find(&embedder, MEROS_EMBEDDER, "bundled", &err), &err);
    require(meros_weights_find(&segmenter, MEROS_SEGMENTER, "bundled", &err), &err);
    uint64_t seed = 1;
    for (int i = 0; i < 3 * RESIDUES; i++) ca[i] = 2 * meros_random_signed(&seed);
    rows = make_rows(2 * CARD_ROWS, SCATTERED, 1);

    const step close = {"close", close_all}, cut = {"segment", segment}, just_open = {NULL, open_crew};
    /* The two chains take two streams of one card, or start the second card. */
    const step networks[] = {{"open", open_crew},
                             {"load segmenter", load_segmenter},
                             cut,
                             {"load embedder", load_embedder},
                             {"embed", embed},
                             {"align", align},
                             close,
                             {0}};
    const step scans[] = {just_open, {"open index", open_index}, {"scan", scan}, close, {0}};
    sweep_run(1, 0, networks);
    sweep_run(2, 0, (step[]){just_open, {NULL, load_segmenter}, cut, close, {0}});
    sweep_run(1, CARD_BYTES, scans);
    sweep_run(2, CARD_BYTES, scans);
    CHECK(got.embeddings[1][0] != 0 && got.alignments[1].q_tm > 0 && got.rows[0] == CARD_ROWS - 1, "no results");
    free_rows(&rows);
    meros_weights_free(&embedder);
    meros_weights_free(&segmenter);
    return check_failures != 0;
}
