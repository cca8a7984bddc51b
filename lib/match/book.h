/* book.h: the openings that games start from. A Book does not change once it is made. */
#pragma once
#include "chess/game.h"
#include "match/skips.h"

enum { BOOK_MAX_OPENINGS = 1 << 24, BOOK_MAX_PLIES = 1024 };

typedef struct Book Book;

/* EPD or PGN, told by content, and packed in any way that base/input.h reads. Games are cut after
 * max_plies. Damaged and finished ones are skipped, and a file with nothing else is an error.
 * Openings that lead to the same position count as one. */
MUST_CHECK Status book_read(const char *path, size_t max_plies, uint64_t seed, Book **out,
                            Skips *skips, Error *err);
/* A thousand short balanced lines, or the 960 starting positions. */
MUST_CHECK Status book_built_in(bool chess960, uint64_t seed, Book **out, Error *err);
void book_free(Book *book); /* Accepts NULL. */

/* Sets up the opening for that pair of games. Openings come in an order drawn from the seed. When
 * they run out, a file's repeat, and the built-in ones are extended by a random move each side. */
MUST_CHECK Status book_opening(const Book *book, int64_t pair, Game *game, Error *err);
/* How many pairs get an opening of their own. */
int64_t book_capacity(const Book *book);
bool book_is_chess960(const Book *book);
uint64_t book_fingerprint(const Book *book); /* Of the openings and their order. */
