/* game_state.h: a two-player game as the contract `Games` holds it. */
#pragma once
#include "chain/client/blocks.h"
#include "chain/client/position.h"
#include "chain/client/seal.h"

#define TERMS_TYPE "(uint96,uint96,uint32,uint32,uint32,bool,bool)"
enum { TERMS_WORDS = 7 };

typedef struct {
    Word stake_wei, deposit_wei;
    uint32_t base_s, increment_s, window_s;
    bool is_sealed, is_seeded;
} Terms;

typedef enum { STAGE_SEATING = 1, STAGE_SALTING, STAGE_PLAYING, STAGE_OVER } GameStage;

typedef enum {
    PLAYER_ABSENT,
    PLAYER_SEATED,
    PLAYER_SALTED,
    PLAYER_OPENED_SEED,
    PLAYER_FORFEITED,
} PlayerProgress;

typedef struct {
    Address address; /* Zero for a seat that anyone may take. */
    uint64_t clock_s;
    PlayerProgress progress;
    Coordinates key;
    Word seed_commitment;
} PlayerState;

typedef struct {
    PublicRecord record;
    Terms terms;
    Address creator;
    GameStage stage;
    uint32_t ply;    /* Moves sent, a pending one included. */
    bool is_pending; /* The last of them is still sealed. */
    uint64_t deadline_s;
    int draw_offers; /* A bit for each Color. */
    SealedMove sealed;
    PlayerState players[COLOR_COUNT];
} GameState;

typedef struct {
    Word salts[COLOR_COUNT], seeds[COLOR_COUNT];
} Randomness;

void terms_encode(const Terms *terms, Word words[TERMS_WORDS]);
Terms terms_read(AbiReader *r);
json_t *terms_json(const Terms *terms);
Word terms_price_wei(const Terms *terms); /* What a player pays to sit down. */

/* Reads the session's tip too. `state` is zeroed, or is the last reading, which a failure keeps. */
MUST_CHECK Status game_state_read(Session *s, uint64_t id, GameState *state, Error *err);
/* By its creator and terms. */
bool game_state_is_same_game(const GameState *a, const GameState *b);
static inline Color game_state_mover(const GameState *state) { return (Color)(state->ply % 2); }
const char *game_stage_name(GameStage stage);

MUST_CHECK Status randomness_read(Session *s, uint64_t id, Randomness *out, Error *err);
/* The number that seeds a player's choice at that ply. */
uint64_t randomness_draw(const Word *seed, Word other_salt, uint64_t id, uint64_t ply);
Word randomness_commitment(const Word *seed, Address player);
