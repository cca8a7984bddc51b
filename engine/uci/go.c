#include "engine/uci/go.h"

#include <string.h>

#include "base/parse.h"
#include "chess/move_text.h"
#include "engine/uci/output.h"
#include "engine/uci/words.h"

enum { WTIME, BTIME, WINC, BINC, MOVESTOGO, DEPTH, NODES, MATE, MOVETIME, PERFT, NUMBER_COUNT };
static const char *const number_names[] = {"wtime",     "btime", "winc",  "binc",
                                           "movestogo", "depth", "nodes", "mate",
                                           "movetime",  "perft", NULL};

typedef struct {
    bool given[NUMBER_COUNT];
    int64_t values[NUMBER_COUNT];
} Numbers;

/* A number that cannot be read counts as 0, which ends the search soon and never leaves it open. */
static void read_number(char **rest, int which, Numbers *numbers) {
    const char *word = words_next(rest);
    double value = 0;
    if (!word || !parse_double(word, &value))
        uci_note("go: %s needs a number", number_names[which]);
    numbers->given[which] = true;
    numbers->values[which] = (int64_t)CLAMP(value, -1e15, 1e15);
}

/* 0 stands for "not given", so what is given is at least 1. */
static int64_t limit_of(const Numbers *numbers, int which, int64_t most) {
    return numbers->given[which] ? CLAMP(numbers->values[which], 1, most) : 0;
}

static SearchLimits limits_for(const Numbers *numbers, Color side) {
    return (SearchLimits){
        .nodes = (uint64_t)limit_of(numbers, NODES, INT64_MAX),
        .depth = (int)limit_of(numbers, DEPTH, 1000),
        .mate = (int)limit_of(numbers, MATE, 1000),
        .movetime_ms = limit_of(numbers, MOVETIME, INT64_MAX),
        .has_clock = numbers->given[WTIME] || numbers->given[BTIME],
        .clock_ms = numbers->values[side == WHITE ? WTIME : BTIME],
        .opponent_clock_ms = numbers->values[side == WHITE ? BTIME : WTIME],
        .increment_ms = numbers->values[side == WHITE ? WINC : BINC],
        .moves_to_go = (int)CLAMP(numbers->values[MOVESTOGO], 0, 1000),
    };
}

static void add_root_move(const char *word, const Board *board, MoveList *list) {
    const Move move = move_from_uci(board, word, strlen(word));
    if (move == MOVE_NONE)
        uci_note("go: searchmoves: illegal move '%s'", word);
    else if (move_list_find(list, move) < 0)
        list->moves[list->count++] = move;
}

void go_parse(char *arguments, const Board *board, GoCommand *go) {
    *go = (GoCommand){0};
    Numbers numbers = {0};
    bool in_moves = false;
    for (const char *word; (word = words_next(&arguments));) {
        const int which = parse_choice(word, number_names);
        if (which >= 0)
            read_number(&arguments, which, &numbers);
        else if (strcmp(word, "infinite") == 0)
            go->infinite = true;
        else if (strcmp(word, "ponder") == 0)
            go->ponder = true;
        else if (strcmp(word, "searchmoves") == 0)
            in_moves = true;
        else if (in_moves)
            add_root_move(word, board, &go->root_moves);
        else
            uci_note("go: unknown word '%s'", word);
    }
    const SearchLimits limits = limits_for(&numbers, board_side(board));
    if (!go->infinite) go->limits = limits;
    go->infinite |=
        !(limits.nodes || limits.depth || limits.mate || limits.movetime_ms || limits.has_clock);
    go->perft = numbers.given[PERFT];
    go->perft_depth = (int)CLAMP(numbers.values[PERFT], 0, 1000);
}
