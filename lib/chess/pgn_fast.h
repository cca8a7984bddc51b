/* pgn_fast.h: the quick path through tidy movetext. Private to pgn_moves.c.
 *
 * Games use the same few thousand words over and over, so what each says is remembered, and the
 * move is found backwards from its target square.
 * Whatever is rare, or in any doubt, is left to the general path. */
#pragma once
#include "chess/pgn_scan.h"
#include "chess/san_parse.h"

enum { WORD_CACHE_BITS = 13 };

typedef struct {
    uint64_t key;                  /* The word's bytes; 0 in an empty slot. */
    Bitboard origins[COLOR_COUNT]; /* Where the move could start, were the board empty. */
    uint8_t to, type;
    uint8_t refused; /* What may not stand on the target. */
} CachedWord;

typedef struct {
    /* The first word to claim a pair keeps its place, as common words tend to come first. */
    _Alignas(64) CachedWord words[1 << WORD_CACHE_BITS][2];
    Bitboard straight[SQUARE_COUNT], diagonal[SQUARE_COUNT]; /* Lines on an empty board. */
} WordCache;

void word_cache_init(WordCache *cache); /* Takes a zeroed cache. */
/* Remembers a word that the general path has read, if the quick path can play it. */
void word_cache_add(WordCache *cache, TextSpan text, const SanWord *word);

/* Plays main-line moves, with their numbers and clocks, for as long as they are plain. */
void pgn_fast_moves(const WordCache *cache, PgnCursor *cursor, Board *board, GameRecord *game);
