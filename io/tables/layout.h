/* io/tables/layout.h - how a person laid a table out: its separator, its header, and where each row has the two things
 * that we want. docs/tables.md gives the rules. */
#ifndef MEROS_TABLES_LAYOUT_H
#define MEROS_TABLES_LAYOUT_H
#include "io/table.h"
#include "io/tables/sheet.h"

typedef struct {
    meros_table_kind kind;
    char separator;
    int key, value;         /* columns */
    meros_sheet_row header; /* zeroed if there is none with headings that we know */
    long first_line;        /* rows above it may be titles */
    int width;              /* of a row whose value holds no separator */
    bool is_narrow;         /* no row fills more than two cells */
    bool is_domain_list;    /* CATH's own, whose value is a column for each level of the code */
} meros_layout;

/* Both lie in the row. */
typedef struct {
    meros_sheet_cell key, value;
    bool is_caths_own; /* a line of cath-names.txt */
} meros_picked;

static inline bool meros_has_values(meros_table_kind kind)
{
    return kind != MEROS_PATHS && kind != MEROS_NAMES;
}

/* Judges by the first rows. Fails, with a message that lacks the file's name, where they can be read in two ways. */
meros_status meros_layout_find(meros_layout *layout, meros_span text, meros_table_kind kind, meros_error *err);
meros_picked meros_layout_pick(const meros_layout *layout, meros_sheet_row row);
/* Whether a row is data by the look of it, and so is no title, header or comment. */
bool meros_looks_like_data(const meros_layout *layout, meros_picked picked);

#endif
