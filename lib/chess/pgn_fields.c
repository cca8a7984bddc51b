#include "chess/pgn_fields.h"

#include <stdio.h>
#include <string.h>

#include "base/ascii.h"
#include "base/macros.h"
#include "chess/fen.h"

enum { MAX_ELO = 9999, MAX_NUMBER = 100000000 };

TextSpan span_of(const char *text) { return (TextSpan){text, strlen(text)}; }

TextSpan span_trim(TextSpan span) {
    while (span.length > 0 && (unsigned char)span.text[span.length - 1] <= ' ') span.length--;
    for (; span.length > 0 && (unsigned char)span.text[0] <= ' '; span.length--) span.text++;
    return span;
}

static char lower_case(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c; }

bool span_is(TextSpan span, const char *lower) {
    for (size_t i = 0; i < span.length; i++)
        if (!lower[i] || lower_case(span.text[i]) != lower[i]) return false;
    return !lower[span.length];
}

bool span_contains(TextSpan span, const char *lower) {
    const size_t length = strlen(lower);
    for (size_t i = 0; i + length <= span.length; i++)
        if (span_is((TextSpan){span.text + i, length}, lower)) return true;
    return false;
}

static bool take(TextSpan *span, char c) {
    if (span->length == 0 || span->text[0] != c) return false;
    span->text++;
    span->length--;
    return true;
}

static bool starts_with_digit(TextSpan span) {
    return span.length > 0 && span.text[0] >= '0' && span.text[0] <= '9';
}

/* -1 if there is no digit. Stops growing at MAX_NUMBER. */
static long take_number(TextSpan *span) {
    if (!starts_with_digit(*span)) return -1;
    long value = 0;
    for (; starts_with_digit(*span); span->text++, span->length--)
        value = value < MAX_NUMBER ? value * 10 + (span->text[0] - '0') : value;
    return value;
}

/* Takes the digits after a decimal point, as thousandths. */
static long take_fraction(TextSpan *span) {
    long value = 0;
    for (long place = 100; starts_with_digit(*span); span->text++, span->length--, place /= 10)
        value += place * (span->text[0] - '0');
    return value;
}

static bool take_any(TextSpan *span, const char *choices) {
    for (; *choices; choices++)
        if (take(span, *choices)) return true;
    return false;
}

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
    long elo = take_number(&text);
    /* No rating is below 10, so "1,901" and "1.901" can only be grouped thousands. */
    if (elo > 0 && elo < 10 && text.length >= 4 && take_group_mark(&text)) {
        const size_t before = text.length;
        elo = elo * 1000 + take_number(&text);
        if (before - text.length != 3) return ELO_UNKNOWN;
    }
    if (take_any(&text, ".,")) elo += take_fraction(&text) >= 500;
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
        part[i] = take_number(&text);
        while (take(&text, '?')) continue;
        take_any(&text, ".-/");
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
        {"1-0", OUTCOME_WHITE_WINS},   {"0-1", OUTCOME_BLACK_WINS},   {"1/2-1/2", OUTCOME_DRAW},
        {"1/2", OUTCOME_DRAW},         {"½-½", OUTCOME_DRAW},         {"\xbd-\xbd", OUTCOME_DRAW},
        {"1–0", OUTCOME_WHITE_WINS},   {"0–1", OUTCOME_BLACK_WINS},   {"½–½", OUTCOME_DRAW},
        {"1/2–1/2", OUTCOME_DRAW},     {"0.5-0.5", OUTCOME_DRAW},     {"draw", OUTCOME_DRAW},
        {"white", OUTCOME_WHITE_WINS}, {"black", OUTCOME_BLACK_WINS},
    };
    text = span_trim(text);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (span_is(text, forms[i].text)) return forms[i].outcome;
    return OUTCOME_UNKNOWN;
}

WhiteEval pgn_parse_eval(TextSpan text, int unit_cp, Color side) {
    text = span_trim(text);
    const bool is_mate = take(&text, '#'), is_negative = take(&text, '-');
    const bool is_signed = is_negative || take(&text, '+');
    const long whole = take_number(&text);
    const long thousandths = take(&text, '.') ? take_fraction(&text) : 0;
    if (whole < 0 || (text.length > 0 && text.text[0] != ',')) return EVAL_NONE;
    if (is_mate && whole == 0 && !is_signed) return eval_from_mate(color_other(side), 0);
    if (is_mate) return eval_from_mate(is_negative ? BLACK : WHITE, (unsigned long)whole);
    const long cp = whole * unit_cp + (thousandths * unit_cp + 500) / 1000;
    return eval_from_cp(is_negative ? -cp : cp);
}

void eval_to_text(WhiteEval eval, char text[EVAL_TEXT_SIZE]) {
    if (eval == EVAL_NONE)
        text[0] = '\0';
    else if (!eval_is_mate(eval))
        snprintf(text, EVAL_TEXT_SIZE, "%d", eval);
    else
        snprintf(text, EVAL_TEXT_SIZE, "#%s%d", eval < 0 ? "-" : "", eval_mate_moves(eval));
}

static uint16_t clamp_seconds(long seconds) {
    return seconds < CLOCK_UNKNOWN ? (uint16_t)seconds : CLOCK_UNKNOWN - 1;
}

uint16_t pgn_parse_clock(TextSpan text) {
    text = span_trim(text);
    long seconds = 0;
    for (int parts = 0; parts < 3 && (parts == 0 || take(&text, ':')); parts++) {
        const long part = take_number(&text);
        if (part < 0) return CLOCK_UNKNOWN;
        seconds = seconds * 60 + part;
    }
    if (take(&text, '.')) take_fraction(&text);
    return text.length == 0 ? clamp_seconds(seconds) : CLOCK_UNKNOWN;
}

static Speed speed_of(long base_s, long increment_s) {
    static const long below_s[] = {30, 180, 480, 1500, 86400};
    Speed speed = SPEED_ULTRABULLET;
    for (size_t i = 0; i < COUNT_OF(below_s); i++) speed += base_s + 40 * increment_s >= below_s[i];
    return speed;
}

void pgn_parse_time_control(TextSpan text, int base_unit_s, GameInfo *info) {
    text = span_trim(text);
    long base_s = take_number(&text), increment_s = 0;
    if (base_s >= 0 && take(&text, '/')) base_s = take_number(&text);
    if (take(&text, '.')) take_fraction(&text);
    if (take(&text, '+')) increment_s = take_number(&text);
    if (take(&text, '.')) take_fraction(&text);
    if (base_s < 0 || increment_s < 0 || (text.length > 0 && text.text[0] != ':')) return;
    base_s *= base_unit_s;
    info->speed = speed_of(base_s, increment_s);
    info->base_s = clamp_seconds(base_s);
    info->increment_s = clamp_seconds(increment_s);
}

/* Lichess names the class in the event, which is all that its correspondence games have. */
static Speed speed_of_event(TextSpan event) {
    return span_contains(event, "correspondence") ? SPEED_CORRESPONDENCE : SPEED_UNKNOWN;
}

static int date_precision(uint32_t date) {
    return (date > 0) + (date % 10000 > 0) + (date % 100 > 0);
}

static bool is_bot(TextSpan title, TextSpan type) {
    return span_is(title, "bot") || span_is(type, "program") || span_is(type, "yes") ||
           span_is(type, "computer");
}

/* Only a game's own address: lichess.org/ID, with nothing after it but the player's view. */
static TextSpan lichess_id(TextSpan address) {
    static const char host[] = "lichess.org/";
    enum { HOST = sizeof host - 1, ID = 8, PLAYER_KEY = 4 };
    const char *found =
        address.length > 0 ? memmem(address.text, address.length, host, HOST) : NULL;
    if (!found) return (TextSpan){0};
    const char *id = found + HOST, *at = id, *end = address.text + address.length;
    while (at < end && (is_letter(*at) || is_digit(*at))) at++;
    const TextSpan rest = {at, (size_t)(end - at)};
    const bool is_game =
        (at - id == ID || at - id == ID + PLAYER_KEY) &&
        (at == end || *at != '/' || span_contains(rest, "/white") || span_contains(rest, "/black"));
    return (TextSpan){id, is_game ? ID : 0};
}

void pgn_game_id(const PgnTags *tags, GameId *id) {
    const TextSpan url = span_trim(tags->value[TAG_URL]);
    TextSpan text = span_trim(tags->value[TAG_GAME_ID]);
    if (span_is(text, "?")) text.length = 0;
    if (text.length == 0) text = lichess_id(url);
    if (text.length == 0) text = lichess_id(tags->value[TAG_SITE]);
    const char *slash =
        text.length == 0 && url.length > 0 ? memrchr(url.text, '/', url.length) : NULL;
    if (slash) text = (TextSpan){slash + 1, url.length - (size_t)(slash + 1 - url.text)};
    game_id_set(id, text.text, text.length);
}

GameInfo pgn_game_info(const PgnTags *tags) {
    GameInfo info = game_info_unknown();
    info.outcome = pgn_parse_outcome(tags->value[TAG_RESULT]);
    info.elo[WHITE] = pgn_parse_elo(tags->value[TAG_WHITE_ELO]);
    info.elo[BLACK] = pgn_parse_elo(tags->value[TAG_BLACK_ELO]);
    info.date = pgn_parse_date(tags->value[TAG_DATE]);
    if (date_precision(info.date) < 3) {
        const uint32_t utc = pgn_parse_date(tags->value[TAG_UTC_DATE]);
        if (date_precision(utc) > date_precision(info.date)) info.date = utc;
    }
    pgn_parse_time_control(tags->value[TAG_TIME_CONTROL], 1, &info);
    if (info.speed == SPEED_UNKNOWN) info.speed = speed_of_event(tags->value[TAG_EVENT]);
    for (Color color = WHITE; color <= BLACK; color++) {
        const TextSpan name = tags->value[TAG_WHITE + color];
        info.players[color] = player_hash(name.text, name.length);
        info.is_bot[color] =
            is_bot(tags->value[TAG_WHITE_TITLE + color], tags->value[TAG_WHITE_TYPE + color]);
    }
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
        const char c = lower_case(fen.text[i]);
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
