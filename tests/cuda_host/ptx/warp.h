/* warp.h: what an action sees: a warp's registers, and the memory of its block. */
#pragma once
#include <array>
#include <type_traits>

#include "statement.h"
#include "traffic.h"

namespace ptx {

struct Block {
    const Program &program;
    std::vector<uint8_t> parameters, shared, local; /* Local memory is by thread. */
    Traffic *traffic;                               /* NULL unless it is being counted. */
    /* The allocation that was last used. */
    uintptr_t known_start = 0, known_end = 0;

    size_t local_stride() const { return (program.local_bytes + 15) / 16 * 16; }
};

/* A cp.async that has not been waited for. */
struct PendingCopy {
    uint8_t *destination;
    uint8_t data[16];
    unsigned bytes, group;
};

struct Warp {
    Block *block;
    Plane *planes;
    unsigned first_thread;
    Mask active; /* The lanes that take part in this action. */
    std::vector<PendingCopy> copies[LANES];
    unsigned copy_groups[LANES]; /* Committed so far. */

    template <typename T> T get(unsigned plane, int lane) const {
        const uint32_t low = planes[plane].lane[lane];
        if constexpr (sizeof(T) == 8)
            return __builtin_bit_cast(T, low | uint64_t{planes[plane + 1].lane[lane]} << 32);
        else if constexpr (sizeof(T) == 4)
            return __builtin_bit_cast(T, low);
        else
            return T(low);
    }

    /* In the active lanes alone. Inlined, or the loop that made the values is not vectorised. */
    [[gnu::always_inline]] void put(unsigned plane, const Plane &values) {
        Plane mixed = planes[plane];
        for (int lane = 0; lane < LANES; lane++) {
            const uint32_t taken = -(active >> lane & 1);
            mixed.lane[lane] = (values.lane[lane] & taken) | (mixed.lane[lane] & ~taken);
        }
        planes[plane] = mixed;
    }

    /* Sets a register to value(lane), which must be safe to call for any lane. */
    template <typename Value> void set(unsigned plane, Value value) {
        using T = decltype(value(0));
        Plane low, high;
        for (int lane = 0; lane < LANES; lane++) {
            const T result = value(lane);
            if constexpr (sizeof(T) == 8) {
                low.lane[lane] = uint32_t(__builtin_bit_cast(uint64_t, result));
                high.lane[lane] = uint32_t(__builtin_bit_cast(uint64_t, result) >> 32);
            } else if constexpr (std::is_same_v<T, float>) {
                low.lane[lane] = __builtin_bit_cast(uint32_t, result);
            } else {
                low.lane[lane] = std::is_same_v<T, bool> ? -uint32_t(result) : uint32_t(result);
            }
        }
        put(plane, low);
        if constexpr (sizeof(T) == 8) put(plane + 1, high);
    }

    Mask where(unsigned predicate) const {
        Mask mask = 0;
        for (int lane = 0; lane < LANES; lane++)
            mask |= Mask(planes[predicate].lane[lane] != 0) << lane;
        return mask;
    }

    template <typename Visit> void for_active_lanes(Visit visit) const {
        for (Mask rest = active; rest; rest &= rest - 1) visit(__builtin_ctz(rest));
    }
};

template <typename... Sources, typename Function, size_t... I>
Action lanewise_at(const Statement &s, Function function, std::index_sequence<I...>) {
    if (s.operands.size() != 1 + sizeof...(I)) refuse_instruction();
    return [function, result = s.plane(0), sources = std::array{s.plane(I + 1)...}](Warp &warp) {
        warp.set(result,
                 [&](int lane) { return function(warp.get<Sources>(sources[I], lane)...); });
    };
}

/* The action `operand 0 = function(the other operands)`, which are read as these types. */
template <typename... Sources, typename Function>
Action lanewise(const Statement &s, Function function) {
    return lanewise_at<Sources...>(s, function, std::index_sequence_for<Sources...>());
}

/* Returns make(T()) for the C++ type of an integer of 16 bits or more. */
template <typename Make> Action for_integer(Type type, Make make) {
    const bool is_signed = type.kind == Type::SIGNED;
    if (type.bits == 16) return is_signed ? make(int16_t()) : make(uint16_t());
    if (type.bits == 32) return is_signed ? make(int32_t()) : make(uint32_t());
    return is_signed ? make(int64_t()) : make(uint64_t());
}

inline float from_bf16(uint32_t bits) { return __builtin_bit_cast(float, bits << 16); }
inline uint32_t to_bf16(float value) {
    const uint32_t bits = __builtin_bit_cast(uint32_t, value);
    return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* In the order of take_rounding's modifiers. */
enum class Rounding { NEAREST, TO_ZERO, DOWN, UP };
inline Rounding take_rounding(Statement &s) {
    return Rounding(std::max(0, s.take_one_of({"rn", "rz", "rm", "rp"})));
}

/* Rounds value + excess, of which the second is too small to change the first. */
inline float round_to_float(double value, double excess, Rounding rounding) {
    const float nearest = float(value);
    const double error = value - nearest + excess;
    const uint32_t bits = __builtin_bit_cast(uint32_t, nearest);
    const bool negative = bits >> 31, inexact = (error < 0) | (error > 0),
               too_far = (error < 0) != negative;
    const bool outwards = rounding == (negative ? Rounding::DOWN : Rounding::UP);
    const bool moves = (rounding != Rounding::NEAREST) & inexact & (outwards != too_far);
    return __builtin_bit_cast(float, bits + (moves ? (outwards ? 1 : -1) : 0));
}

} // namespace ptx
