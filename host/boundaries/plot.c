/* host/boundaries/plot.c - plain SVG in the other reports' style. The page runs no script, and loads nothing. */
#include "host/boundaries/plot.h"

#include <math.h>
#include <sys/param.h>

#include "web/bundled.h"

/* In the drawing's units. */
enum { WIDTH = 1000, HEIGHT = 100, AXIS = 18, LANE = 17, LABEL = 45, MOST_LANES = 6, MOST_POINTS = 1000 };

static const char STYLE[] =
    "section{margin-top:var(--gap);content-visibility:auto;contain-intrinsic-size:auto 240px}"
    "section>svg{display:block;width:100%;height:auto;margin-top:6px}text{font-size:10px;fill:var(--muted)}"
    ".area{fill:var(--accent);opacity:.55}.average{fill:none;stroke:var(--ink);stroke-dasharray:3 2}"
    ".grid{stroke:var(--line)}.cut{stroke:#d1495b;stroke-width:1.5}.template{fill:var(--chosen);stroke:var(--line)}";

void meros_plots_start(FILE *file)
{
    fprintf(file,
            "%s<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
            "img-src data:\">\n<style>%s%s</style>\n</head>\n<body>\n<header class=\"top\"><h1>Domain boundaries</h1>"
            "<p class=\"note\">The filled curve is each residue's probability of lying within 5 of a boundary, and the "
            "dashed one is the templates' average. Red lines are cuts; bars are the best templates.</p></header>\n",
            meros_web_head, meros_web_style, STYLE);
}

static void put_text(FILE *file, meros_span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.at[i] == '<' || text.at[i] == '&')
            fprintf(file, "&#%d;", text.at[i]);
        else
            fputc(text.at[i], file);
}

static double across(double position, int32_t length)
{
    return position * WIDTH / length;
}

/* Where residues share a point, it shows their highest, so that no peak is lost. Level stretches are left out. */
static void draw_curve(FILE *file, const char *style, const float *value, int32_t length)
{
    const int32_t step = howmany(length, MOST_POINTS);
    long drawn = HEIGHT;
    double skipped = -1;
    fprintf(file, "<path class=\"%s\" d=\"M0 %d", style, HEIGHT);
    for (int32_t first = 0; first < length; first += step) {
        float top = 0;
        for (int32_t i = first; i < first + step && i < length; i++) top = fmaxf(top, value[i]);
        const long y = lrintf(HEIGHT * (1 - top));
        const double x = fmin(across(first + step / 2.0, length), WIDTH);
        if (y != drawn && skipped >= 0) fprintf(file, " %.0f %ld", skipped, drawn);
        if (y != drawn) fprintf(file, " %.0f %ld", x, y);
        skipped = y == drawn ? x : -1;
        drawn = y;
    }
    fprintf(file, " %d %ld %d %d\"/>", WIDTH, drawn, WIDTH, HEIGHT);
}

static void draw_axes(FILE *file, int32_t length)
{
    for (int half = 0; half <= 2; half++)
        fprintf(file, "<path class=\"grid\" d=\"M0 %dh%d\"/><text x=\"-22\" y=\"%d\">%.1f</text>", HEIGHT * half / 2,
                WIDTH, HEIGHT * half / 2 + 3, 1 - half / 2.0);
    int32_t step = 1;
    for (int round = 0; length / step > 12; round++) step = round % 3 == 1 ? step / 2 * 5 : step * 2;
    for (int32_t at = step; at <= length; at += step)
        fprintf(file, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%d</text>", across(at - 0.5, length),
                HEIGHT + AXIS - 6, at);
}

typedef struct {
    const meros_template_use *use;
    int lane, left, width;
} bar;

/* The best first, each in the first lane that has room. Returns their count. */
static int place_bars(bar *bars, const meros_prediction *p)
{
    bool is_taken[MOST_LANES][WIDTH + 1] = {0};
    int count = 0;
    for (int32_t t = 0; t < meros_template_count(p); t++) {
        const meros_template_use *use = (const meros_template_use *)p->templates.data + t;
        const int left = (int)across(use->first, p->length);
        const int width = (int)fmax(across(use->end, p->length) - left, 1);
        int lane = 0;
        while (lane < MOST_LANES && memchr(is_taken[lane] + left, true, width)) lane++;
        if (lane == MOST_LANES) continue;
        memset(is_taken[lane] + left, true, width);
        bars[count++] = (bar){use, lane, left, width};
    }
    return count;
}

static void draw_bar(FILE *file, bar b, meros_span name)
{
    const int top = HEIGHT + AXIS + b.lane * LANE;
    fprintf(file, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><title>", b.left, top, b.width, LANE - 2);
    put_text(file, name);
    fprintf(file, ", on %d-%d</title><rect class=\"template\" width=\"%d\" height=\"%d\"/>", b.use->first + 1,
            b.use->end, b.width, LANE - 2);
    if (b.width >= LABEL) {
        fputs("<text x=\"4\" y=\"11\">", file);
        put_text(file, name);
        fprintf(file, ", %.0f%% identical</text>", 100 * b.use->identity);
    }
    fputs("</svg>", file);
}

meros_status meros_plot(FILE *file, meros_span name, const meros_prediction *prediction, const meros_library *library,
                        meros_error *err)
{
    const int32_t length = prediction->length;
    bar bars[MOST_LANES * WIDTH];
    const int bar_count = place_bars(bars, prediction);
    int lanes = 0;
    for (int b = 0; b < bar_count; b++) lanes = MAX(lanes, bars[b].lane + 1);

    fputs("<section class=\"card\"><h2>", file);
    put_text(file, name);
    fputs("</h2><p class=\"note\">", file);
    for (int32_t piece = 0; piece <= meros_cut_count(prediction); piece++)
        fprintf(file, "%s%d-%d", piece ? ", " : "", meros_piece_start(prediction, piece) + 1,
                meros_piece_start(prediction, piece + 1));
    fprintf(file, "</p><svg role=\"img\" aria-label=\"Boundary probabilities\" viewBox=\"-26 -8 %d %d\">", WIDTH + 44,
            HEIGHT + AXIS + lanes * LANE + 8);
    draw_axes(file, length);
    draw_curve(file, "area", prediction->probability, length);
    if (bar_count) draw_curve(file, "average", prediction->template_average, length);
    for (int32_t c = 0; c < meros_cut_count(prediction); c++) {
        const meros_cut *cut = (const meros_cut *)prediction->cuts.data + c;
        fprintf(file, "<path class=\"cut\" d=\"M%.1f 0v%d\"><title>after %d, with chance %.2f</title></path>",
                across(cut->position, length), HEIGHT, cut->position, cut->chance);
    }
    for (int b = 0; b < bar_count; b++) {
        meros_database_about about;
        const char *template = meros_library_name(library, bars[b].use->template, &about, err);
        if (!template) return err->status;
        draw_bar(file, bars[b], meros_span_of(template));
    }
    fputs("</svg></section>\n", file);
    return MEROS_OK;
}
