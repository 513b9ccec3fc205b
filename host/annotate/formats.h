/* host/annotate/formats.h - a row as the tables of docs/annotate.md show it. `cath_name` may be empty. */
#ifndef MEROS_FORMATS_H
#define MEROS_FORMATS_H
#include "host/annotate/rows.h"

extern const char meros_domains_header[], meros_refused_header[], meros_gff_header[];

void meros_write_domain(FILE *file, const meros_row *row, const char *cath_name);
void meros_write_refused(FILE *file, const meros_row *row);
/* Of a row that has a domain. */
void meros_write_gff(FILE *file, const meros_row *row, const char *cath_name);

#endif
