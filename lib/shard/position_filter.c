#include "shard/position_filter.h"

#include <stdlib.h>

#include "base/bytes.h"

static bool elo_fits(const PositionFilter *filter, int elo) {
    if (!filter->has_min_elo && !filter->has_max_elo) return true;
    return elo != ELO_UNKNOWN && elo >= filter->min_elo &&
           (!filter->has_max_elo || elo <= filter->max_elo);
}

static size_t count_opening_plies(const PositionFilter *filter, const StoredGame *game) {
    if (game->plies == 0 && game->start.ply < 2) return 0;
    return (size_t)CLAMP(filter->skip_plies - game->start.ply, 0, (int64_t)game->positions);
}

static size_t find_time_trouble(const PositionFilter *filter, const StoredGame *game) {
    for (size_t i = 0; game->clocks && filter->min_clock_s > 0 && i < game->positions; i++)
        if (load_u16(game->clocks + 2 * i) < filter->min_clock_s) return i;
    return game->positions;
}

static void hide_large_evals(const PositionFilter *filter, const StoredGame *game,
                             uint8_t *hidden) {
    for (size_t i = 0; i < game->positions; i++) {
        const WhiteEval eval = (WhiteEval)load_u16(game->evals + 2 * i);
        hidden[i] |= (eval != EVAL_NONE) & (abs(eval) > filter->max_eval_cp);
    }
}

/* A game that cannot be replayed is left as it is, for whoever reads it to report. */
static void hide_noisy(const StoredGame *game, uint8_t *hidden) {
    if (!stored_game_has_valid_start(game)) return;
    PackedBoard board;
    packed_copy(&board, &game->start);
    for (size_t i = 0; i < game->positions; i++) {
        const Move move = game->plies > 0 ? load_u16(game->moves + 2 * i) : MOVE_NONE;
        const Move best = game->best ? load_u16(game->best + 2 * i) : MOVE_NONE;
        hidden[i] |= !position_is_quiet(&board, best != MOVE_NONE ? best : move);
        if (i + 1 < game->positions && !packed_make(&board, move)) return;
    }
}

size_t position_filter_apply(const PositionFilter *filter, StoredGame *game, uint8_t *hidden) {
    const size_t count = game->positions, end = find_time_trouble(filter, game);
    if (game->hidden)
        memmove(hidden, game->hidden, count);
    else
        memset(hidden, 0, count);
    memset(hidden, 1, count_opening_plies(filter, game));
    memset(hidden + end, 1, count - end);
    for (Color color = WHITE; color <= BLACK; color++)
        if (!elo_fits(filter, game->info.elo[color]))
            for (size_t i = (color ^ game->start.side) & 1; i < count; i += 2) hidden[i] = 1;
    if (filter->has_max_eval && game->evals) hide_large_evals(filter, game, hidden);
    if (filter->quiet && (count > 1 || !hidden[0])) hide_noisy(game, hidden);
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) shown += !hidden[i];
    game->hidden = shown < count ? hidden : NULL;
    return shown;
}

void position_filter_describe(const PositionFilter *filter, json_t *object) {
    const struct {
        const char *key;
        bool is_on;
        int64_t value;
    } bounds[] = {
        {"skip_plies", filter->skip_plies > 0, filter->skip_plies},
        {"min_clock", filter->min_clock_s > 0, filter->min_clock_s},
        {"max_eval", filter->has_max_eval, filter->max_eval_cp},
        {"min_elo", filter->has_min_elo, filter->min_elo},
        {"max_elo", filter->has_max_elo, filter->max_elo},
    };
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i].is_on)
            json_object_set_new(object, bounds[i].key, json_integer(bounds[i].value));
    if (filter->quiet) json_object_set_new(object, "quiet", json_true());
}
