/* rlp.h: writes Ethereum's recursive length prefix encoding. Nothing here needs to read it. */
#pragma once
#include "chain/evm/word.h"

void rlp_put_bytes(Buffer *out, const void *bytes, size_t size);
void rlp_put_number(Buffer *out, Word number);
/* Makes a list of the items written since out->size was `start`. */
void rlp_close_list(Buffer *out, size_t start);
