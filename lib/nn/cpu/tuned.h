/* tuned.h: the vectorised, threaded CPU kernels. docs/cpu.md describes their design. */
#pragma once
#include "nn/backend.h"

/* Overrides entries of be->kernels, which must hold the portable ones, with those for `isa`
 * ("avx2" or "avx512"), and sets be->name. Returns false and changes nothing if they cannot run
 * here. The kernels keep no state, and use up to be->threads threads. */
bool tuned_install(Backend *be, const char *isa);
