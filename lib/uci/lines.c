#include "uci/lines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/ascii.h"
#include "chess/fen.h"
#include "chess/move_text.h"

enum { MAX_SCORE = 1000000, MAX_DEPTH = 10000 };

static void write_move(Buffer *out, Move move, bool chess960) {
    char word[1 + MOVE_TEXT_SIZE] = " ";
    buffer_append(out, word, 1 + move_to_uci(move, chess960, word + 1));
}

static void write_position(Buffer *out, const UciPosition *position) {
    char fen[FEN_SIZE];
    (position->chess960 ? fen_write_shredder : fen_write)(position->start, fen);
    if (strcmp(fen, FEN_START) == 0)
        buffer_puts(out, "position startpos");
    else
        buffer_printf(out, "position fen %s", fen);
    if (position->move_count > 0) buffer_puts(out, " moves");
    for (size_t i = 0; i < position->move_count; i++)
        write_move(out, position->moves[i], position->chess960);
}

static void write_limit(Buffer *out, const char *name, int64_t value) {
    if (value <= 0) return;
    /* By hand: after a search has emptied the caches, printf's long path is slow. */
    char text[24], *start = text + sizeof text;
    for (; value > 0; value /= 10) *--start = (char)('0' + value % 10);
    buffer_puts(out, name);
    buffer_append(out, start, (size_t)(text + sizeof text - start));
}

void uci_write_search(Buffer *out, const UciPosition *position, const UciLimits *limits) {
    write_position(out, position);
    buffer_puts(out, "\ngo");
    write_limit(out, " nodes ", limits->nodes);
    write_limit(out, " depth ", limits->depth);
    write_limit(out, " movetime ", limits->movetime_ms);
    if (limits->has_clock) {
        /* Some engines take a time of zero for no limit. */
        write_limit(out, " wtime ", limits->time_ms[WHITE] > 0 ? limits->time_ms[WHITE] : 1);
        write_limit(out, " btime ", limits->time_ms[BLACK] > 0 ? limits->time_ms[BLACK] : 1);
        write_limit(out, " winc ", limits->increment_ms[WHITE]);
        write_limit(out, " binc ", limits->increment_ms[BLACK]);
        write_limit(out, " movestogo ", limits->moves_to_go);
    }
    if (limits->only_move != MOVE_NONE) {
        buffer_puts(out, " searchmoves");
        write_move(out, limits->only_move, position->chess960);
    }
    buffer_puts(out, "\n");
}

static const char *skip_word(const char *text) {
    while (*text && !is_blank(*text)) text++;
    return skip_blanks(text);
}

const char *uci_after_word(const char *line, const char *word) {
    for (line = skip_blanks(line); *word; line++, word++)
        if (*line != *word) return NULL;
    return *line == '\0' || is_blank(*line) ? skip_blanks(line) : NULL;
}

/* Reads "WORD number" at `text`, holding the number within +-limit. */
static bool number_after(const char *text, const char *word, int64_t limit, int64_t *value) {
    const char *digits = uci_after_word(text, word);
    if (!digits) return false;
    char *end;
    const int64_t number = strtoll(digits, &end, 10);
    if (end == digits) return false;
    *value = number > limit ? limit : number < -limit ? -limit : number;
    return true;
}

const char *uci_error_text(const char *line) {
    const char *info = uci_after_word(line, "info");
    const char *text = info ? uci_after_word(info, "string") : skip_blanks(line);
    if (!text || strncasecmp(text, "error", 5) != 0) return NULL;
    return text[5] == ':' || is_blank(text[5]) ? text : NULL;
}

bool uci_is_main_line(const char *text) {
    const char *score = strstr(text, "score"), *rank = strstr(text, "multipv"),
               *remark = strstr(text, "string");
    if (!score || (remark && remark < score)) return false;
    return !rank || uci_after_word(skip_word(rank), "1") || uci_after_word(skip_word(rank), "0");
}

/* Other words may follow a line of one move. */
static bool is_move(const char *text) {
    return text[0] >= 'a' && text[0] <= 'h' && text[1] >= '1' && text[1] <= '8';
}

static void read_move(const char *text, char move[UCI_MOVE_SIZE]) {
    size_t length = 0;
    for (; text[length] && !is_blank(text[length]) && length + 1 < UCI_MOVE_SIZE; length++)
        move[length] = text[length] > ' ' && text[length] <= '~' ? text[length] : '?';
    move[length] = '\0';
}

void uci_read_info(const char *text, UciReply *reply) {
    int64_t n;
    for (; *text && !uci_after_word(text, "string"); text = skip_word(text)) {
        const char *line = uci_after_word(text, "pv");
        if (line && is_move(skip_word(line))) read_move(skip_word(line), reply->expected);
        if (line && reply->has_score) break;
        if (number_after(text, "depth", MAX_DEPTH, &n)) reply->depth = (int)n;
        if (number_after(text, "nodes", INT64_MAX, &n)) reply->nodes = n;
        const bool is_mate = number_after(text, "mate", MAX_SCORE, &n);
        if (is_mate || number_after(text, "cp", MAX_SCORE, &n)) {
            reply->has_score = true;
            reply->is_mate = is_mate;
            reply->score = (int)n;
        }
    }
}

void uci_read_bestmove(const char *text, UciReply *reply) { read_move(text, reply->move); }

bool uci_read_option(const char *text, UciOption *option) {
    const char *name = uci_after_word(text, "name"), *type = NULL;
    if (!name) return false;
    const char *end = skip_word(name);
    while (*end && !(type = uci_after_word(end, "type"))) end = skip_word(end);
    if (!type) return false;
    while (is_blank(end[-1])) end--;

    *option = (UciOption){.min = -INT64_MAX, .max = INT64_MAX};
    snprintf(option->name, sizeof option->name, "%.*s", (int)(end - name), name);
    if (uci_after_word(type, "check")) option->type = UCI_OPTION_CHECK;
    if (uci_after_word(type, "spin")) option->type = UCI_OPTION_SPIN;
    for (; *type; type = skip_word(type)) {
        number_after(type, "min", INT64_MAX, &option->min);
        number_after(type, "max", INT64_MAX, &option->max);
    }
    return true;
}
