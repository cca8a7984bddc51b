#include "engine/play/screen.h"

/* From the 256-colour palette. Both sides' pieces must stand out on every square. */
enum {
    SHADE_LIGHT = 180,
    SHADE_DARK = 137,
    SHADE_LAST_MOVE = 143,
    SHADE_CHECK = 167,
    INK_WHITE = 231,
    INK_BLACK = 16,
};

static Bitboard last_move_squares(const Game *game) {
    if (game->plies == 0) return 0;
    const Move m = game->moves[game->plies - 1];
    return bb_square(move_from(m)) |
           bb_square(move_kind(m) == MOVE_CASTLING ? castling_king_to(m) : move_to(m));
}

static int shade_of(const Game *game, Square square) {
    const Board *board = game_board(game);
    if (square == board_king(board, board_side(board)) && board_in_check(board)) return SHADE_CHECK;
    if (bb_has(last_move_squares(game), square)) return SHADE_LAST_MOVE;
    return bb_has(BB_LIGHT_SQUARES, square) ? SHADE_LIGHT : SHADE_DARK;
}

static void draw_square(FILE *out, const Game *game, Square square, ScreenStyle style) {
    static const char *const figurines[] = {"♟", "♞", "♝", "♜", "♛", "♚", " "};
    const Piece piece = game_board(game)->squares[square];
    if (!style.color) {
        fprintf(out, " %c", piece_letter(piece));
        return;
    }
    const char letter[] = {piece == NO_PIECE ? ' ' : piece_letter(piece), '\0'};
    fprintf(out, "\033[48;5;%d;38;5;%dm %s \033[0m", shade_of(game, square),
            piece_color(piece) == WHITE ? INK_WHITE : INK_BLACK,
            style.figurines ? figurines[piece_type(piece)] : letter);
}

void screen_draw(FILE *out, const Game *game, ScreenStyle style) {
    const char *gap = style.color ? " " : "";
    fputc('\n', out);
    for (int row = 0; row < 8; row++) {
        const int rank = style.flipped ? row : 7 - row;
        fprintf(out, " %d ", rank + 1);
        for (int column = 0; column < 8; column++)
            draw_square(out, game, square_make(style.flipped ? 7 - column : column, rank), style);
        fputc('\n', out);
    }
    fputs("   ", out);
    for (int column = 0; column < 8; column++)
        fprintf(out, " %c%s", style.flipped ? 'h' - column : 'a' + column, gap);
    fputs("\n\n", out);
}
