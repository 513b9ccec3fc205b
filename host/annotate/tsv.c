/* host/annotate/tsv.c - PREFIX_domains.tsv and PREFIX_refused.tsv. What is not known is an empty cell. */
#include <math.h>
#include <string.h>

#include "host/annotate/formats.h"
#include "io/cell.h"

const char meros_domains_header[] =
    "chain\tdomain\tchopping\tq_len\tstatus\tcath\tcath_name\tconfidence\tseg_conf\tplddt\tcut\t"
    "target\ttarget_cath\tt_len\tq_tm\tt_tm\tq_cov\tt_cov\tq_aligned\tt_aligned\trmsd\tseq_id\temb_score\t"
    "p_superfamily\tp_fold\tevalue\taccession\tgene\ttaxon\tchain_len\n";
const char meros_refused_header[] = "file\tmember\tcause\tdetail\n";

enum { TARGET_COLUMNS = 15 };

static const char *const cut_names[] = {"given", "segmenter", "joined", "split"};

static void text(FILE *file, const char *cell)
{
    fputc('\t', file);
    meros_write_cell(file, cell);
}

static void number(FILE *file, int decimals, double value)
{
    fputc('\t', file);
    if (!isnan(value)) fprintf(file, "%.*f", decimals, value);
}

static void write_target(FILE *file, const meros_row *row)
{
    const meros_row_numbers *n = &row->numbers;
    text(file, row->text[ROW_TARGET]);
    text(file, row->text[ROW_TARGET_LABEL]);
    fprintf(file, "\t%d\t%.4f\t%.4f\t%.3f\t%.3f\t%s\t%d-%d\t%.2f\t%.4f\t%.4f\t%.4f\t%.4f\t%.2g", n->t_len, n->q_tm,
            n->t_tm, fmin((double)n->ali_len / n->length, 1), (double)n->ali_len / n->t_len, row->text[ROW_ALIGNED],
            n->t_first, n->t_last, n->rmsd, n->identity, n->cosine, n->superfamily, n->fold, n->evalue);
}

void meros_write_domain(FILE *file, const meros_row *row, const char *cath_name)
{
    const meros_row_numbers *n = &row->numbers;
    const bool is_hit = meros_is_hit(n->verdict), has_domain = n->verdict != MEROS_NO_DOMAIN;
    meros_write_cell(file, row->text[ROW_CHAIN]);
    text(file, row->text[ROW_DOMAIN]);
    fprintf(file, "\t%s\t%d\t%s", row->text[ROW_CHOPPING], n->length, meros_verdict_names[n->verdict]);
    text(file, row->text[ROW_CATH]);
    text(file, cath_name);
    number(file, 4, is_hit ? n->confidence : NAN);
    number(file, 4, n->segment_confidence);
    number(file, 2, n->plddt);
    text(file, has_domain ? cut_names[n->cut] : "");
    if (n->t_len) write_target(file, row);
    for (int column = 0; !n->t_len && column < TARGET_COLUMNS; column++) fputc('\t', file);
    text(file, row->text[ROW_ACCESSION]);
    text(file, row->text[ROW_GENE]);
    number(file, 0, n->taxon ? (double)n->taxon : NAN);
    fprintf(file, "\t%d\n", n->chain_length);
}

void meros_write_refused(FILE *file, const meros_row *row)
{
    const char *cause = row->text[ROW_CAUSE];
    const int kind = (int)strcspn(cause, ":");
    meros_write_cell(file, row->text[ROW_FILE]);
    text(file, row->text[ROW_MEMBER]);
    fprintf(file, "\t%.*s", kind, cause);
    text(file, cause + kind + strspn(cause + kind, ": "));
    fputc('\n', file);
}
