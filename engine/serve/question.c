#include "engine/serve/question.h"

#include <string.h>

#include "base/parse.h"
#include "chess/fen.h"
#include "engine/core/levels.h"
#include "engine/core/move_input.h"
#include "search/nets.h"

enum { MAX_DEPTH = 100 };

static Status play_moves(const char *text, Game *game, Error *err) {
    static const char separators[] = " ,";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        if (game->plies == QUESTION_MAX_PLIES)
            return error_set(err, ERR_USAGE, "moves: over %d of them", QUESTION_MAX_PLIES);
        const size_t length = strcspn(text, separators);
        Move move;
        TRY(error_prefix(err, move_input_read(game_board(game), text, length, &move, err),
                         "moves, ply %zu", game->plies + 1));
        TRY(game_push(game, move, err));
        text += length;
    }
    return OK;
}

Status question_read_game(const Request *request, Game *game, Error *err) {
    const char *fen = request_text(request, "position"), *moves = request_text(request, "moves");
    if (!fen) return error_set(err, ERR_USAGE, "position is missing; give a FEN or startpos");
    Board start;
    TRY(error_prefix(err, fen_parse(strcmp(fen, "startpos") == 0 ? FEN_START : fen, &start, err),
                     "position"));
    TRY(game_reset(game, &start, err));
    return moves ? play_moves(moves, game, err) : OK;
}

static Status read_net(const Request *request, const Roster *roster, Question *q, Error *err) {
    const char *name = request_text(request, "net");
    if (name && (q->net = roster_find(roster, name)) < 0)
        return error_set(err, ERR_USAGE, "no net is called '%.40s'; /nets lists them", name);
    TRY(request_int(request, "rating", SEARCH_MIN_ELO, SEARCH_MAX_ELO, &q->rating, err));
    if (!q->rating || roster->entries[q->net].info.uses_ratings) return OK;
    q->net = roster_find(roster, NET_HUMAN);
    if (q->net >= 0 && roster->entries[q->net].info.uses_ratings) return OK;
    return error_set(err, ERR_UNSUPPORTED, "rating needs a net that sees ratings");
}

static Status read_kind(const Request *request, Question *q, Error *err) {
    const char *name = request_text(request, "search");
    if (!name) return OK;
    q->refuses_search = strcmp(name, "none") == 0;
    if (q->refuses_search) return OK;
    const int kind = parse_choice(name, search_kind_names);
    if (kind < 0)
        return error_set(err, ERR_USAGE,
                         "search takes none, auto, policy, beam, puct or alphabeta, not '%.40s'",
                         name);
    q->kind = (SearchKind)kind;
    q->has_kind = true;
    return OK;
}

Status question_read(const Request *request, const Roster *roster, int64_t max_time_ms, Question *q,
                     Error *err) {
    TRY(question_read_game(request, &q->game, err));
    TRY(read_net(request, roster, q, err));
    TRY(read_kind(request, q, err));
    TRY(request_int(request, "time", 1, max_time_ms, &q->time_ms, err));
    TRY(request_int(request, "nodes", 1, INT64_MAX, &q->nodes, err));
    TRY(request_int(request, "depth", 1, MAX_DEPTH, &q->depth, err));
    TRY(request_int(request, "level", LEVEL_MIN, LEVEL_MAX, &q->level, err));
    TRY(request_int(request, "seed", 0, INT64_MAX, &q->seed, err));
    TRY(request_real(request, "temperature", 0, 100, &q->temperature, err));
    q->has_temperature = request_text(request, "temperature") != NULL;
    q->wants_search = q->has_kind || q->time_ms || q->nodes || q->depth || q->level;
    if (q->wants_search && q->refuses_search)
        return error_set(err, ERR_USAGE, "search=none takes no time, nodes, depth or level");
    return OK;
}
