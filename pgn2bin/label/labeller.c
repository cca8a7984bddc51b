#include "pgn2bin/label/labeller.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/movegen.h"

/* Stockfish finishes a search before it starts the next, so at shallow depths it can be kept busy
 * while we read. UCI promises no such thing of other engines. */
enum { STOCKFISH_AHEAD = 16 };

typedef struct {
    Board board;
    size_t ply;
    bool is_detour; /* A random move away from the position at `ply`. */
} LabelRequest;

struct Labeller {
    const LabelSettings *settings;
    UciClient *client;
    size_t ahead;
    LabelRequest *requests;
    size_t request_count, request_capacity;
    GameRecord game, lone;
};

static Status set_option(UciClient *client, const char *option, Error *err) {
    char name[128];
    const size_t length = strcspn(option, "=");
    if (!option[length] || length >= sizeof name)
        return error_set(err, ERR_USAGE, "--option %s: write it as NAME=VALUE", option);
    snprintf(name, sizeof name, "%.*s", (int)length, option);
    return uci_set_option(client, name, option + length + 1, err);
}

Status labeller_open(const LabelSettings *settings, const atomic_bool *cancel, Labeller **out,
                     Error *err) {
    Labeller *labeller = calloc(1, sizeof *labeller);
    *out = NULL;
    if (!labeller) return error_no_memory(err);
    labeller->settings = settings;
    Status status =
        uci_open(settings->engine, &(UciSettings){.cancel = cancel}, &labeller->client, err);
    for (size_t i = 0; i < settings->engine_options.count && status == OK; i++)
        status = set_option(labeller->client, settings->engine_options.items[i], err);
    if (status != OK) {
        labeller_close(labeller);
        return status;
    }
    const bool is_stockfish = strncmp(uci_name(labeller->client), "Stockfish", 9) == 0;
    labeller->ahead = settings->ahead > 0 ? (size_t)settings->ahead
                      : is_stockfish      ? STOCKFISH_AHEAD
                                          : 1;
    *out = labeller;
    return OK;
}

void labeller_close(Labeller *labeller) {
    if (!labeller) return;
    uci_close(labeller->client);
    free(labeller->requests);
    free(labeller);
}

const char *labeller_engine_name(const Labeller *labeller) { return uci_name(labeller->client); }
Status labeller_reset(Labeller *labeller, Error *err) {
    return uci_new_game(labeller->client, err);
}

static void request(Labeller *labeller, const Board *board, size_t ply, bool is_detour) {
    if ((labeller->settings->quiet && board_in_check(board)) || !movegen_has_move(board)) return;
    labeller->requests[labeller->request_count++] = (LabelRequest){*board, ply, is_detour};
}

static void request_detour(Labeller *labeller, Board board, size_t ply, Rng *rng) {
    MoveList legal;
    movegen_legal(&board, &legal);
    if (legal.count == 0) return;
    const Move move = legal.moves[rng_below(rng, (uint64_t)legal.count)];
    if (move == labeller->game.moves[ply]) return;
    board_make(&board, move);
    request(labeller, &board, ply, true);
}

/* Hides every position; an answer that is wanted brings its own back. */
static Status plan(Labeller *labeller, Rng *rng, Error *err) {
    const LabelSettings *settings = labeller->settings;
    GameRecord *game = &labeller->game;
    const size_t positions = record_positions(game);
    TRY(array_reserve(&labeller->requests, &labeller->request_capacity, 2 * positions,
                      sizeof(LabelRequest), err));
    labeller->request_count = 0;
    record_add_streams(game, STREAM_EVALS | STREAM_BEST | STREAM_HIDDEN);
    Board board;
    packed_to_board(&game->start, &board);
    for (size_t i = 0; i < positions; i++) {
        const bool is_past_opening =
            game->plies == 0 || (int64_t)(game->start.ply + i) >= settings->skip_plies;
        if (!game->hidden[i] && is_past_opening && rng_uniform(rng) < settings->fraction) {
            request(labeller, &board, i, false);
            if (rng_uniform(rng) < settings->random_moves) request_detour(labeller, board, i, rng);
        }
        game->hidden[i] = 1;
        if (i < game->plies) board_make(&board, game->moves[i]);
    }
    return OK;
}

/* With no history: a net sees only the position, and Stockfish counts the moves of a queued
 * `position` among the nodes of the search under way, which would make labels depend on timing. */
static Status send(Labeller *labeller, const LabelRequest *request, Error *err) {
    const UciPosition position = {.start = &request->board,
                                  .chess960 = labeller->game.start.chess960};
    const UciLimits limits = {.nodes = labeller->settings->nodes,
                              .depth = labeller->settings->depth};
    return uci_go(labeller->client, &position, &limits, err);
}

static Status receive(Labeller *labeller, const Board *board, WhiteEval *eval, Move *best,
                      Error *err) {
    UciReply reply;
    TRY(uci_wait(labeller->client, (int64_t)(labeller->settings->timeout_s * 1000), &reply, err));
    *best = move_from_uci(board, reply.move, strlen(reply.move));
    if (*best == MOVE_NONE) {
        char fen[FEN_SIZE];
        fen_write(board, fen);
        return error_set(err, ERR_FORMAT, "%s: answered the illegal move '%s' in %s",
                         labeller->settings->engine, reply.move, fen);
    }
    const Color us = board_side(board);
    if (!reply.has_score)
        *eval = EVAL_NONE;
    else if (reply.is_mate)
        *eval = eval_from_mate(reply.score > 0 ? us : color_other(us),
                               (unsigned long)labs(reply.score));
    else
        *eval = eval_from_cp(us == WHITE ? reply.score : -(long)reply.score);
    return OK;
}

static Status take_answer(Labeller *labeller, const LabelRequest *request, Buffer *out,
                          Error *err) {
    WhiteEval eval = EVAL_NONE;
    Move best;
    TRY(receive(labeller, &request->board, &eval, &best, err));
    const bool is_noisy =
        move_is_capture(&request->board, best) || move_kind(best) == MOVE_PROMOTION;
    if (labeller->settings->quiet && is_noisy) return OK;
    GameRecord *record = request->is_detour ? &labeller->lone : &labeller->game;
    const size_t index = request->is_detour ? 0 : request->ply;
    if (request->is_detour) {
        record_clear(record);
        record->id = labeller->game.id;
        packed_from_board(&record->start, &request->board);
        record->start.chess960 = labeller->game.start.chess960;
        record_add_streams(record, STREAM_EVALS | STREAM_BEST);
    }
    record->evals[index] = eval;
    record->best[index] = best;
    record->hidden[index] = 0;
    if (request->is_detour) stored_game_encode(out, record);
    return OK;
}

Status labeller_run(Labeller *labeller, const StoredGame *stored, Rng *rng, Buffer *out,
                    uint64_t *searches, Error *err) {
    GameRecord *game = &labeller->game;
    if (!stored_game_to_record(stored, game))
        return error_set(
            err, ERR_FORMAT,
            "the data set holds an illegal move or position; see plykiln-pgn2bin verify");
    TRY(plan(labeller, rng, err));
    const size_t count = labeller->request_count, ahead = labeller->ahead;
    for (size_t sent = 0, answered = 0; answered < count; answered++) {
        for (; sent < count && sent - answered < ahead; sent++)
            TRY(send(labeller, &labeller->requests[sent], err));
        TRY(take_answer(labeller, &labeller->requests[answered], out, err));
    }
    *searches += count;
    if (memchr(game->hidden, 0, record_positions(game))) stored_game_encode(out, game);
    return buffer_status(out, err);
}
