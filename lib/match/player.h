/* player.h: an entrant at one board. A Player belongs to one thread. */
#pragma once
#include "chess/game.h"
#include "match/entrant.h"
#include "search/evaluator.h"
#include "search/report.h"
#include "search/search_limits.h"
#include "uci/identity.h"

/* The journal stores these by name. */
typedef enum {
    FORFEIT_NONE,
    FORFEIT_CRASH,
    FORFEIT_STALL,
    FORFEIT_TIME,
    FORFEIT_ILLEGAL_MOVE,
    FORFEIT_FLOOD,
    FORFEIT_COUNT
} Forfeit;
extern const char *const forfeit_names[FORFEIT_COUNT + 1]; /* Ends with NULL. */

typedef struct {
    const Game *game;
    bool chess960;
    /* The clocks, which count only if the player's limit has one. */
    int64_t time_ms[COLOR_COUNT], increment_ms[COLOR_COUNT], moves_to_go;
    uint16_t elo[COLOR_COUNT]; /* For a net under UCI_LimitStrength with no UCI_Elo; or zeros. */
    int64_t margin_ms;         /* By how much the clock may be overstepped. */
} Turn;

typedef struct {
    Move move; /* Legal. */
    bool has_score;
    SearchScore score; /* From the mover's side. */
    int depth;
} Choice;

/* When a call fails by the player's own fault, `forfeit` says which, and the player is fit for
 * another game. Any other failure is ours, and final. */
typedef struct Player Player;
struct Player {
    Status (*new_game)(Player *self, uint64_t seed, Error *err);
    Status (*choose)(Player *self, const Turn *turn, Choice *choice, Error *err);
    void (*close)(Player *self);
    const Entrant *entrant;
    Forfeit forfeit;
};

/* In both, signals->stop ends any search or wait, and the arguments must outlive the player. */
MUST_CHECK Status player_open_net(const Entrant *entrant, Evaluator *evaluator,
                                  SearchSignals *signals, Player **out, Error *err);
/* timeout_ms bounds each wait that no time limit bounds. 0 chooses one to suit the limit. */
MUST_CHECK Status player_open_engine(const Entrant *entrant, int64_t timeout_ms,
                                     SearchSignals *signals, Player **out, Error *err);
/* Starts the engine once, to see what runs. */
MUST_CHECK Status player_identify_engine(const Entrant *entrant, int64_t timeout_ms,
                                         EngineIdentity *identity, Error *err);
