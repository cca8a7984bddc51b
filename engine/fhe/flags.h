/* flags.h: the --net and --parameters options that several fhe commands share. */
#pragma once
#include "base/options.h"
#include "engine/fhe/description.h"

extern const Option fhe_net_flags[];

/* Opens --net and describes it under --parameters. Free both results even on failure. With
 * `or_description`, --net may name a description instead, which leaves *net NULL. */
MUST_CHECK Status fhe_open_flags(bool or_description, Net **net, FheDescription **description,
                                 Error *err);
