/* bytes.h: unaligned little-endian loads and stores, for file formats. */
#pragma once
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "plykiln's formats and kernels assume a little-endian machine"
#endif

static inline uint16_t load_u16(const void *from) {
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint32_t load_u32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store_u16(void *to, uint16_t value) { memcpy(to, &value, sizeof value); }
static inline void store_u32(void *to, uint32_t value) { memcpy(to, &value, sizeof value); }
static inline void store_u64(void *to, uint64_t value) { memcpy(to, &value, sizeof value); }
