/* pgn_tags.h: reads one tag. Private to pgn_scan.c. */
#pragma once
#include "chess/pgn_fields.h"

/* Reads the tag at `at`, which points at '[', and returns where it ends: never past its line.
 * *name is TAG_COUNT for a tag that means nothing to us. */
const char *pgn_read_tag(const char *at, const char *end, PgnTagName *name, TextSpan *value);
