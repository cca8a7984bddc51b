/* sniff.h: tells from its start what an input holds. */
#pragma once
#include "base/input.h"

typedef enum { CONTENT_PGN, CONTENT_CSV, CONTENT_EPD } Content;

/* Fails, saying what it seems to be, for what cannot hold games. Other text is taken for PGN, whose
 * reader passes over prose. */
MUST_CHECK Status sniff_content(Input *input, Content *content, Error *err);
