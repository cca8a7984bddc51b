/* properties.h: what must hold of our readers for any input at all. The fuzzers look for input that
 * breaks these, and test_found.c replays what they have found. Each aborts on a breach. */
#pragma once
#include <stddef.h>
#include <stdint.h>

void check_pgn_reader(const uint8_t *data, size_t size);
void check_fen_reader(const uint8_t *data, size_t size);
void check_san_reader(const uint8_t *data, size_t size);
void check_shard_reader(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
