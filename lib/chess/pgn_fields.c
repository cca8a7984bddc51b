#include "chess/pgn_fields.h"

#include <stdio.h>
#include <string.h>

#include "base/ascii.h"
#include "base/macros.h"
#include "chess/fen.h"
#include "chess/time_control.h"

enum { MAX_ELO = 9999 };

static bool take_group_mark(TextSpan *span) {
    static const char *const marks[] = {",", ".", "'", " ", "\xa0", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const size_t size = strlen(marks[i]);
        if (span->length < size || memcmp(span->text, marks[i], size) != 0) continue;
        *span = (TextSpan){span->text + size, span->length - size};
        return true;
    }
    return false;
}

uint16_t pgn_parse_elo(TextSpan text) {
    text = span_trim(text);
    long elo = span_take_number(&text);
    /* No rating is below 10, so "1,901" and "1.901" can only be grouped thousands. */
    if (elo > 0 && elo < 10 && text.length >= 4 && take_group_mark(&text)) {
        const size_t before = text.length;
        elo = elo * 1000 + span_take_number(&text);
        if (before - text.length != 3) return ELO_UNKNOWN;
    }
    if (span_take_any(&text, ".,")) elo += span_take_fraction(&text) >= 500;
    return text.length == 0 && elo > 0 && elo <= MAX_ELO ? (uint16_t)elo : ELO_UNKNOWN;
}

static uint32_t make_date(long year, long month, long day) {
    if (year < 1000 || year > 9999) return 0;
    if (month < 1 || month > 12) month = day = 0;
    return (uint32_t)(year * 10000 + month * 100 + (day >= 1 && day <= 31 ? day : 0));
}

uint32_t pgn_parse_date(TextSpan text) {
    long part[3];
    text = span_trim(text);
    for (int i = 0; i < 3; i++) {
        part[i] = span_take_number(&text);
        while (span_take(&text, '?')) continue;
        span_take_any(&text, ".-/");
    }
    if (part[0] > 9999) return make_date(part[0] / 10000, part[0] / 100 % 100, part[0] % 100);
    if (part[0] > 31) return make_date(part[0], part[1], part[2]);
    if (part[0] > 12 || part[0] == part[1]) return make_date(part[2], part[1], part[0]);
    return part[1] > 12 ? make_date(part[2], part[0], part[1]) : make_date(part[2], 0, 0);
}

Outcome pgn_parse_outcome(TextSpan text) {
    static const struct {
        const char *text;
        Outcome outcome;
    } forms[] = {
        {"1-0", OUTCOME_WHITE_WINS},
        {"0-1", OUTCOME_BLACK_WINS},
        {"1/2-1/2", OUTCOME_DRAW},
        {"1/2", OUTCOME_DRAW},
        {"½-½", OUTCOME_DRAW},
        {"\xbd-\xbd", OUTCOME_DRAW},
        {"1–0", OUTCOME_WHITE_WINS},
        {"0–1", OUTCOME_BLACK_WINS},
        {"½–½", OUTCOME_DRAW},
        {"1/2–1/2", OUTCOME_DRAW},
        {"0.5-0.5", OUTCOME_DRAW},
        {"draw", OUTCOME_DRAW},
        {"white", OUTCOME_WHITE_WINS},
        {"black", OUTCOME_BLACK_WINS},
        /* With the dash of Windows-1252. */
        {"1\2260", OUTCOME_WHITE_WINS},
        {"0\2261", OUTCOME_BLACK_WINS},
        {"\275\226\275", OUTCOME_DRAW},
        {"1/2\2261/2", OUTCOME_DRAW},
    };
    text = span_trim(text);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (span_is(text, forms[i].text)) return forms[i].outcome;
    return OUTCOME_UNKNOWN;
}

bool pgn_is_no_outcome(TextSpan text) {
    text = span_trim(text);
    return text.length == 0 || (text.length == 1 && strchr("*?-", text.text[0])) ||
           span_is(text, "0-0");
}

void eval_to_text(WhiteEval eval, char text[EVAL_TEXT_SIZE]) {
    if (eval == EVAL_NONE)
        text[0] = '\0';
    else if (!eval_is_mate(eval))
        snprintf(text, EVAL_TEXT_SIZE, "%d", eval);
    else
        snprintf(text, EVAL_TEXT_SIZE, "#%s%d", eval < 0 ? "-" : "", eval_mate_moves(eval));
}

uint16_t pgn_parse_clock(TextSpan text, int *parts) {
    long seconds = 0;
    int count = 0;
    for (; count < 3 && (count == 0 || span_take(&text, ':')); count++) {
        text = span_trim(text); /* A line may be wrapped after a colon. */
        const long part = span_take_number(&text);
        if (part < 0) break;
        seconds = seconds * 60 + part;
    }
    if (parts) *parts = count;
    if (span_take(&text, '.')) span_take_fraction(&text);
    const bool is_whole = count > 0 && text.length == 0 && text.text[-1] != ':';
    return is_whole ? (uint16_t)MIN(seconds, CLOCK_UNKNOWN - 1) : CLOCK_UNKNOWN;
}

static int date_precision(uint32_t date) {
    return (date > 0) + (date % 10000 > 0) + (date % 100 > 0);
}

static bool is_bot(TextSpan title, TextSpan type) {
    return span_is(title, "bot") || span_is(type, "program") || span_is(type, "yes") ||
           span_is(type, "computer");
}

TextSpan pgn_lichess_id(TextSpan address) {
    static const char host[] = "lichess.org/";
    enum { HOST = sizeof host - 1, ID = 8, PLAYER_KEY = 4 };
    if (address.length < HOST + ID) return (TextSpan){0};
    const char *usual = address.text + strlen("https://");
    const char *found =
        memcmp(usual, host, HOST) == 0 ? usual : memmem(address.text, address.length, host, HOST);
    if (!found) return (TextSpan){0};
    const char *id = found + HOST, *at = id, *end = address.text + address.length;
    while (at < end && ((int)is_letter(*at) | (int)is_digit(*at))) at++;
    const TextSpan rest = {at, (size_t)(end - at)};
    const bool is_game =
        (at - id == ID || at - id == ID + PLAYER_KEY) &&
        (at == end || *at != '/' || span_contains(rest, "/white") || span_contains(rest, "/black"));
    return (TextSpan){id, is_game ? ID : 0};
}

void pgn_game_id(const PgnTags *tags, GameId *id) {
    const TextSpan url = span_trim(tags->value[TAG_URL]);
    TextSpan text = span_trim(tags->value[TAG_GAME_ID]);
    if (text.length == 0) text = pgn_lichess_id(url);
    if (text.length == 0) text = pgn_lichess_id(tags->value[TAG_SITE]);
    const char *slash =
        text.length == 0 && url.length > 0 ? memrchr(url.text, '/', url.length) : NULL;
    if (slash) text = (TextSpan){slash + 1, url.length - (size_t)(slash + 1 - url.text)};
    text = span_trim(text);
    char plain[4 * GAME_ID_SIZE];
    size_t size = 0;
    for (size_t i = 0; i < text.length && size < sizeof plain; i++) {
        i += text.text[i] == '\\' && i + 1 < text.length && strchr("\\\"", text.text[i + 1]);
        plain[size++] = text.text[i];
    }
    game_id_set(id, plain, span_is(text, "?") ? 0 : size);
}

GameInfo pgn_basic_info(const PgnTags *tags) {
    GameInfo info = game_info_unknown();
    info.outcome = pgn_parse_outcome(tags->value[TAG_RESULT]);
    info.elo[WHITE] = pgn_parse_elo(tags->value[TAG_WHITE_ELO]);
    info.elo[BLACK] = pgn_parse_elo(tags->value[TAG_BLACK_ELO]);
    info.date = pgn_parse_date(tags->value[TAG_DATE]);
    if (date_precision(info.date) < 3) {
        const uint32_t utc = pgn_parse_date(tags->value[TAG_UTC_DATE]);
        if (date_precision(utc) > date_precision(info.date)) info.date = utc;
    }
    time_control_parse(tags->value[TAG_TIME_CONTROL], 1, &info);
    if (info.speed == SPEED_UNKNOWN) info.speed = speed_of_event(tags->value[TAG_EVENT]);
    return info;
}

void pgn_add_players(const PgnTags *tags, GameInfo *info) {
    for (Color color = WHITE; color <= BLACK; color++) {
        const TextSpan name = tags->value[TAG_WHITE + color];
        info->players[color] = player_hash(name.text, name.length);
        info->is_bot[color] =
            is_bot(tags->value[TAG_WHITE_TITLE + color], tags->value[TAG_WHITE_TYPE + color]);
    }
    info->is_excerpt = span_contains(tags->value[TAG_RECORD], "excerpt");
}

GameInfo pgn_game_info(const PgnTags *tags) {
    GameInfo info = pgn_basic_info(tags);
    pgn_add_players(tags, &info);
    return info;
}

Variant pgn_parse_variant(TextSpan text) {
    static const char *const standard[] = {"standard", "from position", "fromposition", "chess",
                                           "normal",   "classical",     "odds chess"};
    static const char *const chess960[] = {"chess960", "chess 960",      "fischerandom",
                                           "frc",      "fischerrandom",  "960",
                                           "dfrc",     "fischer random", "freestyle"};
    text = span_trim(text);
    if (text.length == 0 || span_is(text, "?")) return VARIANT_UNSTATED;
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (span_is(text, standard[i])) return VARIANT_STANDARD;
    for (size_t i = 0; i < COUNT_OF(chess960); i++)
        if (span_is(text, chess960[i])) return VARIANT_CHESS960;
    return VARIANT_OTHER;
}

static bool names_rook_files(TextSpan fen) {
    int field = 0;
    for (size_t i = 1; i < fen.length && field <= 2; i++) {
        const char c = (char)(fen.text[i] | 0x20);
        field += c != ' ' && fen.text[i - 1] == ' ';
        if (field == 2 && c >= 'a' && c <= 'h') return true;
    }
    return false;
}

static void drop_chess960_rights(Board *board) {
    board->castling &= (BB_FILE_A | BB_FILE_H);
    for (Color color = WHITE; color <= BLACK; color++)
        if (board_king(board, color) != square_relative(color, SQ_E1))
            board->castling &= ~bb_back_rank(color);
}

Status pgn_parse_start(TextSpan fen, Variant variant, Board *board, bool *chess960, Error *err) {
    fen = span_trim(fen);
    TRY(fen_parse_span(fen.text, fen.length, board, NULL, err));
    *chess960 = variant == VARIANT_CHESS960;
    if (*chess960 || !board_needs_chess960(board)) return OK;
    const bool all_at_home = board_occupied(board) == UINT64_C(0xffff00000000ffff);
    *chess960 = variant == VARIANT_UNSTATED && (all_at_home || names_rook_files(fen));
    if (!*chess960) drop_chess960_rights(board);
    return OK;
}
