/* format.h: quantities for people to read. Use the result in place: format_count(n).text */
#pragma once
#include <stdint.h>

typedef struct {
    char text[32];
} ShortText;

ShortText format_count(double count);      /* 950, 12.3k, 4.56M */
ShortText format_exact(uint64_t count);    /* 950, 12,345 */
ShortText format_bytes(double bytes);      /* 950 B, 12.3 KiB, 4.56 GiB */
ShortText format_duration(double seconds); /* 4.2s, 3m07s, 2h05m, 3d04h */
