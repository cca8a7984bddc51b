/* chain.h: joining positions that follow on from each other into games. */
#pragma once
#include "chess/record.h"

/* Whether the pieces and the side to move are the same. */
bool boards_match(const Board *a, const Board *b);
/* The legal move that leads from one to a match of the other, or MOVE_NONE. */
Move move_between(const Board *from, const Board *to);
/* Appends `row`, a game of one move, with its labels. */
void chain_push(GameRecord *game, const GameRecord *row);
/* Appends a move that is only known from the positions around it. */
void chain_push_hidden(GameRecord *game, Move move);
