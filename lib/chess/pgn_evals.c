#include "chess/pgn_evals.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROFILE_MATE = 30000,
    PROFILE_UNKNOWN = 32767,
    CLEAR_EDGE = 50 * 1000, /* Thousandths of a centipawn: below this, a sign says little. */
};

void game_evals_clear(GameEvals *evals, const PgnTags *tags) {
    for (EvalForm form = 0; form < FORM_COUNT; form++) evals->first[form].text = NULL;
    evals->count = 0;
    evals->follows_move = false;
    evals->tags = tags;
}

static void add(GameEvals *evals, TextSpan text, WrittenEval eval) {
    if (!evals->first[eval.form].text) evals->first[eval.form] = span_trim(text);
    if (evals->count < COUNT_OF(evals->items)) evals->items[evals->count++] = eval;
}

size_t game_evals_read_lichess(GameEvals *evals, TextSpan comment, size_t plies) {
    static const char opening[] = " [%eval ";
    const size_t skip = sizeof opening - 1;
    if (comment.length < skip + 6 || memcmp(comment.text, opening, skip) != 0) return 0;
    const bool is_negative = comment.text[skip] == '-';
    const char *at = comment.text + skip + is_negative;
    const size_t width = at[3] == ']' ? 3 : 4;
    const unsigned pawns = (unsigned)at[0] - '0', tenths = (unsigned)at[2] - '0';
    const unsigned cp = width == 4 ? (unsigned)at[3] - '0' : 0;
    if (pawns > 9 || at[1] != '.' || tenths > 9 || cp > 9 || at[width] != ']') return 0;
    const WrittenScore score = {1000 * pawns + 100 * tenths + 10 * cp, .is_signed = is_negative,
                                .is_negative = is_negative, .has_point = true};
    add(evals, (TextSpan){comment.text + skip, is_negative + width},
        (WrittenEval){score, (uint16_t)plies, FORM_COMMAND});
    return skip + is_negative + width + 1;
}

void game_evals_read_command(GameEvals *evals, TextSpan text, size_t plies, PgnUnread *unread) {
    WrittenEval eval = {.index = (uint16_t)plies, .form = FORM_COMMAND};
    TextSpan rest = text;
    const bool is_score = score_take(&rest, &eval.score);
    eval.has_depth = span_take_any(&rest, ",/");
    if (!is_score || (rest.length > 0 && !eval.has_depth)) {
        unread_add(unread, UNREAD_EVAL, span_trim(text), 1);
        return;
    }
    const bool is_book_move = eval.has_depth && !eval.score.has_point && !eval.score.is_mate &&
                              eval.score.thousandths == 0 && span_take_number(&rest) <= 1;
    if (!is_book_move) add(evals, text, eval);
}

/* The first and last ply, then centipawns for each. */
void game_evals_read_profile(GameEvals *evals, TextSpan text, PgnUnread *unread) {
    const size_t count_before = evals->count;
    TextSpan rest = span_trim(text);
    long index = span_take_number(&rest);
    const long last = span_take(&rest, ',') ? span_take_number(&rest) : -1;
    WrittenEval eval = {.form = FORM_PROFILE};
    for (; index >= 0 && index <= RECORD_MAX_PLIES && span_take(&rest, ',') &&
           score_take(&rest, &eval.score) && !eval.score.has_point;
         index++) {
        eval.index = (uint16_t)index;
        if (eval.score.thousandths != 1000 * PROFILE_UNKNOWN) add(evals, text, eval);
        rest = span_trim(rest);
    }
    if (rest.length == 0 && index == last + 1) return;
    evals->count = count_before;
    unread_add(unread, UNREAD_EVAL, span_trim(text), 1);
}

static bool take_pawns(TextSpan *text, WrittenScore *score) {
    const bool is_score = score_take(text, score);
    /* Neither a move number nor a word that starts with M. */
    return is_score &&
           (score->is_mate ? score->is_signed : score->has_point && is_digit(text->text[-1])) &&
           (text->length == 0 || strchr("/ ,)]\n", text->text[0]));
}

/* Cute Chess and fastchess sign every score but 0, and give any time in seconds. */
static bool is_engine_form(WrittenScore score, TextSpan rest) {
    if (!span_take(&rest, '/') || span_take_number(&rest) < 0) return false;
    const TextSpan time = span_take_until(&rest, ",");
    const TextSpan word = span_take_word(&(TextSpan){time.text, time.length});
    return (score.is_signed || score.thousandths == 0) &&
           (word.length == 0 || word.text[word.length - 1] == 's');
}

void game_evals_read_prose(GameEvals *evals, TextSpan text, size_t plies) {
    if (plies == 0) return;
    WrittenEval eval = {.index = (uint16_t)(plies - 1), .form = FORM_TCEC};
    const char *named = memmem(text.text, text.length, "wv=", 3);
    TextSpan rest = named ? (TextSpan){named + 3, text.length - (size_t)(named + 3 - text.text)}
                          : span_trim(text);
    if (named) {
        if (score_take(&rest, &eval.score)) add(evals, text, eval);
        return;
    }
    if (!take_pawns(&(TextSpan){rest.text, rest.length}, &eval.score) && span_take(&rest, '('))
        span_take_until(&rest, ")"); /* The line that the engine expects. */
    if (!take_pawns(&rest, &eval.score)) return;
    eval.form = is_engine_form(eval.score, rest) ? FORM_ENGINE : FORM_LOOSE;
    add(evals, text, eval);
}

/* How the evals of one form in one game are to be read. */
typedef struct {
    int unit_cp, mate;
    LabelSide side; /* The mover is whoever made the move that the comment follows. */
    bool mates_are_plies;
    unsigned count;
} EvalReading;

static Color mover_of(const GameRecord *game, const WrittenEval *eval) {
    return (Color)((game->start.side + eval->index + (eval->form == FORM_COMMAND)) & 1);
}

/* 0 if it is in doubt. Pawns are never whole for long, and come with a depth only with a point. */
static int unit_of_commands(const GameEvals *evals) {
    unsigned whole = 0;
    bool has_depth = false;
    for (size_t i = 0; i < evals->count; i++) {
        const WrittenEval *eval = &evals->items[i];
        if (eval->form != FORM_COMMAND || eval->score.is_mate) continue;
        if (eval->score.has_point) return 100;
        has_depth |= eval->has_depth;
        whole += eval->score.thousandths > 0;
    }
    return has_depth || whole >= 4                                                 ? 1
           : whole == 0 || pgn_lichess_id(evals->tags->value[TAG_SITE]).length > 0 ? 100
                                                                                   : 0;
}

/* Whether nearly all clear evals keep their sign from ply to ply (SIDE_WHITE) or change it. */
static LabelSide side_by_signs(const GameEvals *evals, EvalForm form, int unit_cp) {
    unsigned kept = 0, changed = 0;
    const WrittenEval *last = NULL;
    for (size_t i = 0; i < evals->count; i++) {
        const WrittenEval *eval = &evals->items[i];
        if (eval->form != form ||
            (!eval->score.is_mate && eval->score.thousandths * unit_cp < CLEAR_EDGE))
            continue;
        if (last && last->index + 1 == eval->index)
            *(last->score.is_negative == eval->score.is_negative ? &kept : &changed) += 1;
        last = eval;
    }
    return kept >= 6 && kept > 4 * changed      ? SIDE_WHITE
           : changed >= 6 && changed > 4 * kept ? SIDE_MOVER
                                                : SIDE_UNSTATED;
}

/* What the form says, unless the game itself contradicts it. */
static LabelSide side_of(const GameEvals *evals, EvalForm form, int unit_cp) {
    if (form == FORM_LOOSE) return SIDE_UNSTATED;
    const bool is_movers = form == FORM_ENGINE || (form == FORM_COMMAND && evals->follows_move);
    const LabelSide usual = is_movers ? SIDE_MOVER : SIDE_WHITE;
    /* Beginners' blunders can swing an analysis at every ply, and those come in pawns. */
    if (form == FORM_PROFILE || (!is_movers && unit_cp == 100)) return usual;
    const LabelSide shown = side_by_signs(evals, form, unit_cp);
    return shown == SIDE_UNSTATED || shown == usual ? usual : SIDE_UNSTATED;
}

static EvalReading settle(const GameEvals *evals, EvalForm form, EvalConventions stated,
                          const GameRecord *game) {
    EvalReading reading = {.unit_cp = form == FORM_PROFILE ? 1 : 100,
                           .mate = form == FORM_PROFILE ? PROFILE_MATE : EPD_MATE,
                           .mates_are_plies =
                               form >= FORM_TCEC &&
                               !span_is(evals->tags->value[TAG_EVENT], "plykiln-eval")};
    if (form == FORM_COMMAND)
        reading.unit_cp =
            stated.unit ? (stated.unit == UNIT_CP ? 1 : 100) : unit_of_commands(evals);
    const bool is_always_whites = form == FORM_PROFILE || form == FORM_TCEC;
    reading.side = stated.side && !is_always_whites ? (LabelSide)stated.side
                                                    : side_of(evals, form, reading.unit_cp);
    for (size_t i = 0; i < evals->count; i++) {
        const WrittenEval *eval = &evals->items[i];
        if (eval->form != form) continue;
        reading.count++;
        /* Match runners count plies, which are odd just when the mover mates. Others count moves.
         */
        const bool is_turned = reading.side == SIDE_WHITE && mover_of(game, eval) == BLACK;
        const bool mover_mates = eval->score.is_negative == is_turned;
        if (eval->score.is_mate && eval->score.thousandths / 1000 % 2 != mover_mates)
            reading.mates_are_plies = false;
    }
    return reading;
}

static WhiteEval interpret(const WrittenEval *eval, const EvalReading *reading,
                           const GameRecord *game) {
    WrittenScore score = eval->score;
    const Color viewer = reading->side == SIDE_MOVER ? mover_of(game, eval) : WHITE;
    const Color to_move = (Color)((game->start.side + eval->index) & 1);
    if (score.is_mate && reading->mates_are_plies)
        score.thousandths = (score.thousandths + 1000) / 2;
    if (score.is_mate || reading->unit_cp != 1 || score.has_point)
        return eval_seen_by(viewer,
                            score_to_eval(score, reading->unit_cp, (Color)(to_move ^ viewer)));
    const long cp = score.thousandths / 1000;
    return eval_seen_by(viewer, eval_from_engine(score.is_negative ? -cp : cp, reading->mate, 100));
}

void game_evals_store(const GameEvals *evals, EvalConventions stated, GameRecord *game,
                      PgnUnread *unread) {
    for (EvalForm form = FORM_COUNT; evals->count > 0 && form-- > 0;) {
        /* Beside real evals, a number that starts a comment is prose. */
        if (!evals->first[form].text || (form == FORM_LOOSE && evals->first[FORM_COMMAND].text))
            continue;
        const EvalReading reading = settle(evals, form, stated, game);
        if (!reading.unit_cp || !reading.side) {
            unread_add(unread, reading.unit_cp ? UNREAD_EVAL_SIDE : UNREAD_EVAL_UNIT,
                       evals->first[form], reading.count);
            continue;
        }
        record_add_streams(game, STREAM_EVALS);
        for (size_t i = 0; i < evals->count; i++) {
            const WrittenEval *eval = &evals->items[i];
            if (eval->form == form && eval->index <= game->plies)
                game->evals[eval->index] = interpret(eval, &reading, game);
        }
    }
}
