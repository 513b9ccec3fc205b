/* tests/io/test_table_forms.c - every kind of table as people save it gives the clean rows, or the line and the cause.
 */
#include "io/table.h"
#include "tests/io/made_files.h"

typedef struct {
    meros_table_kind kind;
    const char *text;
    const char *want; /* "key=value|" for each row that has a value; or "!" and a part of the message */
} example;

#define WIDE "\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t"
#define COMMENTS "# one\n# two\n# three\n# four\n# five\n# six\n"

static const char LABELS[] = "a=1.10.8.10|b=3.40|", CUTS[] = "a=1-50,51-99|b=-4-52A|", PAIRS[] = "a=b|c=d|";
static const char NAMES[] = "1=Alpha|1.10=\"Up\" and down, or not; so|";

static const example examples[] = {
    {MEROS_LABELS, "protein\tlength\tCATH code\na\t59\t1.10.8.10\nb\t80\t3.40\n", LABELS},
    {MEROS_LABELS, "class\tname\n1.10.8.10\ta\n3.40\tb\n", LABELS},
    {MEROS_LABELS, ",name,cath\n0,a,1.10.8.10\n1,b,3.40\n", LABELS},
    {MEROS_LABELS, "chain\tdomain\tcath\nx\ta\t1.10.8.10\nx\tb\t3.40\n", LABELS},
    {MEROS_LABELS, "name\tn" WIDE WIDE "cath\na\t1" WIDE WIDE "1.10.8.10\nb\t2" WIDE WIDE "3.40\n", LABELS},
    {MEROS_LABELS, COMMENTS COMMENTS COMMENTS COMMENTS "cath\tname\n1.10.8.10\ta\n3.40\tb\n", LABELS},
    {MEROS_LABELS, "a\t1.10.8.10\nname\tcath\nb\t3.40\nname\tcath\n", LABELS},
    {MEROS_LABELS, "Exported\t2024-01-05\n\nname\tcath\na\t1.10.8.10\nb\t3.40\n", LABELS},
    {MEROS_LABELS, "Each domain name with a CATH label\na\t1.10.8.10\nb\t3.40\n", LABELS},
    {MEROS_LABELS, "a\t1.10.8.10\nb 3.40\n", LABELS},
    {MEROS_LABELS, "name\t\tlabel\na\t\t\t1.10.8.10\nb\t3.40\n", LABELS},
    {MEROS_LABELS, "a\t1.10.8.10\tx\nb\t3.40\ty\nc\t\t0.95\n", LABELS},
    {MEROS_LABELS, "a\t1.10.8.10\n\xef\xbb\xbf\"b\"\xc2\xa0\n", "!line 2: '\"b\"' has a quote"},
    {MEROS_LABELS, "a\t1.10.8.10\xc2\xa0\n\xef\xbb\xbf\"b\"\t3.40\n", LABELS},
    {MEROS_LABELS, "a,1.10.8.10,\"see\nc,2.60\"\nb,3.40,\n", LABELS},
    {MEROS_LABELS, "a\t1.10.8.10\t\"\nb\t3.40\t\"\n", LABELS},
    {MEROS_LABELS, "a\t=\"1.10.8.10\"\nb\t'3.40\nc\t#N/A\n", LABELS},
    {MEROS_LABELS, "```\n| name | cath |\n| --- | :---: |\n| a | 1.10.8.10 |\n| b | 3.40 |\n```\n", LABELS},
    {MEROS_LABELS, "a 1.10,2.60\nb 3.40,1.20\n", "a=1.10,2.60|b=3.40,1.20|"},
    {MEROS_LABELS, "run 1,1.10\nsp|P1|x,3.40\n", "run 1=1.10|sp|P1|x=3.40|"},
    {MEROS_LABELS, "query\t1.10\n#1\t3.40\n# b\t2.60\n''=c\t1.20\n", "query=1.10|#1=3.40|'=c=1.20|"},
    {MEROS_LABELS, "# list\na 1 10 8 10 1 59\nb 3 40 50 300 1 80\n", "a=1.10.8.10|b=3.40.50.300|"},
    {MEROS_LABELS, "a\t3.4.21.4\nb\t1.14.13.1\nc\t3.4\n", "a=3.4.21.4|b=1.14.13.1|c=3.4|"},
    {MEROS_LABELS, "a 1 10 8 10 1 59\nb 3 40\n", "!line 2 does not hold a name and a label"},
    {MEROS_LABELS, "a\t1.10.8.10\nb\t3.4\n", "!line 2: '3.4' looks like a code whose last 0"},
    {MEROS_LABELS, "a;01.10.2008\n", "!line 1: '01.10.2008' looks like what a spreadsheet"},
    {MEROS_LABELS, "a;01. Okt\n", "!line 1: '01. Okt' looks like what a spreadsheet"},
    {MEROS_LABELS, "a;Mrz 40\n", "!line 1: 'Mrz 40' looks like what a spreadsheet"},
    {MEROS_LABELS, "a\tSep15\n", "a=Sep15|"},
    {MEROS_LABELS, "a,1/10/2008\n", "!line 1: '1/10/2008' looks like what a spreadsheet"},
    {MEROS_LABELS, "a\t03:40:50\n", "!line 1: '03:40:50' looks like what a spreadsheet"},
    {MEROS_LABELS, "a\t1.10\n1.00E+10\t3.40\n", "!line 2: '1.00E+10' looks like what a spreadsheet"},
    {MEROS_LABELS, "a\t1.10\n2-Sep\t3.40\n", "!line 2: '2-Sep' looks like what a spreadsheet"},
    {MEROS_LABELS, "a\t1.10\n#NAME?\t3.40\n", "!line 2: '#NAME?' looks like what a spreadsheet"},
    {MEROS_LABELS, "1e10\t1.10\nsep-1\t3.40\n2-Sep.pdb\t2.60\n", "1e10=1.10|sep-1=3.40|2-Sep=2.60|"},
    {MEROS_LABELS, "a,1.10,\"x\ny\"\nmod\xe8le,3.40\n", "!line 3: 'mod...' is not plain UTF-8"},
    {MEROS_LABELS, "\"a\nb\",1.10\n", "!line 1: 'a...' holds a tab, a line break"},
    {MEROS_LABELS, "a\t1.10\n\x1b[31mb\t1.20\n", "!escape codes on line 2"},
    {MEROS_LABELS, "a\t1.10\na\t1.20\n", "!lines 1 and 2 give 'a' different values"},
    {MEROS_LABELS, "a\t1.10\n\t1.20\n", "!line 2 does not hold a name and a label"},
    {MEROS_LABELS, "a\nb\n", "!no line holds a name and a label"},
    {MEROS_LABELS, "", "!no line holds a name and a label"},
    {MEROS_LABELS, "PK\3\4", "!a spreadsheet's workbook"},

    {MEROS_CHOPPINGS, "chopping,name\n1-50,51-99,a\n-4-52A,b\n", CUTS},
    {MEROS_CHOPPINGS, "name,chopping,true\na,\"1-50,51-99\",1-99\nb,-4-52A,60-70\n", CUTS},
    {MEROS_CHOPPINGS, "a,1-50,51-99,hand-made\nb,-4-52A,2024-01-05\n", CUTS},
    {MEROS_CHOPPINGS, "a;1-50,51-99\nb;'-4-52A\nc;NA\n", CUTS},
    {MEROS_CHOPPINGS, "a\t1-50,51-99\nb\t\t-4-52A\n", CUTS},
    {MEROS_CHOPPINGS, "a 1-50,51-99\nb\t-4-52A\n", CUTS},
    {MEROS_CHOPPINGS, "a;99;99;0;2;1.0;0.1;1-50,51-99\nb;57;57;0;1;1.0;0.1;-4-52A\n", CUTS},
    {MEROS_CHOPPINGS, "name\tlength\tboundaries\tpieces\na\t99\t50\t1-50,51-99\nb\t57\t\t-4-52A\n", CUTS},
    {MEROS_CHOPPINGS, "a 1 - 50, 51-99 note\n", "a=1 - 50, 51-99|"},
    {MEROS_CHOPPINGS, "a,1-50,51-9O9\n", "!line 1: '1-50,51-9O9' is not a chopping"},
    {MEROS_CHOPPINGS, "a\t1-5\nb\t1-9,\n", "!line 2: '1-9,' is not a chopping"},
    {MEROS_CHOPPINGS, "a\t1..9\n", "!line 1: '1..9' is not a chopping"},
    {MEROS_CHOPPINGS, "a\t29221\n", "!line 1: '29221' is not a chopping"},
    {MEROS_CHOPPINGS, "a\tJan-80\n", "!line 1: 'Jan-80' looks like what a spreadsheet"},
    {MEROS_CHOPPINGS, "a\t#NAME?\nb\t1-50\n", "!line 1: '#NAME?' looks like what a spreadsheet"},

    {MEROS_PAIRS, "a\tb\nquery\ttarget\nc\td\n", PAIRS},
    {MEROS_PAIRS, "Pairs\n\nHit,Query\nb,a.pdb\nd.cif.gz,c\n", PAIRS},
    {MEROS_PAIRS, "a b\nc\td\n", PAIRS},
    {MEROS_PAIRS, "a\tb\n#x\ty\nc\td\n", PAIRS},
    {MEROS_PAIRS, "a\tb\nc\n", "!line 2 does not hold two names"},

    {MEROS_NAMES, "a\ntarget\nb\n", "a=|target=|b=|"},
    {MEROS_NAMES, "a\nb,c\nd\n", "a=|b,c=|d=|"},
    {MEROS_NAMES, "a;\nb;\n", "a=|b=|"},
    {MEROS_NAMES, "query,target\nq,a\nq,'=b\n", "a=|=b=|"},
    {MEROS_NAMES, "a,b,c\n", "!line 1: put each name on a line of its own"},

    {MEROS_PATHS, "a.pdb\ninput\nb,c.pdb\n#1.pdb\n#2.pdb\n", "a.pdb=|input=|b,c.pdb=|#1.pdb=|"},
    {MEROS_PATHS, "My files\nid,File path\n1,a.pdb\n2,\"b,c.pdb\"\n", "a.pdb=|b,c.pdb=|"},
    {MEROS_PATHS, "input\na.pdb\n", "!line 1: 'input' may be a heading or a path"},

    {MEROS_CATH_NAMES, "1  1oaiA00  :Alpha\n1.10  1oaiA00  :\"Up\" and down, or not; so\n1.20  1mz9A00  :\n", NAMES},
    {MEROS_CATH_NAMES, "1  1oaiA00  :Alpha\n\"1.10  1oaiA00  :\"\"Up\"\" and down, or not; so\"\n", NAMES},
    {MEROS_CATH_NAMES, "1\t1oaiA00\t:Alpha\n1.10\t1oaiA00\t:\"Up\" and down, or not; so\n", NAMES},
    {MEROS_CATH_NAMES, "A title\nName\tCode\nAlpha\t1\n\"Up\" and down, or not; so\t1.10\n", NAMES},
    {MEROS_CATH_NAMES, "# CATH_ID\tDOMAINS\tNAME\n1\t7\tAlpha\n1.10\t5\t'\"Up\" and down, or not; so\n", NAMES},
    {MEROS_CATH_NAMES, "1,Alpha,seen\n1.10,\"\"\"Up\"\" and\ndown, or not; so\",seen\n", NAMES},
    {MEROS_CATH_NAMES, "Node,What\n1,Alpha\n1.10,\"Up\" and down, or not; so\n", NAMES},
    {MEROS_CATH_NAMES, "1.1\tBundle\n1.10.8\tHelicase\n", "!line 1: '1.1' looks like a code whose last 0"},
    {MEROS_CATH_NAMES, "01.10.2008;Helicase\n", "!line 1: '01.10.2008' looks like what a spreadsheet"},
    {MEROS_CATH_NAMES, "1\tAlpha\nBundle\t1.10\n", "!line 2: 'Bundle' is not a code"},
    {MEROS_CATH_NAMES, "1\tR\xf6ssmann\n", "!line 1: 'R...' is not plain UTF-8"},
};

static const char *put(const char *path, const void *bytes, size_t size)
{
    remove(path);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) exit(1);
    return path;
}

static void check_bytes(example e, const char *bytes, size_t size)
{
    meros_table table;
    meros_error err;
    meros_buffer got = {0};
    meros_buffer_print(&got, "%s", "");
    const bool failed = meros_table_read(&table, put("t", bytes, size), e.kind, &err);
    if (failed) meros_buffer_print(&got, "%s", err.message);
    for (int64_t r = 0; !failed && r < table.count; r++)
        if (*table.rows[r].value || e.kind == MEROS_PATHS || e.kind == MEROS_NAMES)
            meros_buffer_print(&got, "%s=%s|", table.rows[r].key, table.rows[r].value);
    CHECK(*e.want == '!' ? failed && strstr(got.data, e.want + 1) && strncmp(got.data, "t: ", 3) == 0
                         : strcmp(got.data, e.want) == 0,
          "this table gives %s, not %s\n%s", (char *)got.data, e.want, e.text);
    meros_table_free(&table);
    free(got.data);
}

/* As it is; and if it is ASCII, with the line ends of Windows and the old Mac, and in both orders of UTF-16. */
static void check(example e)
{
    check_bytes(e, e.text, strlen(e.text));
    for (const char *c = e.text; *c; c++)
        if (*c & 0x80 || *c == '\3') return;
    meros_buffer saved[4] = {0};
    const char *const marks[] = {"\xef\xbb\xbf", "", "\xff\xfe", "\xfe\xff"};
    for (int form = 0; form < 4; form++) {
        meros_buffer_print(&saved[form], "%s", marks[form]);
        for (const char *c = e.text; *c; c++)
            for (const char *part = *c != '\n' ? (char[]){*c, 0} : form == 1 ? "\r" : "\r\n"; *part; part++)
                meros_buffer_append(&saved[form], (char[]){form == 3 ? 0 : *part, form == 3 ? *part : 0}, 1 + form / 2);
        check_bytes(e, saved[form].data, saved[form].size);
        free(saved[form].data);
    }
}

/* The same two rows under each separator, with each kind of quoting, header and surroundings. */
static void check_all_layouts(meros_table_kind kind, const char *const cells[3][2], const char *want)
{
    static const char *const separators[] = {"\t", ",", ";", "|", " ", ", ", "   ", " \t "};
    enum { QUOTED = 1, HEADED = 2, SWAPPED = 4, NOTED = 8, TITLED = 16, SPACED = 32, ALL = 64 };
    for (size_t s = 0; s < sizeof separators / sizeof *separators; s++)
        for (int how = 0; how < ALL; how++) {
            if (how & (SWAPPED | TITLED) && !(how & HEADED)) continue;
            if (how & NOTED && !(how & HEADED) && kind == MEROS_CATH_NAMES &&
                !separators[s][strspn(separators[s], " ")])
                continue; /* the note is then a word of the name */
            const char *between = separators[s], *quote = how & QUOTED ? "\"" : "";
            meros_buffer text = {0};
            if (how & TITLED) meros_buffer_print(&text, "Results\n\n");
            for (int row = !(how & HEADED); row < 3; row++)
                meros_buffer_print(&text, "%s%s%s%s%s%s%s%s%s\n%s", quote, cells[row][(how & SWAPPED) != 0], quote,
                                   between, quote, cells[row][!(how & SWAPPED)], quote, how & NOTED ? between : "",
                                   how & NOTED ? "note" : "", how & SPACED ? " \n" : "");
            check_bytes((example){kind, text.data, want}, text.data, text.size);
            free(text.data);
        }
}

/* What we write as a name finds its row again. */
static void check_names_come_back(void)
{
    static const char *const names[] = {"=a", "'=a", "'b", " -c", "d ", "\"e", "f\"g", "#h", "i.pdb", "j, k; l", "é"};
    enum { COUNT = sizeof names / sizeof *names };
    FILE *file = fopen("written", "wb");
    for (int n = 0; n < COUNT; n++) {
        meros_write_cell(file, names[n]);
        fprintf(file, "\t1-%d\n", n + 10);
    }
    fclose(file);
    meros_table table;
    meros_error err;
    require(meros_table_read(&table, "written", MEROS_CHOPPINGS, &err), &err);
    for (int n = 0; n < COUNT; n++) CHECK(meros_table_find(&table, names[n]) == n, "%s is lost", names[n]);
    meros_table_free(&table);
}

int main(void)
{
    enter_scratch();
    const char *const files[] = {"a.pdb", "b,c.pdb", "#1.pdb", "input"};
    for (int f = 0; f < 4; f++) put(files[f], "", 0);
    for (size_t e = 0; e < sizeof examples / sizeof *examples; e++) check(examples[e]);
    check_bytes((example){MEROS_NAMES, "UTF-16", "é\xf0\x9f\xa7\xac=|"}, "\xff\xfe\xe9\0\x3e\xd8\xec\xdd", 8);
    check_bytes((example){MEROS_NAMES, "UTF-16", "!cut short"}, "\xff\xfe\xe9\0\x3e", 5);
    check_all_layouts(MEROS_LABELS, (const char *const[][2]){{"Name", "CATH"}, {"a", "1.10.8.10"}, {"b", "3.40"}},
                      LABELS);
    check_all_layouts(MEROS_CHOPPINGS,
                      (const char *const[][2]){{"chain", "chopping"}, {"a", "1-50,51-99"}, {"b", "-4-52A"}}, CUTS);
    check_all_layouts(MEROS_PAIRS, (const char *const[][2]){{"query", "target"}, {"a", "b"}, {"c", "d"}}, PAIRS);
    check_all_layouts(MEROS_CATH_NAMES,
                      (const char *const[][2]){{"code", "name"}, {"1", "Alpha"}, {"1.10", "Up and down"}},
                      "1=Alpha|1.10=Up and down|");
    check_names_come_back();
    return check_failures != 0;
}
