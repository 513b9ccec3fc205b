/* host/boundaries/tables.c - residues are counted from 1, and a cut is named after the residue before it. */
#include "host/boundaries/tables.h"

#include <math.h>

#include "host/boundaries/plot.h"
#include "io/cell.h"

meros_status meros_boundary_tables_open(meros_boundary_tables *tables, const char *prefix, bool wants_pieces,
                                        bool wants_plots, meros_error *err)
{
    const struct {
        bool is_wanted;
        const char *suffix, *header;
    } files[MEROS_BOUNDARY_FILES] = {
        [MEROS_RESIDUE_TABLE] = {true, "_residues.tsv", "name\tposition\tresidue\tprobability\ttemplate_average\n"},
        [MEROS_TEMPLATE_TABLE] = {true, "_templates.tsv",
                                  "name\ttemplate\tq_start\tq_end\tt_start\tt_end\tidentity\tquality\tdomains\n"},
        [MEROS_PIECES] = {wants_pieces, "_pieces.fasta", ""},
        [MEROS_PLOTS] = {wants_plots, ".html", ""},
        [MEROS_CUT_TABLE] = {true, "_boundaries.tsv", "name\tlength\tboundaries\tchances\tpieces\ttemplates\n"}};
    for (int f = 0; f < MEROS_BOUNDARY_FILES; f++) {
        if (!files[f].is_wanted) continue;
        if (meros_output_open(tables->output + f, prefix, files[f].suffix, err)) return err->status;
        fputs(files[f].header, tables->output[f].file);
    }
    if (wants_plots) meros_plots_start(tables->output[MEROS_PLOTS].file);
    return MEROS_OK;
}

/* printf would take longer over these than the networks do. */
static void put_probability(char text[5], float probability)
{
    long thousandths = lrintf(1000 * fminf(fmaxf(probability, 0), 1));
    for (int digit = 4; digit > 1; digit--, thousandths /= 10) text[digit] = (char)('0' + thousandths % 10);
    text[0] = (char)('0' + thousandths);
}

static void write_residues(FILE *file, meros_span name, const meros_prediction *p)
{
    char rest[] = "\tX\t0.000\t0.000\n";
    for (int32_t i = 0; i < p->length; i++) {
        rest[1] = p->sequence[i];
        put_probability(rest + 3, p->probability[i]);
        put_probability(rest + 9, p->template_average[i]);
        meros_write_span_cell(file, name);
        fprintf(file, "\t%d%s", i + 1, rest);
    }
}

static void write_cuts(FILE *file, meros_span name, const meros_prediction *p)
{
    const meros_cut *cuts = p->cuts.data;
    const int32_t count = meros_cut_count(p);
    meros_write_span_cell(file, name);
    fprintf(file, "\t%d\t%s", p->length, count ? "" : "\t");
    for (int32_t c = 0; c < count; c++) fprintf(file, "%s%d", c ? "," : "", cuts[c].position);
    for (int32_t c = 0; c < count; c++) fprintf(file, "%c%.3f", c ? ',' : '\t', cuts[c].chance);
    for (int32_t piece = 0; piece <= count; piece++)
        fprintf(file, "%c%d-%d", piece ? ',' : '\t', meros_piece_start(p, piece) + 1, meros_piece_start(p, piece + 1));
    fprintf(file, "\t%d\n", meros_template_count(p));
}

static void write_pieces(FILE *file, meros_span name, const meros_prediction *p)
{
    for (int32_t piece = 0; piece <= meros_cut_count(p); piece++) {
        const int32_t first = meros_piece_start(p, piece), end = meros_piece_start(p, piece + 1);
        fprintf(file, ">%.*s_%d-%d\n%.*s\n", (int)name.length, name.at, first + 1, end, end - first,
                p->sequence + first);
    }
}

meros_status meros_boundary_tables_write(meros_boundary_tables *tables, meros_span name,
                                         const meros_prediction *prediction, meros_error *err)
{
    FILE *templates = tables->output[MEROS_TEMPLATE_TABLE].file, *plots = tables->output[MEROS_PLOTS].file;
    write_cuts(tables->output[MEROS_CUT_TABLE].file, name, prediction);
    write_residues(tables->output[MEROS_RESIDUE_TABLE].file, name, prediction);
    if (tables->output[MEROS_PIECES].file) write_pieces(tables->output[MEROS_PIECES].file, name, prediction);
    for (int32_t t = 0; t < meros_template_count(prediction); t++) {
        const meros_template_use *use = (const meros_template_use *)prediction->templates.data + t;
        meros_database_about about;
        const char *template = meros_library_name(tables->library, use->template, &about, err);
        if (!template) return err->status;
        meros_write_span_cell(templates, name);
        fputc('\t', templates);
        meros_write_cell(templates, template);
        fprintf(templates, "\t%d\t%d\t%d\t%d\t%.3f\t%.3f\t%s\n", use->first + 1, use->end, use->template_first + 1,
                use->template_end, use->identity, use->quality, use->has_domains ? "known" : "unknown");
    }
    return plots ? meros_plot(plots, name, prediction, tables->library, err) : MEROS_OK;
}
