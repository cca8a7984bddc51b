#include "pgn2bin/label/query.h"

#include <stdlib.h>
#include <string.h>

#include "chess/fen.h"
#include "chess/move_text.h"

Query query_after(const Board *before, Move arrival, bool chess960) {
    Query query = {.board = *before, .chess960 = chess960, .before = *before, .arrival = arrival};
    board_make(&query.board, arrival);
    return query;
}

/* With no history: a net sees only the position, and Stockfish counts the moves of a queued
 * `position` among the nodes of the search under way, which would make labels depend on timing.
 * UCI has no depth 0, but it is what a search of one move to depth 1 does after that move. */
Status query_send(UciClient *client, const LabelSettings *settings, const Query *query,
                  Error *err) {
    UciPosition position = {.start = &query->board, .chess960 = query->chess960};
    UciLimits limits = {.nodes = settings->nodes, .depth = settings->depth};
    if (is_quiescence(settings)) {
        position.start = &query->before;
        limits = (UciLimits){.depth = 1, .only_move = query->arrival};
    }
    return uci_go(client, &position, &limits, err);
}

static Move read_move(const Board *board, const char *text) {
    return move_from_uci(board, text, strlen(text));
}

static Status read_best(const LabelSettings *settings, const Board *board, const char *move,
                        Answer *answer, Error *err) {
    answer->best = read_move(board, move);
    if (answer->best != MOVE_NONE) return OK;
    char fen[FEN_SIZE];
    fen_write(board, fen);
    answer->was_illegal = true;
    return error_set(err, ERR_FORMAT, "%s: answered the illegal move '%s' in %s", settings->engine,
                     move, fen);
}

static WhiteEval white_eval(const UciReply *reply, Color mover) {
    if (!reply->has_score) return EVAL_NONE;
    if (!reply->is_mate) return eval_from_cp(mover == WHITE ? reply->score : -(long)reply->score);
    return eval_from_mate(reply->score > 0 ? mover : color_other(mover),
                          (unsigned long)labs(reply->score));
}

static Status read_quiescence(const LabelSettings *settings, const Query *query, UciReply *reply,
                              Answer *answer, Error *err) {
    if (read_move(&query->before, reply->move) != query->arrival)
        return error_set(err, ERR_FORMAT, "%s: ignores \"go searchmoves\", which --depth 0 needs",
                         settings->engine);
    /* The arrival was one of the winner's moves to mate. */
    if (reply->is_mate && reply->score > 1) reply->score--;
    answer->eval = white_eval(reply, board_side(&query->before));
    if (!reply->expected[0]) return OK;
    return read_best(settings, &query->board, reply->expected, answer, err);
}

Status query_receive(UciClient *client, const LabelSettings *settings, const Query *query,
                     Answer *answer, Error *err) {
    *answer = (Answer){.eval = EVAL_NONE, .best = MOVE_NONE};
    UciReply reply;
    TRY(uci_wait(client, (int64_t)(settings->timeout_s * 1000), &reply, err));
    if (is_quiescence(settings)) return read_quiescence(settings, query, &reply, answer, err);
    answer->eval = white_eval(&reply, board_side(&query->board));
    return read_best(settings, &query->board, reply.move, answer, err);
}

/* The last move hangs a bishop, so no engine plays it unasked. */
Status query_check_engine(UciClient *client, const LabelSettings *settings, Error *err) {
    if (!is_quiescence(settings)) return OK;
    Board board;
    board_start(&board);
    board_make(&board, read_move(&board, "e2e4"));
    board_make(&board, read_move(&board, "e7e5"));
    const Query query = query_after(&board, read_move(&board, "f1a6"), false);
    Answer answer;
    TRY(query_send(client, settings, &query, err));
    return query_receive(client, settings, &query, &answer, err);
}
