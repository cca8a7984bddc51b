/* seat.h: an account's view of one two-player game, and what it can do there. */
#pragma once
#include "chain/client/game_state.h"
#include "chain/client/score_sheet.h"
#include "chain/client/secret_store.h"

enum { NO_SIDE = -1 };

/* Start from `Seat seat = {session, id}`. */
typedef struct {
    Session *session;
    uint64_t id;
    GameState state;
    int side; /* The Color that bears the account's address, seated or not; or NO_SIDE. */
    ScoreSheet sheet;
    GameSecret secret;
    bool does_without_secret; /* See seat_has_secret. */
    bool is_renumbered;       /* Why seat_refresh failed: the id is now that of another game. */
    uint64_t moves_sent, move_gas; /* The gas includes openings that no move carried. */
} Seat;

/* A pending move as one of its players reads it. Wipe it after use. */
typedef struct {
    Word secret; /* x, or the sender's r. */
    int index;
    Move move;
} SealOpening;

void seat_close(Seat *seat);
/* Reads the state. Everything below goes by the last reading. */
MUST_CHECK Status seat_refresh(Seat *seat, Error *err);
MUST_CHECK Status seat_update_sheet(Seat *seat, Error *err);
bool seat_is_taken(const Seat *seat);
/* Fails unless it is taken. */
MUST_CHECK Status seat_check_taken(const Seat *seat, Error *err);
MUST_CHECK Status seat_load_secret(Seat *seat, Error *err);
/* The same, but for a seat that does without it, a missing secret is only a warning. */
MUST_CHECK Status seat_has_secret(Seat *seat, bool *has, Error *err);
/* Whether a move is pending, and the seat is taken and has its secret. */
MUST_CHECK Status seat_can_read_pending(Seat *seat, bool *can, Error *err);

/* Makes a game and sits down in it. A zero opponent is anyone. */
MUST_CHECK Status seat_start(Session *s, const Terms *terms, Color side, Address opponent,
                             uint64_t *id, Error *err);
MUST_CHECK Status seat_join(Seat *seat, Error *err);
bool seat_owes_salt(const Seat *seat);
MUST_CHECK Status seat_post_salt(Seat *seat, Error *err);

/* Needs a pending move and a taken seat. */
MUST_CHECK Status seat_read_pending(Seat *seat, SealOpening *opening, Error *err);
/* The game as this player knows it: with a pending move played. `game` is as game_copy takes it. */
MUST_CHECK Status seat_known_game(Seat *seat, Game *game, Error *err);
MUST_CHECK Status seat_open_pending(Seat *seat, Error *err);
/* A legal move on the known game's board, sealed if the terms say so. */
MUST_CHECK Status seat_move(Seat *seat, const Board *board, Move move, Word intent, Error *err);
MUST_CHECK Status seat_open_seed(Seat *seat, Error *err);
/* For the functions of `Games` that take only the id. */
MUST_CHECK Status seat_send(Seat *seat, const char *signature, Error *err);

/* The state and the moves, with a pending one if this player can read it. */
MUST_CHECK Status seat_json(Seat *seat, json_t **out, Error *err);
