/* nets.h: nets by name: one that is built in, or else a shipped one or a file. */
#pragma once
#include "model/net.h"

#define NET_DEFAULT "nnue"
#define NET_HUMAN "human"
#define NET_FHE "fhe"

/* The names of the built-in nets in turn, then NULL. */
const char *nets_builtin_name(int index);
MUST_CHECK Status nets_open(const char *name, Net **out, Error *err);
