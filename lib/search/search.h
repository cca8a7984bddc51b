/* search.h: the one front end to every search, for UCI, matches, the terminal and the server.
 *
 * A Search belongs to one thread at a time and runs on it; only Threads > 1 starts others. With one
 * thread and no time limit, results depend on nothing but the net, the options, the seed and the
 * calls made since search_new_game. */
#pragma once
#include "chess/game.h"
#include "model/net.h"
#include "search/evaluator.h"
#include "search/options.h"
#include "search/report.h"
#include "search/search_limits.h"

typedef struct Search Search;

/* The rating that a rating-aware net imitates when strength is not limited. */
enum { SEARCH_FULL_STRENGTH_ELO = 2600 };

/* Cheap: tables and evaluators are made when first needed. The net must outlive the search. With an
 * evaluator (of the same net; it must outlive the search too), batches go to it and the search
 * opens none of its own; the net may then be NULL. */
MUST_CHECK Status search_create(const Net *net, Evaluator *evaluator, Search **out, Error *err);
void search_free(Search *search); /* Accepts NULL. */

/* By a name in search_option_specs. On failure nothing changes. */
MUST_CHECK Status search_set_option(Search *search, const char *name, const char *value,
                                    Error *err);
/* All at once. Tables and trees are kept unless their settings changed. A bad SyzygyPath shows in
 * search_prepare. The searches of one process cannot use different tablebases. */
void search_set_options(Search *search, const SearchOptions *options);
const SearchOptions *search_options(const Search *search);

/* Does the loading and allocating that would otherwise come off the next search's clock, and so
 * shows early whether the net, the search and the device go together. */
MUST_CHECK Status search_prepare(Search *search, Error *err);
/* After search_prepare: whether the net is updated move by move, and so searches a thousand times
 * the nodes of one that runs whole. For choosing default limits. */
bool search_is_incremental(const Search *search);
/* Forgets all that was learnt, and seeds every later choice by chance. */
void search_new_game(Search *search, uint64_t seed);

/* Searches the game's last position; its earlier ones count for repetitions. Whatever the limits,
 * the result has a legal move if there is one. `listener` may be NULL. */
MUST_CHECK Status search_run(Search *search, const Game *game, const SearchLimits *limits,
                             const SearchListener *listener, SearchResult *result, Error *err);
