/* nets.h: nets by name: one that is built in, or else a file. */
#pragma once
#include "model/net.h"

#define NET_DEFAULT "nnue"
#define NET_HUMAN "human"
#define NET_FHE "fhe"

/* The names of the built-in nets in turn, then NULL. */
const char *nets_builtin_name(int index);
bool nets_is_builtin(const char *name);
MUST_CHECK Status nets_open(const char *name, Net **out, Error *err);
