/* view.h: a position as a net sees it. Encoders and heads put every square through the same view,
 * so the net never knows that the board was flipped or mirrored. */
#pragma once
#include "chess/board.h"
#include "chess/sample.h"
#include "nnue/features.h"

enum { VIEW_MIRROR_FILES = 7, VIEW_FLIP_RANKS = 56, VIEW_FIFTY_MOVES_UNIT = 99 };

typedef struct {
    const Sample *sample;
    Board board; /* The real one; unset where all who read the view do with sample->board. */
    Color us;    /* Who plays up the board: the mover, or always White. */
    int flip;    /* What squares are XORed with. */
    int history_boards;
    bool hide_history, hide_ratings, hide_clocks;
    const FeatureSet *features;
    CpuLevel cpu;
} View;

static inline Square view_square(const View *view, Square s) { return s ^ view->flip; }

/* Side 0 is ours and side 1 theirs. */
static inline Color view_color(const View *view, int side) { return (Color)((int)view->us ^ side); }

static inline Bitboard view_bits(const View *view, Bitboard b) {
    if (view->flip & VIEW_FLIP_RANKS) b = bb_flip_ranks(b);
    if (view->flip & VIEW_MIRROR_FILES) {
        b = (b >> 1 & BB_FILE_A * 0x55) | (b & BB_FILE_A * 0x55) << 1;
        b = (b >> 2 & BB_FILE_A * 0x33) | (b & BB_FILE_A * 0x33) << 2;
        b = (b >> 4 & BB_FILE_A * 0x0F) | (b & BB_FILE_A * 0x0F) << 4;
    }
    return b;
}

/* 0 for an empty square, 1 to 6 for our pawn to king, 7 to 12 for theirs. s is a real square. */
static inline int view_square_state(const View *view, Square s) {
    const Piece p = view->board.squares[s];
    if (p == NO_PIECE) return 0;
    return 1 + (int)piece_type(p) + (piece_color(p) == view->us ? 0 : PIECE_TYPE_COUNT);
}

/* The fifty-move count on the scale that lc0 trains with. */
static inline float view_fifty_moves(const View *view) {
    return (float)view->board.halfmove_clock / VIEW_FIFTY_MOVES_UNIT;
}

enum { SQUARE_STATES = 1 + 2 * PIECE_TYPE_COUNT };
