/* move_text.h: moves as UCI text, both ways, and written as SAN. */
#pragma once
#include <stddef.h>

#include "chess/board.h"

enum { MOVE_TEXT_SIZE = 8 }; /* Holds any move in either form, and its NUL. */

/* Returns the length. MOVE_NONE is "0000". Castling is e1g1, or king-takes-rook if `chess960` or
 * if the king or the rook is off its standard square. */
size_t move_to_uci(Move m, bool chess960, char out[MOVE_TEXT_SIZE]);
/* The legal move that the text names, or MOVE_NONE. Takes both ways to write castling. */
Move move_from_uci(const Board *b, const char *text, size_t length);

/* Writes a legal move with its + or #, and returns the length. */
size_t move_to_san(const Board *b, Move m, char out[MOVE_TEXT_SIZE]);

/* Writes two characters and returns the end. */
char *square_write(Square s, char *out);
/* Reads two characters such as "e4"; NO_SQUARE if they are not a square. */
Square square_parse(const char *text);
