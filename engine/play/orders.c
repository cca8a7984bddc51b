#include "engine/play/orders.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/parse.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/movegen.h"
#include "engine/core/levels.h"
#include "engine/core/move_input.h"

const char *const seat_names[] = {"white", "black", "both", NULL};

/* The engine's reply will draw the board, if there is to be one. */
static Status show_change(const TerminalGame *table) {
    if (!table_is_engines_turn(table)) table_show(table);
    return OK;
}

static Status require_play(const TerminalGame *table, Error *err) {
    if (!table_is_over(table)) return OK;
    return error_set(err, ERR_USAGE, "the game is over; try undo, new, save or quit");
}

static Status order_move(TerminalGame *table, const char *text, Error *err) {
    TRY(require_play(table, err));
    Move move;
    TRY(move_input_read(game_board(&table->game), text, strlen(text), &move, err));
    TRY(table_play(table, move, err));
    return show_change(table);
}

static Status order_undo(TerminalGame *table, Error *err) {
    Game *game = &table->game;
    if (table->resignation != OUTCOME_UNKNOWN) {
        table->resignation = OUTCOME_UNKNOWN;
        return show_change(table);
    }
    const size_t plies = table->seat == (HumanSide)board_side(game_board(game)) ? 2 : 1;
    if (game->plies < plies) return error_set(err, ERR_USAGE, "you have no move to take back");
    for (size_t i = 0; i < plies; i++) game_pop(game);
    return show_change(table);
}

static Status order_hint(TerminalGame *table, Error *err) {
    TRY(require_play(table, err));
    SearchResult result;
    TRY(table_think(table, &result, err));
    char san[MOVE_TEXT_SIZE];
    move_to_san(game_board(&table->game), result.best, san);
    printf("Hint: %s\n", san);
    return OK;
}

static Status order_moves(TerminalGame *table, Error *err) {
    TRY(require_play(table, err));
    MoveList legal;
    movegen_legal(game_board(&table->game), &legal);
    for (int i = 0; i < legal.count; i++) {
        char san[MOVE_TEXT_SIZE];
        move_to_san(game_board(&table->game), legal.moves[i], san);
        printf("%s%c", san, i + 1 < legal.count ? ' ' : '\n');
    }
    return OK;
}

static Status order_board(TerminalGame *table, Error *err) {
    (void)err;
    return show_change(table);
}

static Status order_flip(TerminalGame *table, Error *err) {
    table->style.flipped = !table->style.flipped;
    return order_board(table, err);
}

static Status order_resign(TerminalGame *table, Error *err) {
    TRY(require_play(table, err));
    const bool is_white = board_side(game_board(&table->game)) == WHITE;
    table->resignation = is_white ? OUTCOME_BLACK_WINS : OUTCOME_WHITE_WINS;
    return show_change(table);
}

static Status order_fen(TerminalGame *table, Error *err) {
    (void)err;
    char fen[FEN_SIZE];
    fen_write(game_board(&table->game), fen);
    puts(fen);
    return OK;
}

static Status order_pgn(TerminalGame *table, Error *err) {
    Buffer text = {0};
    const Status status = table_write_pgn(table, &text, err);
    if (status == OK) fputs(text.data, stdout);
    buffer_free(&text);
    return status;
}

static Status order_quit(TerminalGame *table, Error *err) {
    (void)err;
    table->wants_quit = true;
    return OK;
}

static Status order_new(TerminalGame *table, const char *fen, Error *err) {
    Board start;
    TRY(fen_parse(*fen ? fen : FEN_START, &start, err));
    TRY(table_keep_game(table, err));
    TRY(game_reset(&table->game, &start, err));
    table->resignation = OUTCOME_UNKNOWN;
    return show_change(table);
}

static Status order_side(TerminalGame *table, const char *name, Error *err) {
    const int seat = parse_choice(name, seat_names);
    if (seat < 0) return error_set(err, ERR_USAGE, "side takes white, black or both");
    table->seat = (HumanSide)seat;
    table->style.flipped = seat == SEAT_BLACK;
    return show_change(table);
}

static Status order_level(TerminalGame *table, const char *text, Error *err) {
    int64_t level;
    if (!parse_i64(text, &level) || level < LEVEL_MIN || level > LEVEL_MAX)
        return error_set(err, ERR_USAGE, "level takes %d to %d, and is now %d", LEVEL_MIN,
                         LEVEL_MAX, table->level);
    search_set_options(table->player.search, &table->level_options);
    table->level = (int)level;
    printf("Level %d.\n", table->level);
    return OK;
}

static Status order_overwrite(TerminalGame *table, const char *path, Error *err) {
    if (!*path) return error_set(err, ERR_USAGE, "name a file, as in: save game.pgn");
    if (strcmp(path, "-") == 0) return order_pgn(table, err);
    TRY(table_save(table, path, err));
    printf("Saved %s.\n", path);
    return OK;
}

static Status order_save(TerminalGame *table, const char *path, Error *err) {
    if (*path && path_exists(path))
        return error_set(err, ERR_USAGE, "%s exists; save! replaces it", path);
    return order_overwrite(table, path, err);
}

static Status order_help(TerminalGame *table, Error *err);

/* Each has one of the two functions. */
static const struct {
    const char *name, *operand, *help;
    Status (*run)(TerminalGame *table, Error *err);
    Status (*run_with)(TerminalGame *table, const char *operand, Error *err);
} orders[] = {
    {"undo", "", "Take back your last move", order_undo},
    {"hint", "", "Ask what the engine would play", order_hint},
    {"moves", "", "List the legal moves", order_moves},
    {"board", "", "Draw the board again", order_board},
    {"flip", "", "Turn the board round", order_flip},
    {"side", "white|black|both", "Change sides", NULL, order_side},
    {"level", "1..8", "Set the engine's strength", NULL, order_level},
    {"new", "[FEN]", "Start a new game", NULL, order_new},
    {"resign", "", "Give up", order_resign},
    {"fen", "", "Print the position", order_fen},
    {"pgn", "", "Print the game", order_pgn},
    {"save", "FILE", "Write the game to a new PGN file", NULL, order_save},
    {"save!", "FILE", "The same, over an existing file", NULL, order_overwrite},
    {"help", "", "Print this list", order_help},
    {"quit", "", "Leave, as Ctrl-D does", order_quit},
};

static Status order_help(TerminalGame *table, Error *err) {
    (void)table;
    (void)err;
    puts("Type a move, such as e4, Nf3, O-O, e8=Q or g1f3, or one of these:");
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        printf("  %-6s %-17s %s\n", orders[i].name, orders[i].operand, orders[i].help);
    return OK;
}

static char *trim(char *text) {
    while (isspace((unsigned char)*text)) text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

Status orders_obey(TerminalGame *table, char *line, Error *err) {
    line = trim(line);
    const size_t length = strcspn(line, " \t");
    if (length == 0) return OK;
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (strlen(orders[i].name) != length || strncasecmp(line, orders[i].name, length) != 0)
            continue;
        const char *operand = trim(line + length);
        if (orders[i].run_with) return orders[i].run_with(table, operand, err);
        if (*operand) return error_set(err, ERR_USAGE, "%s takes nothing after it", orders[i].name);
        return orders[i].run(table, err);
    }
    return order_move(table, line, err);
}
