/* output.h: what the engine says to a GUI. Lines are whole and flushed, from any thread. */
#pragma once
#include "base/macros.h"
#include "search/report.h"

typedef struct {
    bool chess960, show_wdl;
    bool lacks_value; /* The net has no value head, so only a mate is a score. */
} UciStyle;

PRINTF_LIKE(1, 2) void uci_say(const char *format, ...);
/* An `info string`. Control characters are replaced, so that input cannot forge a line. */
PRINTF_LIKE(1, 2) void uci_note(const char *format, ...);
void uci_say_lines(UciStyle style, const SearchStats *stats, const SearchLine *lines, int count);
void uci_say_best_move(UciStyle style, const SearchResult *result);
/* Whether writing has failed, as it does once the GUI is gone. */
bool uci_output_lost(void);
