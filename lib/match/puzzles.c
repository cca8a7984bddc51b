#include "match/puzzles.h"

#include <pthread.h>

typedef struct {
    const PuzzleTest *test;
    PuzzleScore *score;
    pthread_mutex_t lock;
} PuzzleRun;

static bool is_among(Move move, const Move *moves, int count) {
    for (int i = 0; i < count; i++)
        if (moves[i] == move) return true;
    return false;
}

static Status ask(Player *player, const Puzzle *puzzle, const Game *game, Move *move, Error *err) {
    Choice choice;
    TRY(player->choose(player, &(Turn){game, puzzle->start.chess960}, &choice, err));
    *move = choice.move;
    return OK;
}

static Status try_position(Player *player, const Puzzle *puzzle, const Move *best, Game *game,
                           bool *solved, Error *err) {
    Move move;
    TRY(ask(player, puzzle, game, &move, err));
    *solved = (puzzle->best_count == 0 || is_among(move, best, puzzle->best_count)) &&
              !is_among(move, best + puzzle->best_count, puzzle->avoid_count);
    return OK;
}

static Status try_line(Player *player, const Puzzle *puzzle, const Move *line, Game *game,
                       bool *solved, Error *err) {
    for (int ply = 1; ply < puzzle->plies; ply += 2) {
        Move move;
        TRY(game_push(game, line[ply - 1], err));
        TRY(ask(player, puzzle, game, &move, err));
        TRY(game_push(game, move, err));
        if (game_ending(game) == GAME_CHECKMATE) break;
        if (move != line[ply]) return OK;
    }
    *solved = true;
    return OK;
}

static Status try_puzzle(const PuzzleTest *test, int64_t index, Player *player, Game *game,
                         bool *solved, Error *err) {
    const Puzzle *puzzle = &test->set->puzzles[index];
    Board start;
    packed_to_board(&puzzle->start, &start);
    TRY(game_reset(game, &start, err));
    TRY(player->new_game(player, rng_seeded(test->seed, (uint64_t)index).state, err));
    return (puzzle->plies ? try_line : try_position)(
        player, puzzle, test->set->moves + puzzle->first_move, game, solved, err);
}

static Status run_puzzle(Arena *arena, void *context, int64_t index, Player *const *players,
                         Error *err) {
    PuzzleRun *run = context;
    const PuzzleTest *test = run->test;
    Game game = {0};
    bool solved = false;
    const Status status = try_puzzle(test, index, players[0], &game, &solved, err);
    game_free(&game);
    if (status != OK && players[0]->forfeit == FORFEIT_NONE) return status;
    if (arena_stopped(arena)) return OK;

    pthread_mutex_lock(&run->lock);
    if (test->marks) test->marks[index] = solved ? PUZZLE_SOLVED : PUZZLE_FAILED;
    if (status != OK) run->score->forfeits[players[0]->forfeit]++;
    run->score->solved += solved;
    run->score->total++;
    if (test->on_progress) test->on_progress(test->context, run->score);
    pthread_mutex_unlock(&run->lock);
    return OK;
}

Status puzzles_solve(const PuzzleTest *test, PuzzleScore *score, Error *err) {
    *score = (PuzzleScore){0};
    if (limit_has_clock(&test->entrant->limit))
        return error_set(err, ERR_USAGE, "puzzles have no clock: limit nodes, depth or movetime");
    PuzzleRun run = {test, score, PTHREAD_MUTEX_INITIALIZER};
    const ArenaTasks tasks = {{test->entrant}, (int64_t)test->set->count, run_puzzle, &run};
    return arena_run(&test->play_options, &tasks, err);
}
