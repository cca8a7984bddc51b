/* narrowed.h: every shipped config at a size that tests can afford. A line of NARROWED_LIST holds a
 * config's name and the overrides that narrow it; the shell tests, the PyTorch tests and
 * scripts/gpu-check read it too. */
#pragma once
#include "model/config.h"

#define NARROWED_LIST "tests/model/narrowed.txt"

/* NULL past the last one. The caller frees it. */
Config *narrowed_config(int index);
/* Trains each on the device and on the portable back end, from the same weights and batch, and
 * fails unless outputs, gradients and the weights after ten steps agree. */
void narrowed_check_parity(const char *device, int rows);
