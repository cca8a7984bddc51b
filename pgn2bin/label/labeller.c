#include "pgn2bin/label/labeller.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "chess/fen.h"
#include "chess/movegen.h"
#include "chess/see.h"
#include "chess/zobrist.h"
#include "pgn2bin/label/query.h"

/* Stockfish finishes a search before it starts the next, so at shallow depths it can be kept busy
 * while we read. UCI promises no such thing of other engines. */
enum { STOCKFISH_AHEAD = 16 };

typedef struct {
    Query query;
    size_t ply;
    bool is_detour; /* A random move away from the position at `ply`. */
    bool clears;    /* The engine must first forget what it was asked before. */
} LabelRequest;

struct Labeller {
    const LabelSettings *settings;
    const atomic_bool *cancel;
    UciClient *client;
    size_t ahead;
    size_t sent, answered; /* Of the requests. */
    bool was_illegal;      /* The last answer. */
    Hash *refused;         /* In this run of games. */
    size_t refused_count, refused_capacity;
    LabelRequest *requests;
    size_t request_count, request_capacity;
    GameRecord game, lone;
};

enum { OPTION_NAME_SIZE = 128 };

/* Returns the value, or NULL if this is no NAME=VALUE. */
static const char *split_option(const char *option, char name[OPTION_NAME_SIZE]) {
    const size_t length = strcspn(option, "=");
    snprintf(name, OPTION_NAME_SIZE, "%.*s", (int)length, option);
    return option[length] && length < OPTION_NAME_SIZE ? option + length + 1 : NULL;
}

static Status start_engine(Labeller *labeller, Error *err) {
    const OptionList *options = &labeller->settings->engine_options;
    uci_close(labeller->client);
    TRY(uci_open(labeller->settings->engine, &(UciSettings){.cancel = labeller->cancel},
                 &labeller->client, err));
    for (size_t i = 0; i < options->count; i++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(options->items[i], name);
        if (!value)
            return error_set(err, ERR_USAGE, "--option %s: write it as NAME=VALUE",
                             options->items[i]);
        TRY(uci_set_option(labeller->client, name, value, err));
    }
    return uci_new_game(labeller->client, err);
}

Status labeller_open(const LabelSettings *settings, const atomic_bool *cancel, Labeller **out,
                     Error *err) {
    Labeller *labeller = calloc(1, sizeof *labeller);
    *out = NULL;
    if (!labeller) return error_no_memory(err);
    labeller->settings = settings;
    labeller->cancel = cancel;
    Status status = start_engine(labeller, err);
    if (status == OK) status = query_check_engine(labeller->client, settings, err);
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
    free(labeller->refused);
    free(labeller);
}

const char *labeller_engine_name(const Labeller *labeller) { return uci_name(labeller->client); }

EngineIdentity labeller_engine_identity(const Labeller *labeller) {
    const OptionList *options = &labeller->settings->engine_options;
    EngineIdentity identity = engine_identity(labeller->settings->engine, labeller->client);
    for (size_t i = 0; i < options->count; i++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(options->items[i], name);
        if (value) engine_identity_add_option(&identity, name, value);
    }
    return identity;
}

/* A quiescence search does not always name such a move: it stands pat if its hash table or its
 * static eval already counts the gain. */
static bool can_win_material(const Board *board) {
    MoveList noisy;
    const Move *end = movegen_noisy(board, movegen_king_safety(board), noisy.moves);
    for (const Move *move = noisy.moves; move < end; move++)
        if (see_ge(board, *move, move_kind(*move) == MOVE_PROMOTION ? 0 : see_value(PAWN) / 2))
            return true;
    return false;
}

static bool is_worth_asking(const LabelSettings *settings, const Query *query) {
    const Board *board = &query->board;
    if ((settings->quiet && board_in_check(board)) || !movegen_has_move(board)) return false;
    if (!is_quiescence(settings)) return true;
    return query->arrival != MOVE_NONE && !(settings->quiet && can_win_material(board));
}

/* Depth 0 searches one move of a position, and an engine's hash table keeps that move's score as
 * the position's own. So the engine is cleared for each game, and when a root comes again. */
static bool needs_clear_engine(const Labeller *labeller, const Board *board, size_t ply) {
    if (!is_quiescence(labeller->settings)) return false;
    for (size_t i = labeller->request_count; i-- > 0;) {
        const LabelRequest *earlier = &labeller->requests[i];
        if (ply - earlier->ply > board->halfmove_clock) return false;
        if (zobrist_hash(&earlier->query.before) == zobrist_hash(board)) return true;
        if (earlier->clears) return false;
    }
    return true;
}

static void request(Labeller *labeller, const Query *query, size_t ply, bool is_detour) {
    if (!is_worth_asking(labeller->settings, query)) return;
    for (size_t i = 0; i < labeller->refused_count; i++)
        if (labeller->refused[i] == zobrist_hash(&query->board)) return;
    const bool clears = needs_clear_engine(labeller, &query->board, ply);
    labeller->requests[labeller->request_count++] = (LabelRequest){*query, ply, is_detour, clears};
}

static void request_detour(Labeller *labeller, const Query *from, size_t ply, Rng *rng) {
    MoveList legal;
    movegen_legal(&from->board, &legal);
    if (legal.count == 0) return;
    const Move move = legal.moves[rng_below(rng, (uint64_t)legal.count)];
    if (move == labeller->game.moves[ply]) return;
    const Query query = query_after(&from->board, move, from->chess960);
    request(labeller, &query, ply, true);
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
    Query now = {.chess960 = game->start.chess960, .arrival = MOVE_NONE};
    packed_to_board(&game->start, &now.board);
    for (size_t i = 0; i < positions; i++) {
        const bool is_past_opening =
            game->plies == 0 || (int64_t)(game->start.ply + i) >= settings->skip_plies;
        if (!game->hidden[i] && is_past_opening && rng_uniform(rng) < settings->fraction) {
            request(labeller, &now, i, false);
            if (rng_uniform(rng) < settings->random_moves) request_detour(labeller, &now, i, rng);
        }
        game->hidden[i] = 1;
        if (i < game->plies) now = query_after(&now.board, game->moves[i], now.chess960);
    }
    return OK;
}

static Status send(Labeller *labeller, const LabelRequest *request, Error *err) {
    return query_send(labeller->client, labeller->settings, &request->query, err);
}

static Status receive(Labeller *labeller, const LabelRequest *request, Answer *answer, Error *err) {
    const Status status =
        query_receive(labeller->client, labeller->settings, &request->query, answer, err);
    labeller->was_illegal = answer->was_illegal;
    return status;
}

static Status take_answer(Labeller *labeller, const LabelRequest *request, Buffer *out,
                          Error *err) {
    Answer answer;
    TRY(receive(labeller, request, &answer, err));
    PackedBoard position;
    packed_from_board(&position, &request->query.board);
    if (labeller->settings->quiet && !position_is_quiet(&position, answer.best)) return OK;
    GameRecord *record = request->is_detour ? &labeller->lone : &labeller->game;
    const size_t index = request->is_detour ? 0 : request->ply;
    if (request->is_detour) {
        record_clear(record);
        record->id = labeller->game.id;
        record->start = position;
        record->start.chess960 = labeller->game.start.chess960;
        record_add_streams(record, STREAM_EVALS | STREAM_BEST);
    }
    record->evals[index] = answer.eval;
    record->best[index] = answer.best;
    record->hidden[index] = 0;
    if (request->is_detour) stored_game_encode(out, record);
    return OK;
}

static Status send_ahead(Labeller *labeller, Error *err) {
    const size_t end = MIN(labeller->request_count, labeller->answered + labeller->ahead);
    for (; labeller->sent < end; labeller->sent++) {
        const LabelRequest *request = &labeller->requests[labeller->sent];
        if (request->clears && labeller->answered < labeller->sent) break;
        if (request->clears) TRY(uci_new_game(labeller->client, err));
        TRY(send(labeller, request, err));
    }
    return OK;
}

static Status label_game(Labeller *labeller, const StoredGame *stored, Rng *rng, Labelled *out,
                         Error *err) {
    GameRecord *game = &labeller->game;
    if (!stored_game_to_record(stored, game))
        return error_set(
            err, ERR_FORMAT,
            "the data set holds an illegal move or position; see plykiln-pgn2bin verify");
    TRY(plan(labeller, rng, err));
    const size_t count = labeller->request_count;
    for (labeller->sent = labeller->answered = 0; labeller->answered < count;
         labeller->answered++) {
        TRY(send_ahead(labeller, err));
        TRY(take_answer(labeller, &labeller->requests[labeller->answered], &out->games, err));
    }
    out->searches += count;
    out->lone += game->plies == 0 && is_quiescence(labeller->settings);
    if (memchr(game->hidden, 0, record_positions(game))) stored_game_encode(&out->games, game);
    return buffer_status(&out->games, err);
}

static Status label_games(Labeller *labeller, const Buffer *games, Rng rng, Labelled *out,
                          Error *err) {
    buffer_truncate(&out->games, 0);
    out->searches = out->lone = labeller->sent = labeller->answered = 0;
    TRY(labeller->client ? uci_new_game(labeller->client, err) : start_engine(labeller, err));
    StoredGame game;
    for (size_t offset = 0; offset < games->size; offset += game.size) {
        if (*labeller->cancel) return error_set(err, ERR_IO, "interrupted");
        stored_game_parse((const uint8_t *)games->data + offset, games->size - offset, &game);
        TRY(label_game(labeller, &game, &rng, out, err));
    }
    return OK;
}

/* Not an engine that is merely slow: a longer --timeout would get its answer. */
static bool engine_has_failed(const Labeller *labeller) {
    const UciFault fault = uci_fault(labeller->client);
    return labeller->was_illegal || (fault != UCI_NO_FAULT && fault != UCI_LATE);
}

static Status try_alone(Labeller *labeller, const LabelRequest *request, Error *err) {
    Answer answer;
    TRY(send(labeller, request, err));
    return receive(labeller, request, &answer, err);
}

/* After a failure: the unanswered position that a fresh engine fails on too, having just searched
 * a usual one. NULL if there is none, and the engine itself is at fault. */
static const Board *find_culprit(Labeller *labeller, Error *cause) {
    Board start;
    board_start(&start);
    MoveList legal;
    movegen_legal(&start, &legal);
    const LabelRequest usual = {.query = is_quiescence(labeller->settings)
                                             ? query_after(&start, legal.moves[0], false)
                                             : (Query){.board = start}};
    if (labeller->answered == labeller->sent || !engine_has_failed(labeller) ||
        start_engine(labeller, cause) != OK || try_alone(labeller, &usual, cause) != OK)
        return NULL;
    for (size_t i = labeller->answered; i < labeller->sent; i++)
        if (try_alone(labeller, &labeller->requests[i], cause) != OK)
            return engine_has_failed(labeller) ? &labeller->requests[i].query.board : NULL;
    return NULL;
}

/* The games start again without a refused position, so their labels do not depend on how far the
 * engine had got. */
Status labeller_run(Labeller *labeller, const Buffer *games, Rng rng, Labelled *out, Error *err) {
    out->refused = labeller->refused_count = 0;
    for (Status status; (status = label_games(labeller, games, rng, out, err)) != OK;) {
        Error cause;
        const Board *culprit = find_culprit(labeller, &cause);
        if (!culprit) return status;
        TRY(array_reserve(&labeller->refused, &labeller->refused_capacity,
                          labeller->refused_count + 1, sizeof(Hash), err));
        labeller->refused[labeller->refused_count++] = zobrist_hash(culprit);
        char fen[FEN_SIZE];
        fen_write(culprit, fen);
        if (out->refused++ == 0)
            error_set(&out->first_refusal, ERR_FORMAT, "%s: %s", fen, cause.message);
        TRY(start_engine(labeller, err));
    }
    return OK;
}
