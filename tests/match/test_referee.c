#include "base/clock.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "match/game_pgn.h"
#include "tests/support/test.h"

#define SHUFFLE "g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1 f6g8"

/* Plays its side of a written game, with one score throughout. */
typedef struct {
    Player base;
    const char *moves;
    int cp;
    double think_s;
    Turn last_turn;
} Actor;

static Status actor_new_game(Player *self, uint64_t seed, Error *err) {
    (void)self, (void)seed, (void)err;
    return OK;
}

static Status actor_choose(Player *self, const Turn *turn, Choice *choice, Error *err) {
    Actor *actor = (Actor *)self;
    if (5 * turn->game->plies >= strlen(actor->moves))
        return error_set(err, ERR_LIMIT, "played on");
    const Move move =
        move_from_uci(game_board(turn->game), actor->moves + 5 * turn->game->plies, 4);
    *choice = (Choice){move, true, {false, actor->cp}, 7};
    actor->last_turn = *turn;
    clock_sleep_s(actor->think_s);
    return OK;
}

static Actor actor_of(const Entrant *entrant, const char *moves, int cp) {
    return (Actor){{actor_new_game, actor_choose, NULL, entrant}, moves, cp};
}

static Scoresheet play(const char *fen, const Rules *rules, Actor *white, Actor *black) {
    Scoresheet sheet = {0};
    Board board;
    Error err;
    ASSERT_OK(fen_parse(fen, &board, &err), err);
    ASSERT_OK(game_reset(&sheet.game, &board, &err), err);
    ASSERT_OK(referee_play(rules, (Player *[]){&white->base, &black->base}, 1, &sheet, &err), err);
    return sheet;
}

static void ends_games_by_rule_and_by_adjudication(void **state) {
    (void)state;
    static const struct {
        const char *reason, *fen, *moves;
        Outcome outcome;
        size_t plies;
        Rules rules;
        int white_cp, black_cp;
    } cases[] = {
        {"checkmate", FEN_START, "f2f3 e7e5 g2g4 d8h4", OUTCOME_BLACK_WINS, 4, {.max_moves = 2}},
        {"stalemate", "7k/8/8/6Q1/8/8/8/K7 w - - 0 1", "g5g6", OUTCOME_DRAW, 1},
        {"repetition", FEN_START, SHUFFLE, OUTCOME_DRAW, 8},
        {"fifty", "7k/8/8/8/8/8/8/KR6 w - - 98 80", "b1b2 h8h7", OUTCOME_DRAW, 2},
        {"material", "7k/8/8/8/8/8/1r6/KN6 w - - 0 1", "a1b2", OUTCOME_DRAW, 1},
        {"move limit", FEN_START, SHUFFLE, OUTCOME_DRAW, 6, {.max_moves = 3}},
        {"level", FEN_START, SHUFFLE, OUTCOME_DRAW, 6, {{2, 2, 10}}, 10, -10},
        {"repetition", FEN_START, SHUFFLE, OUTCOME_DRAW, 8, {{2, 2, 10}}, 10, -11},
        {"lead", FEN_START, SHUFFLE, OUTCOME_BLACK_WINS, 4, {{0, 0, 0, 2, 500}}, -500, 600},
        {"repetition", FEN_START, SHUFFLE, OUTCOME_DRAW, 8, {{0, 0, 0, 2, 500}}, 600, 600},
    };
    static const Entrant entrant = {.limit.nodes = 1};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Actor white = actor_of(&entrant, cases[i].moves, cases[i].white_cp);
        Actor black = actor_of(&entrant, cases[i].moves, cases[i].black_cp);
        Scoresheet sheet = play(cases[i].fen, &cases[i].rules, &white, &black);
        if (sheet.outcome != cases[i].outcome || sheet.game.plies != cases[i].plies ||
            !strstr(sheet.reason, cases[i].reason))
            fail_msg("row %zu: outcome %d after %zu plies, by %s", i, sheet.outcome,
                     sheet.game.plies, sheet.reason);
        scoresheet_free(&sheet);
    }
}

static void a_fallen_flag_loses_unless_nobody_can_mate(void **state) {
    (void)state;
    static const Entrant hurried = {.limit.base_ms = 1};
    static const char *const fens[] = {"7k/7p/8/8/8/8/8/KR6 w - - 0 1",
                                       "7k/8/8/8/8/8/8/KR6 w - - 0 1"};
    for (size_t i = 0; i < COUNT_OF(fens); i++) {
        Actor actor = actor_of(&hurried, "b1b2", 0);
        actor.think_s = 0.005;
        Scoresheet sheet = play(fens[i], &(Rules){0}, &actor, &actor);
        assert_int_equal(sheet.outcome, i == 0 ? OUTCOME_BLACK_WINS : OUTCOME_DRAW);
        assert_true(sheet.forfeit == FORFEIT_TIME && sheet.culprit == WHITE);
        scoresheet_free(&sheet);
    }
}

static void clocks_gain_increments_and_periods(void **state) {
    (void)state;
    static const Entrant entrant = {
        .limit = {.base_ms = 10000000, .increment_ms = 100000, .period_moves = 3}};
    Actor white = actor_of(&entrant, SHUFFLE, 0), black = white;
    Scoresheet sheet = play(FEN_START, &(Rules){0}, &white, &black);
    assert_in_range(white.last_turn.time_ms[WHITE], 20350000, 20400000);
    assert_int_equal(white.last_turn.moves_to_go, 3);
    scoresheet_free(&sheet);
}

static void writes_scores_and_names_as_pgn(void **state) {
    (void)state;
    static const Entrant entrant = {"a \"b\" \\", .limit.nodes = 1};
    Actor white = actor_of(&entrant, SHUFFLE, 31), black = actor_of(&entrant, SHUFFLE, -5);
    Scoresheet sheet = play(FEN_START, &(Rules){.max_moves = 1}, &white, &black);
    Buffer pgn = {0};
    Error err;
    ASSERT_OK(game_pgn_write(&pgn, &sheet, &entrant, &entrant, 3, false, &err), err);
    static const char *const parts[] = {"[White \"a \\\"b\\\" \\\\\"]",
                                        "[Round \"2.2\"]",
                                        "[Termination \"adjudication\"]",
                                        "+0.31/7",
                                        "-0.05/7",
                                        "[Result \"1/2-1/2\"]"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!strstr(pgn.data, parts[i])) fail_msg("no %s in %s", parts[i], pgn.data);
    buffer_free(&pgn);
    scoresheet_free(&sheet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_games_by_rule_and_by_adjudication),
        cmocka_unit_test(a_fallen_flag_loses_unless_nobody_can_mate),
        cmocka_unit_test(clocks_gain_increments_and_periods),
        cmocka_unit_test(writes_scores_and_names_as_pgn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
