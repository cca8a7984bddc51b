/* properties.h: what must hold of our readers for any input at all. The fuzzers look for input that
 * breaks these, and test_found.c replays what they have found. Each aborts on a breach. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                              \
    do {                                                                \
        if (condition) break;                                           \
        fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
        abort();                                                        \
    } while (0)

/* The path of a file in memory that holds these bytes, until the next call. */
const char *fuzz_file(const void *data, size_t size);

void check_pgn_reader(const uint8_t *data, size_t size);
void check_fen_reader(const uint8_t *data, size_t size);
void check_san_reader(const uint8_t *data, size_t size);
void check_shard_reader(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
