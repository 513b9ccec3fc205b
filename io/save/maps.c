/* io/save/maps.c - draws a chain's domain map and confidence map, in which a pair of residues is coloured if both lie
 * in one domain. A long chain is sampled, so that the page's size and time have a bound. Lengths are in points. */
#include <cairo-pdf.h>
#include <math.h>
#include <sys/param.h>

#include "io/chopping.h"
#include "io/save/cut_chain.h"
#include "io/structures/fields.h"

enum { MOST_CELLS = 1000, MOST_ROWS = 12, TABLES = 2, TICKS = 7 };
enum {
    WIDTH = 760,
    LEFT = 56,
    RIGHT = 420,
    SIDE = 290,
    TOP = 86,
    STRIP = 8,
    TABLE_TOP = 436,
    ROW = 13,
    LINE_CHARACTERS = 96
};

typedef struct {
    double red, green, blue;
} colour;

typedef struct {
    int32_t domain;
    double from, to; /* along the map's side */
} run;

static colour from_hex(unsigned hex)
{
    return (colour){(hex >> 16) / 255.0, (hex >> 8 & 255) / 255.0, (hex & 255) / 255.0};
}

static void use(cairo_t *page, colour paint)
{
    cairo_set_source_rgb(page, paint.red, paint.green, paint.blue);
}

static void fill(cairo_t *page, colour paint, double x, double y, double width, double height)
{
    use(page, paint);
    cairo_rectangle(page, x, y, width, height);
    cairo_fill(page);
}

/* Okabe and Ito's colours, which the colour-blind tell apart. */
static colour domain_colour(int32_t number)
{
    static const unsigned palette[] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442};
    return from_hex(palette[(number - 1) % (sizeof palette / sizeof *palette)]);
}

static colour confidence_colour(double confidence)
{
    const colour stops[] = {from_hex(0xfbe9a6), from_hex(0x4db3ab), from_hex(0x1c2f6b)};
    const double at = 2 * fmin(fmax(confidence, 0), 1), part = at > 1 ? at - 1 : at;
    const colour a = stops[at > 1], b = stops[1 + (at > 1)];
    return (colour){a.red + part * (b.red - a.red), a.green + part * (b.green - a.green),
                    a.blue + part * (b.blue - a.blue)};
}

/* `anchor` is the share of the text that lies left of x. */
static void put(cairo_t *page, const char *text, double size, double x, double y, double anchor)
{
    cairo_text_extents_t extents;
    cairo_set_font_size(page, size);
    cairo_text_extents(page, text, &extents);
    use(page, from_hex(0x222222));
    cairo_move_to(page, x - anchor * extents.x_advance, y);
    cairo_show_text(page, text);
    cairo_new_path(page);
}

/* Cut to so many characters, and in ASCII, since cairo refuses a name that is not UTF-8. */
static const char *shortened(char line[LINE_CHARACTERS], const char *text, size_t most)
{
    meros_copy_text(line, most + 1, meros_span_of(text));
    if (strlen(text) > most) memcpy(line + most - 3, "...", 4);
    return line;
}

static int find_runs(run runs[MOST_CELLS], const meros_cut_chain *chain)
{
    const int cells = MIN(chain->length, MOST_CELLS);
    int count = 0;
    for (int cell = 0; cell < cells; cell++) {
        const int32_t domain = chain->domain[(2 * (int64_t)cell + 1) * chain->length / (2 * cells)];
        if (!count || runs[count - 1].domain != domain) runs[count++] = (run){domain, (double)SIDE * cell / cells, 0};
        runs[count - 1].to = (double)SIDE * (cell + 1) / cells;
    }
    return count;
}

/* Ticks stand at round positions along the chain, and show the author's numbers. */
static void draw_axes(cairo_t *page, const meros_cut_chain *chain, double left, meros_buffer *text)
{
    int32_t step = 1;
    for (int i = 0; step * TICKS < chain->length; i++) step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    for (int32_t position = 0; position <= chain->length; position += step) {
        const int32_t i = position ? position - 1 : 0;
        const double along = SIDE * (i + 0.5) / chain->length;
        text->size = 0;
        meros_residue_id_print(text, chain->residue[i]);
        const char *number = text->failed ? "" : text->data;
        put(page, number, 8, left + along, TOP + SIDE + 13, 0.5);
        put(page, number, 8, left - 6, TOP + along + 3, 1);
        fill(page, from_hex(0x777777), left + along - 0.25, TOP + SIDE, 0.5, 3);
        fill(page, from_hex(0x777777), left - 3, TOP + along - 0.25, 3, 0.5);
    }
    cairo_rectangle(page, left, TOP, SIDE, SIDE);
    cairo_set_line_width(page, 0.5);
    cairo_stroke(page);
    put(page, "Residue", 9, left + SIDE / 2.0, TOP + SIDE + 27, 0.5);
}

static void draw_map(cairo_t *page, const meros_cut_chain *chain, bool of_confidence, meros_buffer *text)
{
    const double left = of_confidence ? RIGHT : LEFT;
    put(page, of_confidence ? "Confidence map" : "Domain map", 11, left, TOP - 8, 0);
    fill(page, from_hex(0xf6f6f6), left, TOP, SIDE, SIDE);
    run runs[MOST_CELLS];
    const int count = find_runs(runs, chain);
    for (const run *row = runs; row < runs + count; row++) {
        if (!row->domain) continue;
        use(page,
            of_confidence ? confidence_colour(chain->summary[row->domain].confidence) : domain_colour(row->domain));
        for (const run *column = runs; column < runs + count; column++)
            if (column->domain == row->domain)
                cairo_rectangle(page, left + column->from, TOP + row->from, column->to - column->from,
                                row->to - row->from);
        cairo_fill(page);
    }
    draw_axes(page, chain, left, text);
}

static void draw_scale(cairo_t *page)
{
    cairo_pattern_t *ramp = cairo_pattern_create_linear(0, TOP + SIDE, 0, TOP);
    const char *const marks[] = {"0", "0.5", "1"};
    for (int i = 0; i < 3; i++) {
        const colour stop = confidence_colour(i / 2.0);
        cairo_pattern_add_color_stop_rgb(ramp, i / 2.0, stop.red, stop.green, stop.blue);
        put(page, marks[i], 8, RIGHT + SIDE + 2 * STRIP + 4, TOP + SIDE * (1 - i / 2.0) + 3, 0);
    }
    cairo_set_source(page, ramp);
    cairo_rectangle(page, RIGHT + SIDE + STRIP, TOP, STRIP, SIDE);
    cairo_fill(page);
    cairo_pattern_destroy(ramp);
}

static void put_row(cairo_t *page, const char *const cells[4], double left, double y)
{
    put(page, cells[0], 8, left + 32, y, 1);
    put(page, cells[1], 8, left + 44, y, 0);
    put(page, cells[2], 8, left + SIDE - 40, y, 1);
    put(page, cells[3], 8, left + SIDE, y, 1);
}

static void draw_table(cairo_t *page, const meros_cut_chain *chain, int rows, meros_buffer *text)
{
    const bool has_plddt = chain->label->has_plddt;
    char number[16], chopping[LINE_CHARACTERS], confidence[16], plddt[16];
    for (int32_t i = 0; i < chain->domains && i < TABLES * rows; i++) {
        const meros_domain_summary *summary = &chain->summary[i + 1];
        const double left = i < rows ? LEFT : RIGHT, y = TABLE_TOP + ROW * (i % rows + 1) + 3;
        if (i % rows == 0) {
            put_row(page, (const char *[]){"Domain", "Residues", "Confidence", has_plddt ? "pLDDT" : ""}, left,
                    TABLE_TOP);
            fill(page, from_hex(0x777777), left, TABLE_TOP + 4, SIDE, 0.5);
        }
        snprintf(number, sizeof number, "%d", i + 1);
        snprintf(confidence, sizeof confidence, "%.3f", summary->confidence);
        snprintf(plddt, sizeof plddt, "%.1f", summary->plddt);
        shortened(chopping, meros_cut_chain_chopping(chain, i + 1, text), 33);
        put_row(page, (const char *[]){number, chopping, confidence, has_plddt ? plddt : ""}, left, y);
        fill(page, domain_colour(i + 1), left, y - 7, STRIP, STRIP);
    }
}

static void draw_title(cairo_t *page, const meros_cut_chain *chain)
{
    char line[LINE_CHARACTERS];
    put(page, shortened(line, chain->label->name, 60), 15, LEFT, 36, 0);
    const int length = snprintf(line, sizeof line, "%d residues, %d of them in %d domain%s", chain->length,
                                chain->length - chain->summary[0].size, chain->domains, chain->domains == 1 ? "" : "s");
    if (chain->domains > TABLES * MOST_ROWS)
        snprintf(line + length, sizeof line - length, "; the first %d are listed", TABLES * MOST_ROWS);
    put(page, line, 9, LEFT, 52, 0);
}

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned length)
{
    fwrite(bytes, 1, length, file);
    return CAIRO_STATUS_SUCCESS;
}

meros_status meros_draw_maps(FILE *file, const meros_cut_chain *chain, meros_error *err)
{
    const int rows = MIN(howmany(chain->domains, TABLES), MOST_ROWS);
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(write_bytes, file, WIDTH, TABLE_TOP + ROW * (rows + 2));
    cairo_t *page = cairo_create(surface);
    cairo_select_font_face(page, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    meros_buffer text = {0};
    draw_title(page, chain);
    draw_map(page, chain, false, &text);
    draw_map(page, chain, true, &text);
    draw_scale(page);
    draw_table(page, chain, rows, &text);
    cairo_status_t status = text.failed ? CAIRO_STATUS_NO_MEMORY : cairo_status(page);
    meros_buffer_free(&text);
    cairo_destroy(page);
    cairo_surface_finish(surface);
    if (!status) status = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return status ? meros_fail(err, MEROS_E_IO, "%s: cannot draw its PDF: %s", chain->label->name,
                               cairo_status_to_string(status))
                  : MEROS_OK;
}
