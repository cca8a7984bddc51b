/* text.h: a game as CSV rows, a UCI line or PGN. */
#pragma once
#include "pgn2bin/formats/export.h"

#define DUMP_CSV_HEADER "fen,move,result,eval,white_elo,black_elo,best,clock,speed,game,ply\n"

/* A row for each position that is not hidden. */
void dump_csv(Export *export, const GameRecord *game);
void dump_uci(Export *export, const GameRecord *game);
/* With all that is needed to read it back as it was. */
void dump_pgn(Export *export, const GameRecord *game);
