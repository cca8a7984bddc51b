/* neighbours.h: the kernel arguments of ops whose work a neighbour may do. */
#pragma once
#include "nn/op.h"

SplitNorm split_norm_of(const Call *call);
SplitActivation split_activation_of(const Call *call);
SplitLinear split_linear_of(const Call *call);
