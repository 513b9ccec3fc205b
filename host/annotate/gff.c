/* host/annotate/gff.c - GFF3, in which a domain of several stretches is a line for each, with one ID. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/annotate/formats.h"
#include "io/text.h"

const char meros_gff_header[] = "##gff-version 3\n";

/* The format allows few characters here, and a spreadsheet would run some of those at a cell's start. */
static void write_sequence_id(FILE *file, const char *id)
{
    for (const char *c = id; *c; c++) {
        const unsigned char byte = *c;
        if (isalnum(byte) || strchr(".:^*$!_?|", byte) || (c > id && strchr("@+-", byte)))
            fputc(byte, file);
        else
            fprintf(file, "%%%02X", byte);
    }
}

static void write_value(FILE *file, const char *value)
{
    const meros_span text = meros_span_of(value);
    for (size_t i = 0, plain_end = 0; i < text.length; i++) {
        if (i >= plain_end) plain_end = i + meros_plain_length(meros_span_after(text, i));
        if (i == plain_end || strchr(";=&,%", value[i]))
            fprintf(file, "%%%02X", (unsigned char)value[i]);
        else
            fputc(value[i], file);
    }
}

static void write_attribute(FILE *file, const char *tag, const char *value)
{
    if (!*value) return;
    fprintf(file, ";%s=", tag);
    write_value(file, value);
}

static void write_attributes(FILE *file, const meros_row *row, const char *cath_name)
{
    const meros_row_numbers *n = &row->numbers;
    fputs("ID=", file);
    write_value(file, row->text[ROW_DOMAIN]);
    write_attribute(file, "Name", *cath_name ? cath_name : row->text[ROW_CATH]);
    write_attribute(file, "status", meros_verdict_names[n->verdict]);
    write_attribute(file, "cath", row->text[ROW_CATH]);
    write_attribute(file, "best_target", row->text[ROW_TARGET]);
    if (meros_is_hit(n->verdict)) fprintf(file, ";q_tm=%.4f;t_tm=%.4f", n->q_tm, n->t_tm);
    if (!isnan(n->plddt)) fprintf(file, ";plddt=%.2f", n->plddt);
    write_attribute(file, "gene", row->text[ROW_GENE]);
    if (*row->text[ROW_POSITIONS]) write_attribute(file, "author_chopping", row->text[ROW_CHOPPING]);
    fputc('\n', file);
}

void meros_write_gff(FILE *file, const meros_row *row, const char *cath_name)
{
    const bool has_uniprot_numbers = row->numbers.fragment && *row->text[ROW_ACCESSION];
    const char *stretches = row->text[*row->text[ROW_POSITIONS] ? ROW_POSITIONS : ROW_CHOPPING];
    for (char *end = NULL; *stretches; stretches = end + (*end == '_')) {
        const long first = strtol(stretches, &end, 10), last = strtol(end + 1, &end, 10);
        write_sequence_id(file, row->text[has_uniprot_numbers ? ROW_ACCESSION : ROW_CHAIN]);
        fprintf(file, "\tmeros\tpolypeptide_domain\t%ld\t%ld\t", first, last);
        if (meros_is_hit(row->numbers.verdict))
            fprintf(file, "%.4f", row->numbers.confidence);
        else
            fputc('.', file);
        fputs("\t.\t.\t", file);
        write_attributes(file, row, cath_name);
    }
}
