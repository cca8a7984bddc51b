/* pgn_evals.h: the evals in a game's comments. They are gathered as written, and get their unit and
 * side together once the game has ended. Private to the PGN parser. */
#pragma once
#include "chess/pgn_fields.h"
#include "chess/pgn_unread.h"
#include "chess/score.h"

/* In order of preference, where a position has several. */
typedef enum {
    FORM_COMMAND, /* [%eval 0.31] or [%eval 31,18], of the position after the move. */
    FORM_PROFILE, /* ChessBase's [%evp], which lists the whole game. */
    FORM_TCEC,    /* wv=0.31. This and the rest are of the position that was searched. */
    FORM_ENGINE,  /* +0.31/12 0.5s, from the mover's side. */
    FORM_LOOSE,   /* 0.31/12 5 or +0.31, which some programs write from White's side. */
    FORM_COUNT
} EvalForm;

typedef struct {
    WrittenScore score;
    uint16_t index; /* Of the position. */
    uint8_t form;
    bool has_depth;
} WrittenEval;

typedef struct {
    TextSpan first[FORM_COUNT]; /* For messages. */
    size_t count;
    bool follows_move; /* CCRL's "(move) [%eval ...]", which is from the side that moved. */
    const PgnTags *tags;
    WrittenEval items[2 * RECORD_MAX_PLIES];
} GameEvals;

void game_evals_clear(GameEvals *evals, const PgnTags *tags);
/* A short cut for a comment that starts as most do, " [%eval -0.31]". Returns the bytes read, or 0.
 */
size_t game_evals_read_lichess(GameEvals *evals, TextSpan comment, size_t plies);
/* These take a command's argument, or a comment with no command, after `plies` moves. */
void game_evals_read_command(GameEvals *evals, TextSpan text, size_t plies, PgnUnread *unread);
void game_evals_read_profile(GameEvals *evals, TextSpan text, PgnUnread *unread);
void game_evals_read_prose(GameEvals *evals, TextSpan text, size_t plies);
void game_evals_store(const GameEvals *evals, EvalConventions stated, GameRecord *game,
                      PgnUnread *unread);
