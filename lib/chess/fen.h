/* fen.h: positions as text. */
#pragma once
#include <stddef.h>

#include "chess/board.h"

#define FEN_START "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
enum { FEN_SIZE = 104 }; /* Holds any FEN and its NUL. */

/* Reads four to six fields, with castling as KQkq, X-FEN or Shredder's file letters, and applies
 * board_validate. On failure *b is untouched and err says what is wrong. */
MUST_CHECK Status fen_parse(const char *text, Board *b, Error *err);
/* The same for text that need not end in a NUL. With `used`, more may follow the position (as in
 * EPD, or UCI's "moves"), and *used is where that starts. */
MUST_CHECK Status fen_parse_span(const char *text, size_t length, Board *b, size_t *used,
                                 Error *err);

/* Both return the length. X-FEN is the usual FEN for every standard position. An en passant square
 * is written only when the capture is legal. */
size_t fen_write(const Board *b, char out[FEN_SIZE]);
size_t fen_write_shredder(const Board *b, char out[FEN_SIZE]);
