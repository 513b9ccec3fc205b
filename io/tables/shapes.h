/* io/tables/shapes.h - what a cell's text looks like. */
#ifndef MEROS_TABLES_SHAPES_H
#define MEROS_TABLES_SHAPES_H
#include "io/text.h"

bool meros_holds_any(meros_span text, const char *characters);
bool meros_is_whole_number(meros_span text);
/* Of a code such as CATH's 3.40.50 or SCOP's c.37; 0 for any other text. */
int meros_code_levels(meros_span text);
/* Such as 1-80, -4-52A, or a chopping that starts with one. */
bool meros_starts_with_range(meros_span text);

/* Such as #NAME?, which is what is left of text that a spreadsheet took for a formula. */
bool meros_is_formula_error(meros_span text);
/* Whether it is a date, time or number into which a spreadsheet may have turned a code or a range. */
bool meros_is_converted_value(meros_span text);
/* The same for a name, which may well be a date: only 2-Sep from SEPT2, and 1.00E+10 from 1e10. */
bool meros_is_converted_name(meros_span text);

#endif
