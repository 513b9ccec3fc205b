/* web/bundled.h - the page's files, linked into the program. Each text is UTF-8, and ends with a NUL. */
#ifndef MEROS_WEB_BUNDLED_H
#define MEROS_WEB_BUNDLED_H

/* The view, for any page: the script defines showReport, of main.js. */
extern const char meros_web_script[], meros_web_style[];
/* What comes before them in PREFIX.html, and what comes between them and the data. */
extern const char meros_web_head[], meros_web_body[];
/* The server's own page, which follows the view. */
extern const char meros_web_serve_page[], meros_web_serve_script[], meros_web_serve_style[];

#endif
