/* rounding.h: lets a CPU show how far bf16 moves a net's results. */
#pragma once
#include "nn/network.h"

void round_to_bf16(float *values, size_t count);
/* For an unfused net on a CPU: from now on every node's result, and its gradient, is rounded. */
void network_round_to_bf16(Network *net);
