/* row.h: the game or position in a row of CSV or EPD. */
#pragma once
#include "chess/pgn_scan.h"
#include "pgn2bin/formats/row_reader.h"

/* Gives the row's tags, those inside its moves included, and a cursor at its moves. */
void row_open(const TableRow *row, PgnTags *tags, GameInfo *info, PgnCursor *cursor);
/* Adds what the other cells say to the game made of the moves: an eval, a best move, a solution. */
MUST_CHECK Status row_add_labels(const TableRow *row, GameRecord *game, Error *err);
