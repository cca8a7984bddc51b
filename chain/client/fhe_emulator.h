/* fhe_emulator.h: answers in the clear as a net on an encrypted server would, without the noise. */
#pragma once
#include "search/evaluator.h"

typedef struct FheEmulator FheEmulator;

/* The net must outlive it. Close it through its evaluator. */
MUST_CHECK Status fhe_emulator_open(const Net *net, FheEmulator **out, Error *err);
Evaluator *fhe_emulator_evaluator(FheEmulator *emulator);
/* From now on, adds that much to the move's probability or, without a policy, to its value. */
void fhe_emulator_favour(FheEmulator *emulator, Move move, float amount);
