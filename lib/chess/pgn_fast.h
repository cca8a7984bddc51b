/* pgn_fast.h: the quick path through tidy movetext. Private to pgn_moves.c.
 *
 * Games use the same few thousand words over and over, so what each says is remembered, and the
 * move is found backwards from its target square with almost no branch that a game could make
 * unpredictable. Whatever is rare, or in any doubt, is left to the general path. */
#pragma once
#include "chess/pgn_scan.h"
#include "chess/san_parse.h"

enum { WORD_CACHE_BITS = 13 };

typedef struct {
    uint64_t key; /* The word's bytes; 0 in an empty slot. */
    uint8_t to, type;
    uint8_t files,
        ranks;     /* Where the piece may come from: a bit a file, and a rank or 8 for any. */
    uint8_t reach; /* A row of WordCache.origins, for White. */
    uint8_t is_pawn;
} CachedWord;

typedef struct {
    CachedWord words[1 << WORD_CACHE_BITS];
    Bitboard origins[10][SQUARE_COUNT]; /* Where a move could start on an empty board, by target. */
} WordCache;

void word_cache_init(WordCache *cache);
/* Remembers a word that the general path has read, if the quick path can play it. */
void word_cache_add(WordCache *cache, TextSpan text, const SanWord *word);

/* Plays main-line moves, with their numbers and clocks, for as long as they are plain. */
void pgn_fast_moves(const WordCache *cache, PgnCursor *cursor, Board *board, GameRecord *game);
