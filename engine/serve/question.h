/* question.h: what a request asks of the engine, read from its parameters and checked. */
#pragma once
#include "engine/serve/roster.h"
#include "engine/serve/route.h"
#include "search/search.h"

#define GAME_PARAMETERS "position moves"
#define NET_PARAMETERS GAME_PARAMETERS " net rating"
#define SEARCH_PARAMETERS NET_PARAMETERS " search time nodes depth level temperature seed"

enum { QUESTION_MAX_PLIES = 2000 };

/* A zero is a parameter that was not given. */
typedef struct {
    Game game;
    int net; /* In the roster. With a rating, it is a net that sees ratings. */
    int64_t rating, time_ms, nodes, depth, level, seed;
    double temperature;
    bool wants_search, refuses_search, has_kind, has_temperature;
    SearchKind kind;
} Question;

/* Reads GAME_PARAMETERS into a zeroed game, which the caller frees whatever happens. */
MUST_CHECK Status question_read_game(const Request *request, Game *game, Error *err);
/* Reads SEARCH_PARAMETERS into a zeroed question; the same goes for its game. */
MUST_CHECK Status question_read(const Request *request, const Roster *roster, int64_t max_time_ms,
                                Question *question, Error *err);
