/* seal.h: a move's index under encryption, with the proof that it is below the number of legal
 * moves. docs/chain-protocol.md has the maths, and the letters here are its. Neither the time taken
 * nor the memory touched depends on the index. */
#pragma once
#include "chain/evm/curve.h"
#include "chess/movegen.h"

/* Where a proof is good, and nowhere else. */
typedef struct {
    uint64_t chain_id;
    Address contract;
    uint64_t game_id, ply;
    Word board;
    Address sender;
    int move_count;
} SealPlace;

typedef struct {
    Coordinates c, d;
} SealedMove;

typedef struct {
    Word first_challenge, responses[MAX_MOVES]; /* e[0], and s for each legal move. */
} Ring;

/* Laid out as the contract takes it. */
typedef struct {
    Coordinates a, b, scaled_c, scaled_d;
    Word z1, z2;
    Ring ring;
} MoveProof;

static inline size_t ring_words(int move_count) { return 1 + (size_t)move_count; }

/* For the holder of the secret of `receiver`. */
MUST_CHECK Status seal_move(const SealPlace *place, const Coordinates *receiver, const Word *r,
                            int index, SealedMove *sealed, MoveProof *proof, Error *err);
/* For nobody, until r is published. */
MUST_CHECK Status seal_ballot(const SealPlace *place, const Word *r, int index, Coordinates *ballot,
                              Ring *ring, Error *err);

/* The index that the receiver's secret x finds, or -1. */
int seal_read(const SealedMove *sealed, const Word *x, int move_count);
/* Whether C was made from r and that index. */
bool seal_matches(const Coordinates *c, const Word *r, int index);
