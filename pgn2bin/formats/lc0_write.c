/* Writes a game as a chunk of lc0's V6 records, in input format 1. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "chess/game.h"
#include "chess/movegen.h"
#include "pgn2bin/formats/binary.h"
#include "pgn2bin/formats/export.h"
#include "pgn2bin/formats/lc0_record.h"

static bool is_repeat(const Game *history, size_t ply) {
    for (size_t back = 2; back <= MIN(ply, history->boards[ply].halfmove_clock); back += 2)
        if (history->hashes[ply - back] == history->hashes[ply]) return true;
    return false;
}

/* Boards from before the game's start stay empty, as in lc0's own training data. */
static void put_position(Lc0Record *record, const Game *history) {
    const Board *now = game_board(history);
    const Color mover = board_side(now);
    for (size_t ago = 0; ago < LC0_BOARDS && ago <= history->plies; ago++) {
        uint64_t planes[LC0_PLANES_A_BOARD] = {
            [LC0_PLANES_A_BOARD - 1] = is_repeat(history, history->plies - ago) ? UINT64_MAX : 0};
        for (PieceType type = PAWN; type <= KING; type++) {
            planes[type] = lc0_plane(board_pieces(now - ago, mover, type), mover);
            planes[PIECE_TYPE_COUNT + type] =
                lc0_plane(board_pieces(now - ago, color_other(mover), type), mover);
        }
        memcpy(record->planes[ago], planes, sizeof planes);
    }
    for (int right = 0; right < 4; right++)
        record->castling[right / 2][right % 2] =
            board_castling_rook(now, (Color)(mover ^ right / 2), right % 2) != NO_SQUARE;
    record->side = (uint8_t)mover;
    record->halfmoves = (uint8_t)MIN(now->halfmove_clock, UINT8_MAX);
}

/* The policy is the visits, or else the best move, or else the move played. */
static void put_moves(Lc0Record *record, const Board *board, const Visit *visits, Move best,
                      Move played) {
    const int flip = 56 * board->side;
    MoveList legal;
    unsigned total = 0;
    movegen_legal(board, &legal);
    for (int i = 0; i < LC0_MOVE_COUNT; i++) record->shares[i] = -1;
    for (int i = 0; i < legal.count; i++) record->shares[lc0_move_index(legal.moves[i], flip)] = 0;
    for (int i = 0; visits && i < SAMPLE_MAX_VISITS; i++) total += visits[i].count;
    for (int i = 0; visits && i < SAMPLE_MAX_VISITS && visits[i].count > 0; i++)
        record->shares[lc0_move_index(visits[i].move, flip)] +=
            (float)visits[i].count / (float)total;
    record->played = (uint16_t)lc0_move_index(played, flip);
    record->best = (uint16_t)lc0_move_index(best, flip);
    if (total == 0) record->shares[record->best] = 1;
    record->visits = total;
}

/* With no eval, the search's values repeat the result, and no visits say so. */
static void put_values(Lc0Record *record, WhiteEval eval, int result, size_t plies_left) {
    const float q = eval == EVAL_NONE ? (float)result : (float)tanh((double)eval / LC0_EVAL_SCALE);
    record->result_q = (float)result;
    record->result_d = result == 0;
    record->root_q = record->best_q = record->played_q = q;
    /* As the trainer splits a value into a win, a draw and a loss. */
    record->root_d = record->best_d = record->played_d =
        eval == EVAL_NONE ? record->result_d : (1 - q * q) / 2;
    record->root_m = record->best_m = record->played_m = record->plies_left = (float)plies_left;
    record->net_q = record->net_d = record->net_m = NAN;
    record->visits = eval == EVAL_NONE ? 0 : MAX(record->visits, 1);
}

static void write_position(Export *export, const GameRecord *game, const Game *history) {
    const size_t i = history->plies;
    const Visit *visits =
        game->streams & STREAM_VISITS && game->visits[i][0].count > 0 ? game->visits[i] : NULL;
    const Move labelled =
        record_best(game, i) != MOVE_NONE || !visits ? record_best(game, i) : visits[0].move;
    const Move played = game->plies > 0 ? game->moves[i] : labelled;
    if (played == MOVE_NONE && !record_hides(game, i)) export_omit(export, LACKS_MOVE);
    if (played == MOVE_NONE || !export_admits(export, game, i, false)) return;
    Lc0Record *record = buffer_extend(&export->out, sizeof *record);
    if (!record) return;
    const Color mover = board_side(game_board(history));
    *record = (Lc0Record){.version = 6, .input_format = 1};
    put_position(record, history);
    put_moves(record, game_board(history), visits, labelled != MOVE_NONE ? labelled : played,
              played);
    put_values(record, eval_seen_by(mover, record_eval(game, i)),
               result_of_mover(mover, game->info.outcome), game->plies - i);
}

void lc0_write(Export *export, const GameRecord *game) {
    Game history = {0};
    Board start;
    packed_to_board(&game->start, &start);
    Status status = game_reset(&history, &start, NULL);
    for (size_t i = 0; i < record_positions(game) && status == OK; i++) {
        write_position(export, game, &history);
        if (i < game->plies) status = game_push(&history, game->moves[i], NULL);
    }
    export->out.failed |= status != OK;
    game_free(&history);
}
