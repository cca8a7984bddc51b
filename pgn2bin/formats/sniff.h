/* sniff.h: tells from its start what a text holds. */
#pragma once
#include "chess/span.h"

enum { SNIFF_TITLE_LINES = 50 };

typedef enum { CONTENT_PGN, CONTENT_CSV, CONTENT_EPD } Content;

/* For the three formats that have no mark of their own. The text is padded as for PGN. */
Content sniff_content(TextSpan text);
/* What it seems to be if it cannot hold games, or else NULL. */
const char *sniff_foreign(TextSpan text);
/* The first line that is neither empty nor a # comment. */
TextSpan sniff_first_line(TextSpan text);
