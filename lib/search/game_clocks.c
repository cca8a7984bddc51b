#include "search/game_clocks.h"

static uint16_t whole_seconds(int64_t time_ms) {
    return (uint16_t)CLAMP(time_ms / 1000, 0, CLOCK_UNKNOWN - 1);
}

Clocks game_clocks_update(GameClocks *seen, const Game *game, const SearchLimits *limits) {
    if (game->plies < seen->plies) seen->base_ms = 0;
    seen->plies = game->plies;
    Clocks clocks = clocks_unknown();
    if (!limits->has_clock) return clocks;
    if (seen->base_ms <= 0) seen->base_ms = limits->clock_ms;
    const Color mover = board_side(game_board(game));
    clocks.left_s[mover] = whole_seconds(limits->clock_ms);
    if (limits->opponent_clock_ms > 0)
        clocks.left_s[color_other(mover)] = whole_seconds(limits->opponent_clock_ms);
    clocks.base_s = whole_seconds(seen->base_ms);
    clocks.increment_s = whole_seconds(limits->increment_ms);
    return clocks;
}
