/* tests/io/test_choppings.c - random chains and domains. The text that is expected is put down while the chain is made,
 * so it owes nothing to the printer. An argument changes the seed. */
#include "base/random.h"
#include "io/chopping.h"
#include "tests/check.h"

enum { TRIALS = 3000, MOST_RESIDUES = 400, MOST_DOMAINS = 5 };

typedef enum { RISING, FUSED, REPEATED, NUMBERINGS } numbering;

typedef struct {
    int32_t length, domains;
    meros_residue_id ids[MOST_RESIDUES];
    int32_t domain[MOST_RESIDUES];
    char text[MOST_DOMAINS + 1][4096]; /* each domain's pieces, with _ before each */
} made_chain;

static uint64_t state;

static int32_t below(int32_t limit)
{
    return (int32_t)(meros_random(&state) % limit);
}

/* Residues without a gap, some with insertion codes. */
static void add_stretch(made_chain *chain, int32_t *number, int32_t domain)
{
    const int32_t first = chain->length;
    for (int32_t end = first + 3 + below(12); chain->length < end; chain->length++) {
        const meros_residue_id *before = chain->length ? &chain->ids[chain->length - 1] : NULL;
        const bool is_inserted = before && before->number == *number && !below(5);
        chain->ids[chain->length] =
            is_inserted ? (meros_residue_id){*number, (char)(before->insertion ? before->insertion + 1 : 'A')}
                        : (meros_residue_id){++*number, 0};
        chain->domain[chain->length] = domain;
    }
    const meros_residue_id from = chain->ids[first], to = chain->ids[chain->length - 1];
    char *text = chain->text[domain];
    sprintf(text + strlen(text), "_%d%s-%d%s", from.number, (char[]){from.insertion, 0}, to.number,
            (char[]){to.insertion, 0});
}

/* Where numbers repeat, text can tell the copies apart only by order: domains then follow the chain, and fill it. */
static void make_chain(made_chain *chain, numbering kind)
{
    memset(chain, 0, sizeof *chain);
    int32_t number = below(60) - 40, domain = -1;
    for (int32_t stretch = 0, stretches = 1 + below(20); stretch < stretches; stretch++) {
        int32_t next = below(chain->domains + 2);
        if (kind == REPEATED) next = chain->domains + (!stretch || below(2));
        if (next > MOST_DOMAINS) next = MOST_DOMAINS;
        if (next > chain->domains) chain->domains = next;
        if (next == domain || !below(3)) {
            if (kind == RISING || below(2))
                number += 1 + below(9);
            else
                number = kind == FUSED ? (1 - 2 * below(2)) * 1000 * (stretch + 1) : number - 2 - below(30);
        }
        add_stretch(chain, &number, domain = next);
    }
}

static void check_round_trip(const made_chain *chain)
{
    meros_buffer all = {0}, own = {0};
    meros_buffer_print(&all, "%s", "");
    for (int32_t number = 1; number <= chain->domains; number++) {
        own.size = 0;
        meros_chopping_print(&own, chain->ids, chain->domain, chain->length, number);
        const char *want = chain->text[number] + 1;
        CHECK(strcmp(own.data, want) == 0, "printed %s, not %s", (char *)own.data, want);
        meros_buffer_print(&all, "%s%s", number > 1 ? "," : "", want);
    }
    int32_t got[MOST_RESIDUES];
    meros_error err = {0};
    const meros_span text = meros_span_of(all.data);
    CHECK(meros_chopping_is_well_formed(text) && !meros_chopping_apply(got, text, chain->ids, chain->length, &err) &&
              memcmp(got, chain->domain, chain->length * sizeof *got) == 0,
          "%s does not give its domains back. %s", text.at, err.message);
    free(all.data);
    free(own.data);
}

/* Any range over rising numbers, whether or not the chain has its ends. 52 ends before 52A. */
static void check_typed_range(const made_chain *chain)
{
    const int32_t low = chain->ids[0].number - 5, span = chain->ids[chain->length - 1].number + 5 - low;
    const int32_t first = low + below(span), last = low + below(span);
    int32_t got[MOST_RESIDUES], want[MOST_RESIDUES], count = 0;
    for (int32_t i = 0; i < chain->length; i++) {
        const meros_residue_id id = chain->ids[i];
        count += want[i] = id.number >= first && (id.number < last || (id.number == last && !id.insertion));
    }
    char text[32];
    sprintf(text, "%d-%d", first, last);
    meros_error err;
    const bool failed = meros_chopping_apply(got, meros_span_of(text), chain->ids, chain->length, &err);
    CHECK(count < MEROS_MIN_DOMAIN ? failed : !failed && memcmp(got, want, chain->length * sizeof *got) == 0,
          "%s takes the wrong residues", text);
}

static void check_example(const char *text, const char *want)
{
    static const meros_residue_id ids[] = {{1, 0}, {2, 0}, {2, 'A'}, {2, 'B'}, {3, 0}, {4, 0},
                                           {1, 0}, {2, 0}, {3, 0},   {4, 0},   {5, 0}};
    enum { LENGTH = sizeof ids / sizeof *ids };
    int32_t domain[LENGTH];
    meros_error got = {0};
    if (!meros_chopping_apply(domain, meros_span_of(text), ids, LENGTH, &got))
        for (int32_t i = 0; i < LENGTH; i++) got.message[i] = (char)('0' + domain[i]);
    CHECK(strcmp(got.message, want) == 0, "%s gives %s, not %s", text, got.message, want);
}

/* The most pieces that a chain can have: with a search of the whole chain for each, this takes a minute. */
static void check_many_pieces(void)
{
    static meros_residue_id ids[MEROS_MAX_LENGTH];
    static int32_t domain[MEROS_MAX_LENGTH];
    for (int32_t i = 0; i < MEROS_MAX_LENGTH; i++) ids[i].number = 2 * i;
    meros_buffer text = {0};
    meros_error err;
    meros_chopping_print(&text, ids, NULL, MEROS_MAX_LENGTH, 1);
    require(meros_chopping_apply(domain, meros_span_of(text.data), ids, MEROS_MAX_LENGTH, &err), &err);
    for (int32_t i = 0; i < MEROS_MAX_LENGTH; i++) CHECK(domain[i] == 1, "residue %d is lost", i);
    free(text.data);
}

int main(int argc, char **argv)
{
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    printf("seed %llu\n", (unsigned long long)state);
    static made_chain chain;
    for (int trial = 0; trial < TRIALS; trial++) {
        make_chain(&chain, trial % NUMBERINGS);
        check_round_trip(&chain);
        if (trial % NUMBERINGS == RISING) check_typed_range(&chain);
    }
    check_example("1-2a,2b-4", "11122200000");
    check_example("3-5", "00000000111");
    check_example("1-4,1-5", "11111122222");
    check_example("1-5,4-5", "piece 4-5 overlaps another");
    check_example("7-9", "piece 7-9 has no residue in the chain");
    check_example("1-2", "domain 1 has fewer than 3 residues");
    check_many_pieces();
    return check_failures != 0;
}
