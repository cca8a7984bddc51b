#include "engine/uci/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"
#include "chess/move_text.h"

void uci_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    flockfile(stdout);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
    funlockfile(stdout);
    va_end(arguments);
}

void uci_note(const char *format, ...) {
    char text[ERROR_MESSAGE_CAP];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ') *c = '?';
    uci_say("info string %s", text);
}

static void put_move(Buffer *text, UciStyle style, Move move) {
    char uci[MOVE_TEXT_SIZE];
    move_to_uci(move, style.chess960, uci);
    buffer_printf(text, " %s", uci);
}

static void put_score(Buffer *text, UciStyle style, const SearchLine *line) {
    if (style.lacks_value && !line->score.is_mate) return;
    buffer_printf(text, " score %s %d", line->score.is_mate ? "mate" : "cp", line->score.value);
    if (!style.show_wdl) return;
    const long wins = lroundf(1000 * line->wdl[0]);
    const long losses = MIN(lroundf(1000 * line->wdl[2]), 1000 - wins);
    buffer_printf(text, " wdl %ld %ld %ld", wins, 1000 - wins - losses, losses);
}

void uci_say_lines(UciStyle style, const SearchStats *stats, const SearchLine *lines, int count) {
    const uint64_t nps = stats->nodes * 1000 / (uint64_t)MAX(stats->time_ms, 1);
    Buffer text = {0};
    for (int i = 0; i < count; i++) {
        buffer_truncate(&text, 0);
        buffer_printf(&text, "info depth %d seldepth %d multipv %d", stats->depth,
                      stats->selective_depth, i + 1);
        put_score(&text, style, &lines[i]);
        buffer_printf(&text,
                      " nodes %" PRIu64 " nps %" PRIu64 " hashfull %d tbhits %" PRIu64
                      " time %" PRId64,
                      stats->nodes + stats->reused_nodes, nps, stats->hash_permille,
                      stats->tablebase_hits, stats->time_ms);
        if (lines[i].length > 0) buffer_puts(&text, " pv");
        for (int ply = 0; ply < lines[i].length; ply++) put_move(&text, style, lines[i].moves[ply]);
        uci_say("%s", buffer_text(&text));
    }
    buffer_free(&text);
}

void uci_say_best_move(UciStyle style, const SearchResult *result) {
    char best[MOVE_TEXT_SIZE], ponder[MOVE_TEXT_SIZE];
    move_to_uci(result->best, style.chess960, best);
    move_to_uci(result->ponder, style.chess960, ponder);
    if (result->ponder == MOVE_NONE)
        uci_say("bestmove %s", best);
    else
        uci_say("bestmove %s ponder %s", best, ponder);
}

bool uci_output_lost(void) { return ferror(stdout) != 0; }
