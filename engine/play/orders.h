/* orders.h: what a person types during a game: a move, or a word such as undo. */
#pragma once
#include "engine/play/table.h"

extern const char *const seat_names[]; /* By Seat; ends with NULL. */

/* May change the line. A failure is the person's to read, and leaves the game as it was. */
MUST_CHECK Status orders_obey(TerminalGame *table, char *line, Error *err);
