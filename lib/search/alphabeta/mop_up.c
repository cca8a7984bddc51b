#include "search/alphabeta/mop_up.h"

#include <stdlib.h>

#include "base/macros.h"
#include "chess/see.h"

/* With the material, this puts the least value near a net's, so that the last capture is no loss.
 */
enum { BASE = 1080, PER_STEP_FROM_CORNER = 60, PER_STEP_BETWEEN_KINGS = 30, MAX_MATERIAL = 3000 };

static int to_edge(int coordinate) { return MIN(coordinate, 7 - coordinate); }

int mop_up_value(const Board *b) {
    const Color winner = bb_count(b->by_color[WHITE]) > 1 ? WHITE : BLACK;
    int material = 0;
    for (PieceType type = PAWN; type < KING; type++)
        material += see_value(type) * bb_count(board_pieces(b, winner, type));
    const Square king = board_king(b, winner), bare = board_king(b, color_other(winner));
    const int from_corner = to_edge(square_file(bare)) + to_edge(square_rank(bare));
    const int apart =
        abs(square_file(king) - square_file(bare)) + abs(square_rank(king) - square_rank(bare));
    const int value = BASE + MIN(material, MAX_MATERIAL) - PER_STEP_FROM_CORNER * from_corner -
                      PER_STEP_BETWEEN_KINGS * apart;
    return board_side(b) == winner ? value : -value;
}
