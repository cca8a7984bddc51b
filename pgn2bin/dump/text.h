/* text.h: a game as CSV rows or as a UCI line. */
#pragma once
#include "base/buffer.h"
#include "chess/record.h"

#define DUMP_CSV_HEADER "fen,move,result,eval,white_elo,black_elo,best,clock,speed,game,ply\n"

/* A row for each position that is not hidden. */
void dump_csv(Buffer *out, const GameRecord *game);
void dump_uci(Buffer *out, const GameRecord *game);
