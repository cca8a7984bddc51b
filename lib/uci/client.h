/* client.h: another UCI engine as a child process (see process.h). Every wait has a deadline.
 * A client belongs to one thread at a time. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"
#include "chess/board.h"

typedef struct UciClient UciClient;

/* Why the last call failed. After any but UCI_LATE, the engine is gone: close the client. */
typedef enum {
    UCI_NO_FAULT, /* It did not fail, or not through the engine's doing. */
    UCI_CRASHED,  /* It ended, or reported an error during a search. */
    UCI_STALLED,
    UCI_FLOODED, /* A line of 64 KiB, 32 MiB for one reply, or 1 MiB and no reply in time. */
    UCI_LATE,    /* Past its deadline, but it did answer `stop`. */
} UciFault;

typedef struct {
    int64_t ready_timeout_ms;  /* For `uciok` and each `readyok`. 0 means 30 s. */
    const atomic_bool *cancel; /* If given, a wait fails within 0.1 s of its turning true. */
} UciSettings;

/* Starts the engine (command.h has the syntax) and waits for `uciok`. Errors here and below start
 * with the command. `settings` may be NULL. */
MUST_CHECK Status uci_open(const char *command, const UciSettings *settings, UciClient **out,
                           Error *err);
void uci_close(UciClient *client); /* Accepts NULL. */

const char *uci_name(const UciClient *client); /* Its `id name`, or "". */
UciFault uci_fault(const UciClient *client);
pid_t uci_process_group(const UciClient *client); /* Of the engine and all that it has started. */

/* Names match in any letter case. An option that the engine did not list is an error, and so is a
 * value outside its range, which engines would ignore in silence. `value` is NULL for a button. */
MUST_CHECK Status uci_set_option(UciClient *client, const char *name, const char *value,
                                 Error *err);
/* `ucinewgame`, then waits for `readyok`. Call it after setting options: it fails, with
 * UCI_NO_FAULT, if the engine has reported an error, such as a net that it could not load. */
MUST_CHECK Status uci_new_game(UciClient *client, Error *err);

typedef struct {
    const Board *start;
    const Move *moves; /* Legal, played from `start`. */
    size_t move_count;
    bool chess960; /* UCI_Chess960 follows it; an error if the engine lacks that option. */
} UciPosition;

/* Zero is no limit. */
typedef struct {
    int64_t nodes, depth, movetime_ms;
    bool has_clock;
    int64_t time_ms[COLOR_COUNT], increment_ms[COLOR_COUNT], moves_to_go;
    Move only_move; /* For `searchmoves`. */
} UciLimits;

enum { UCI_MOVE_SIZE = 16 };

/* Moves are as the engine wrote them, cut to fit: move_from_uci tells if they are legal. */
typedef struct {
    char move[UCI_MOVE_SIZE];
    bool has_score, is_mate;
    int score; /* Of its first line, from the mover's side: centipawns, or moves to mate. */
    int depth;
    int64_t nodes;
    char expected[UCI_MOVE_SIZE]; /* The second move of that line, or "". */
} UciReply;

/* Sends a search and returns at once. Several may be sent ahead of their replies, which then come
 * in order, but UCI does not promise that an engine copes with that. */
MUST_CHECK Status uci_go(UciClient *client, const UciPosition *position, const UciLimits *limits,
                         Error *err);
/* Waits for the next `bestmove`. After timeout_ms it fails, having sent `stop` and waited up to a
 * second more to tell a late engine from a stalled one. */
MUST_CHECK Status uci_wait(UciClient *client, int64_t timeout_ms, UciReply *reply, Error *err);
