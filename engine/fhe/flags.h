/* flags.h: the --net and --parameters options that several fhe commands share. */
#pragma once
#include "base/options.h"
#include "engine/fhe/description.h"

extern const Option fhe_net_flags[];

#define FHE_NET_HELP "An exported net with polynomial activations (default: the built-in one)"

/* What --net may name in place of a net, which leaves *net NULL. */
typedef enum { FHE_NET_ONLY, FHE_OR_DESCRIPTION, FHE_OR_CONFIG } FheNetSource;

/* Opens --net and describes it under --parameters. Free both results even on failure. */
MUST_CHECK Status fhe_open_flags(FheNetSource source, Net **net, FheDescription **description,
                                 Error *err);
