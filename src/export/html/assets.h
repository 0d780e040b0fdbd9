/* The contents of the files in page/, as NUL-terminated strings. */
#ifndef UCSPROF_EXPORT_HTML_ASSETS_H
#define UCSPROF_EXPORT_HTML_ASSETS_H

extern const char page_body[];
extern const char page_style[];
extern const char page_script[];

#endif
