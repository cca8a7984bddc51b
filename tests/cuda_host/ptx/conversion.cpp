/* conversion.cpp: moves, conversions and comparisons. */
#include <cmath>

#include "warp.h"

namespace ptx {
namespace {

Action pack(const Statement &s, Type type) {
    const size_t count = s.operand(1).registers.size();
    return [to = s.plane(0), parts = s.planes(1, count), bits = size_t(type.bits) / count,
            type](Warp &warp) {
        Plane words[2] = {};
        for (size_t i = 0; i < parts.size(); i++)
            for (int lane = 0; lane < LANES; lane++)
                words[i * bits / 32].lane[lane] |=
                    (warp.get<uint32_t>(parts[i], lane) & ~0u >> (32 - bits)) << i * bits % 32;
        warp.put(to, words[0]);
        if (type.bits == 64) warp.put(to + 1, words[1]);
    };
}

Action unpack(const Statement &s, Type type) {
    const size_t count = s.operand(0).registers.size();
    return [from = s.plane(1), parts = s.planes(0, count),
            bits = unsigned(type.bits / count)](Warp &warp) {
        for (unsigned i = 0; i < parts.size(); i++)
            warp.set(parts[i], [&](int lane) {
                return warp.get<uint32_t>(from + i * bits / 32, lane) >> i * bits % 32;
            });
    };
}

Action decode_move(Statement &s) {
    const Type type = s.take_type();
    if (s.operand(1).registers.size() > 1) return pack(s, type);
    if (s.operand(0).registers.size() > 1) return unpack(s, type);
    const int64_t offset = s.operand(1).offset;
    if (type.kind == Type::PREDICATE)
        return lanewise<uint32_t>(s, [](uint32_t a) { return a != 0; });
    if (type.bits == 64)
        return lanewise<uint64_t>(s, [=](uint64_t a) { return a + uint64_t(offset); });
    return lanewise<uint32_t>(s, [=](uint32_t a) { return a + uint32_t(offset); });
}

/* Extends the low bits of a value, as its type says. */
template <typename U> U extend(U value, Type type) {
    const int spare = std::max(0, int(8 * sizeof(U)) - type.bits);
    return type.kind == Type::SIGNED ? U(std::make_signed_t<U>(value << spare) >> spare)
                                     : value << spare >> spare;
}

/* Calls make(T(), read), where read turns the source, read as a T, into its 64-bit value. */
template <typename Make> Action for_integer_source(Type from, Make make) {
    if (from.bits == 64) return make(uint64_t(), [](uint64_t a) { return a; });
    return make(uint32_t(), [from](uint32_t a) { return extend(uint64_t{a}, from); });
}

Action convert_integer(Statement &s, Type to, Type from) {
    const Rounding rounding = take_rounding(s);
    const bool wide = s.operand(0).registers[0].wide;
    return for_integer_source(from, [&](auto zero, auto read) -> Action {
        using T = decltype(zero);
        if (to.kind != Type::FLOAT && to.kind != Type::BF16)
            return wide ? lanewise<T>(s, [=](T a) { return extend(read(a), to); })
                        : lanewise<T>(s, [=](T a) { return extend(uint32_t(read(a)), to); });
        const auto value = [=](T a) {
            return from.kind == Type::SIGNED ? double(int64_t(read(a))) : double(read(a));
        };
        if (to.kind == Type::BF16)
            return lanewise<T>(s, [=](T a) { return to_bf16(float(value(a))); });
        if (to.bits == 64) return lanewise<T>(s, value);
        return lanewise<T>(s, [=](T a) { return round_to_float(value(a), 0, rounding); });
    });
}

/* Out of range it gives the nearest, and for NaN, 0. */
uint64_t saturate(double value, Type to) {
    const bool is_signed = to.kind == Type::SIGNED;
    const double limit = std::ldexp(1.0, to.bits - is_signed);
    if (value != value) return 0;
    if (value >= limit) return ~uint64_t{0} >> (64 - to.bits + is_signed);
    return is_signed ? uint64_t(int64_t(std::max(value, -limit))) : uint64_t(std::max(value, 0.0));
}

template <typename T> Action convert_to_whole(Statement &s, Type to, int mode) {
    static T (*const roundings[])(T) = {std::nearbyint, std::trunc, std::floor, std::ceil};
    T (*const whole)(T) = roundings[mode];
    if (to.kind == Type::FLOAT) return lanewise<T>(s, whole);
    if (s.operand(0).registers[0].wide)
        return lanewise<T>(s, [=](T a) { return saturate(whole(a), to); });
    return lanewise<T>(s, [=](T a) { return uint32_t(saturate(whole(a), to)); });
}

template <typename T> Action convert_float(Statement &s, Type to) {
    s.take("ftz");
    if (const int mode = s.take_one_of({"rni", "rzi", "rmi", "rpi"}); mode >= 0)
        return convert_to_whole<T>(s, to, mode);
    if (s.take("sat")) return lanewise<T>(s, [](T a) { return a > 0 ? std::min(a, T(1)) : T(0); });
    s.take("rn");
    if (to.kind == Type::FLOAT)
        return to.bits == 64 ? lanewise<T>(s, [](T a) { return double(a); })
                             : lanewise<T>(s, [](T a) { return float(a); });
    const auto narrow = [least = s.take("relu") ? 0 : -INFINITY](T a) {
        return to_bf16(std::max(float(a), least));
    };
    if (to.bits == 16) return lanewise<T>(s, narrow);
    return lanewise<T, T>(s, [=](T high, T low) { return narrow(high) << 16 | narrow(low); });
}

Action decode_convert(Statement &s) {
    const Type to = s.take_type(), from = s.take_type();
    if (from.kind == Type::FLOAT)
        return from.bits == 64 ? convert_float<double>(s, to) : convert_float<float>(s, to);
    if (from.kind != Type::BF16) return convert_integer(s, to, from);
    if (to.kind != Type::FLOAT || to.bits != 32) refuse_instruction();
    return lanewise<uint32_t>(s, [](uint32_t a) { return from_bf16(a); });
}

/* A comparison is the set of outcomes for which it holds. */
enum : uint32_t { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

uint32_t take_comparison(Statement &s) {
    const int outcomes = s.take_one_of({"", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu",
                                        "equ", "leu", "gtu", "neu", "geu"});
    if (outcomes < 0) refuse_instruction();
    return uint32_t(outcomes);
}

Action decode_compare(Statement &s) {
    const Type type = s.take_type();
    const uint32_t outcomes = take_comparison(s);
    s.take("ftz");
    if (s.operand(0).registers.size() != 1 || type.kind == Type::BF16) refuse_instruction();
    const auto make = [&](auto zero) {
        using T = decltype(zero);
        return lanewise<T, T>(s, [outcomes](T a, T b) {
            const uint32_t outcome = (a < b) * LESS | (a == b) * EQUAL | (a > b) * GREATER;
            return (outcomes & (outcome ? outcome : UNORDERED)) != 0;
        });
    };
    if (type.kind == Type::FLOAT) return type.bits == 64 ? make(double()) : make(float());
    return for_integer(type, make);
}

} // namespace

Action decode_conversion(Statement &s) {
    if (s.opcode == "mov") return decode_move(s);
    if (s.opcode == "cvt") return decode_convert(s);
    return s.opcode == "setp" ? decode_compare(s) : nullptr;
}

} // namespace ptx
