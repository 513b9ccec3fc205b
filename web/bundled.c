/* web/bundled.c - has the assembler join the page's files. The build defines MEROS_WEB_DIR. */
#include "web/bundled.h"

#define PART(file) ".incbin \"" MEROS_WEB_DIR "/" file "\"\n"
#define BUNDLE(name, parts)                                                                                            \
    __asm__(".pushsection .rodata\n"                                                                                   \
            ".global meros_web_" name "\n"                                                                             \
            "meros_web_" name ":\n" parts ".byte 0\n"                                                                  \
            ".popsection\n")

BUNDLE("head", PART("head.html"));
BUNDLE("body", PART("body.html"));
BUNDLE("style", PART("view.css"));
BUNDLE("serve_page", PART("serve/page.html"));
BUNDLE("serve_style", PART("serve/serve.css"));
BUNDLE("serve_script", PART("serve/serve.js"));
/* clang-format off */
BUNDLE("script",
       PART("dom.js") PART("vectors.js") PART("packed.js") PART("lines.js") PART("labels.js")
       PART("proteins.js") PART("table.js") PART("bars.js") PART("fold.js") PART("cartoon.js")
       PART("raster.js") PART("viewer.js") PART("alignment.js") PART("matches.js") PART("chain.js")
       PART("overview.js") PART("main.js"));
/* clang-format on */
