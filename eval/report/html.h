/* html.h: text on its way into a page. */
#pragma once
#include "base/buffer.h"

/* Any bytes, as text that is safe in an element and in a quoted attribute. NULL is empty. */
void html_text(Buffer *page, const char *text);
/* <tag>text</tag> */
void html_element(Buffer *page, const char *tag, const char *text);
/* A cell with a number, or a dash for NAN. The error may be NAN. */
void html_number_cell(Buffer *page, double value, double error, int decimals);
/* Opens a table and writes its headings, which end with NULL, leaving their row open for more. */
void html_table_start(Buffer *page, const char *const *headings);
void html_table_end(Buffer *page);
