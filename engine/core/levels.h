/* levels.h: how hard the engine tries against a person. */
#pragma once
#include "search/search.h"

enum { LEVEL_MIN = 1, LEVEL_DEFAULT = 4, LEVEL_MAX = 8 };

/* For a search that has been prepared. No level takes over three seconds. */
SearchLimits level_limits(const Search *search, int level);
