/* random_net.h: a net from a config's text, with seeded weights that are all away from their
 * defaults. */
#pragma once
#include "model/net.h"

MUST_CHECK Status random_net_create(const char *text, uint64_t seed, Net **out, Error *err);
