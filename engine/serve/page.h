/* page.h: the web board and the description of the routes, built into the program. */
#pragma once
#include "engine/serve/route.h"

extern const Route page_routes[]; /* They need no state. */
