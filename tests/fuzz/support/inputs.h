/* inputs.h: what must hold of pgn2bin's readers for any bytes. Each aborts if it does not. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The first byte picks a binary format. */
void check_record_readers(const uint8_t *data, size_t size);
/* Text, whose format is told by its content. */
void check_row_readers(const uint8_t *data, size_t size);
