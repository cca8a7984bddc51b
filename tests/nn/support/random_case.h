/* random_case.h: op cases with random wiring, to find orders of fusion and reuse that no list has.
 */
#pragma once
#include "tests/nn/support/op_cases.h"

OpCase random_case(uint64_t seed);
