/* opening.h: where a generated game starts: a book's opening or the usual position, and then random
 * moves. Games are recorded from there on, so that no net is taught to play those. */
#pragma once
#include "base/rng.h"
#include "match/book.h"

enum { OPENING_RANDOM_PLIES = 8 };

/* Reads the book at `path`, warning of what it skips. With no path it gives the 960 starting
 * positions if chess960, and otherwise NULL. */
MUST_CHECK Status opening_book(const char *path, bool chess960, uint64_t seed, Book **out,
                               Error *err);

/* Sets `game` to one position, with no history, in which the game is not over. `book` may be NULL;
 * `index` picks its opening. */
MUST_CHECK Status opening_draw(const Book *book, int64_t index, int random_plies, Rng *rng,
                               Game *game, Error *err);
