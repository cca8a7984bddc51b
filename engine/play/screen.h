/* screen.h: a board in text. */
#pragma once
#include <stdio.h>

#include "chess/game.h"

typedef struct {
    bool flipped;   /* Black at the bottom. */
    bool color;     /* Escape codes, which also mark the last move and a check. */
    bool figurines; /* Unicode pieces in place of letters; needs colour to tell the sides apart. */
} ScreenStyle;

void screen_draw(FILE *out, const Game *game, ScreenStyle style);
