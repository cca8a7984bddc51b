#include "engine/serve/describe.h"

#include <math.h>

#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/movegen.h"

json_t *describe_both(json_t *object, json_t *more) {
    const bool is_merged = object && more && json_object_update(object, more) == 0;
    json_decref(more);
    if (is_merged) return object;
    json_decref(object);
    return NULL;
}

/* Takes both; a failure leaves NULL. */
static void append(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) == 0) return;
    json_decref(*array);
    *array = NULL;
}

static json_t *describe_square(Square square) {
    char text[2];
    square_write(square, text);
    return json_stringn(text, sizeof text);
}

json_t *describe_move(const Board *board, Move move) {
    char uci[MOVE_TEXT_SIZE], san[MOVE_TEXT_SIZE];
    move_to_uci(move, false, uci);
    move_to_san(board, move, san);
    return json_pack("{ss ss ss# ss# ss* so*}", "uci", uci, "san", san, "from", uci, 2, "to",
                     uci + 2, 2, "promotion", uci[4] ? uci + 4 : NULL, "rook",
                     move_kind(move) == MOVE_CASTLING ? describe_square(move_to(move)) : NULL);
}

static json_t *describe_board(const Board *board) {
    char fen[FEN_SIZE];
    fen_write(board, fen);
    const Color mover = board_side(board);
    return json_pack("{ss ss so}", "fen", fen, "turn", mover == WHITE ? "white" : "black", "check",
                     board_in_check(board) ? describe_square(board_king(board, mover))
                                           : json_null());
}

json_t *describe_ending(const Game *game) {
    const GameEnding ending = game_ending(game);
    return ending == GAME_ONGOING ? json_null() : json_string(game_ending_name(ending));
}

json_t *describe_game(const Game *game) {
    const Board *board = game_board(game);
    MoveList list;
    movegen_legal(board, &list);
    json_t *legal = json_array(), *history = json_array();
    for (int i = 0; i < list.count; i++) append(&legal, describe_move(board, list.moves[i]));
    for (size_t i = 0; i < game->plies; i++)
        append(&history, describe_both(describe_move(&game->boards[i], game->moves[i]),
                                       describe_board(&game->boards[i + 1])));
    return describe_both(describe_board(board),
                         json_pack("{so ss so so so}", "ending", describe_ending(game), "result",
                                   game_result_text(game), "legal", legal, "start",
                                   describe_board(&game->boards[0]), "history", history));
}

static double to_thousandths(float probability) { return round(probability * 1000.0) / 1000; }

json_t *describe_score(const SearchLine *line, Color mover) {
    const SearchScore score = line->score;
    const int sign = mover == WHITE ? 1 : -1;
    const int centipawns = !score.is_mate    ? score.value
                           : score.value > 0 ? EVAL_MAX_CP
                                             : -EVAL_MAX_CP;
    return json_pack("{sf so s[fff]}", "eval", sign * centipawns / 100.0, "mate",
                     score.is_mate ? json_integer(sign * score.value) : json_null(), "wdl",
                     to_thousandths(line->wdl[1 - sign]), to_thousandths(line->wdl[1]),
                     to_thousandths(line->wdl[1 + sign]));
}

json_t *describe_line(const Board *board, const SearchLine *line) {
    json_t *pv = json_array(), *pv_san = json_array();
    Board at = *board;
    for (int i = 0; i < line->length; i++) {
        char text[MOVE_TEXT_SIZE];
        move_to_uci(line->moves[i], false, text);
        append(&pv, json_string(text));
        move_to_san(&at, line->moves[i], text);
        append(&pv_san, json_string(text));
        board_make(&at, line->moves[i]);
    }
    return json_pack("{sO? sO? so so}", "move", json_array_get(pv, 0), "san",
                     json_array_get(pv_san, 0), "pv", pv, "pv_san", pv_san);
}
