/* budget.h: how many replies a key may decrypt. A dishonest server can make each answer depend on
 * the key alone, and may see the answers; docs/fhe.md has the reckoning. */
#pragma once
#include <stdint.h>

#include "ckks/parameters.h"

uint32_t fhe_budget(const CkksParameters *parameters);
