#include "engine/play/table.h"

#include <time.h>

#include "base/file.h"
#include "chess/move_text.h"
#include "engine/core/game_pgn.h"
#include "engine/core/levels.h"
#include "engine/core/move_input.h"

bool table_is_over(const TerminalGame *table) {
    return table->resignation != OUTCOME_UNKNOWN || game_ending(&table->game) != GAME_ONGOING;
}

static bool engine_plays(const TerminalGame *table, Color color) {
    return table->seat == (HumanSide)color_other(color);
}

bool table_is_engines_turn(const TerminalGame *table) {
    return !table_is_over(table) && engine_plays(table, board_side(game_board(&table->game)));
}

void table_show(const TerminalGame *table) {
    const Board *board = game_board(&table->game);
    const GameEnding ending = game_ending(&table->game);
    screen_draw(stdout, &table->game, table->style);
    if (table->resignation != OUTCOME_UNKNOWN)
        printf("%s wins by resignation, %s.\n",
               color_name(table->resignation == OUTCOME_WHITE_WINS ? WHITE : BLACK),
               outcome_text(table->resignation));
    else if (ending == GAME_CHECKMATE)
        printf("%s wins by checkmate, %s.\n", color_name(color_other(board_side(board))),
               game_result_text(&table->game));
    else if (ending != GAME_ONGOING)
        printf("Draw by %s, 1/2-1/2.\n", game_ending_name(ending));
    else if (board_in_check(board))
        printf("%s is in check.\n", color_name(board_side(board)));
}

Status table_play(TerminalGame *table, Move move, Error *err) {
    const Board before = *game_board(&table->game);
    TRY(game_push(&table->game, move, err));
    char san[MOVE_TEXT_SIZE];
    move_to_san(&before, move, san);
    printf("%s plays %u%s %s\n", color_name(board_side(&before)), before.fullmove_number,
           before.side == WHITE ? "." : "...", san);
    return OK;
}

Status table_think(TerminalGame *table, SearchResult *result, Error *err) {
    Search *search = table->player.search;
    TRY(search_prepare(search, err));
    const SearchLimits limits = level_limits(search, table->level);
    return search_run(search, &table->game, &limits, NULL, result, err);
}

Status table_write_pgn(const TerminalGame *table, Buffer *out, Error *err) {
    const SearchOptions *options = search_options(table->player.search);
    char engine[128], date[16];
    if (options->limit_strength)
        snprintf(engine, sizeof engine, "plykiln at %d", options->elo);
    else
        snprintf(engine, sizeof engine, "plykiln %s, level %d", table->net_name, table->level);
    struct tm today;
    strftime(date, sizeof date, "%Y.%m.%d", localtime_r(&(time_t){time(NULL)}, &today));
    const PgnTag tags[] = {{"Event", "Casual game"},
                           {"Date", date},
                           {"White", engine_plays(table, WHITE) ? engine : "You"},
                           {"Black", engine_plays(table, BLACK) ? engine : "You"}};
    return game_write_pgn(out, &table->game, table->resignation, tags, COUNT_OF(tags), err);
}

Status table_save(const TerminalGame *table, const char *path, Error *err) {
    Buffer text = {0};
    Status status = table_write_pgn(table, &text, err);
    if (status == OK) status = file_write_atomic(path, text.data, text.size, err);
    buffer_free(&text);
    return status;
}

Status table_keep_game(TerminalGame *table, Error *err) {
    return table->game.plies > 0 ? table_write_pgn(table, &table->earlier_games, err) : OK;
}

Status table_save_all(TerminalGame *table, const char *path, Error *err) {
    if (table->earlier_games.size == 0) return table_save(table, path, err);
    TRY(table_keep_game(table, err));
    return file_write_atomic(path, table->earlier_games.data, table->earlier_games.size, err);
}
