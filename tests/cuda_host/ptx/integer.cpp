/* integer.cpp: arithmetic on integers, and operations on bits and predicates. */
#include "warp.h"

namespace ptx {
namespace {

template <typename T> constexpr unsigned BITS = 8 * sizeof(T);
/* Arithmetic that wraps is done in this. */
template <typename T> using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
template <typename T>
using Doubled = std::conditional_t<
    sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
    std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>,
                       std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>>>;

/* The high half or all of a product, and for mad a third operand. */
template <typename T> Action decode_long_product(Statement &s) {
    using D = Doubled<T>;
    using U = Wrapping<T>;
    const bool adds = s.opcode == "mad";
    if (s.take("hi")) {
        const auto high = [](T a, T b) { return U(D(a) * b >> BITS<T>); };
        return adds ? lanewise<T, T, U>(s, [=](T a, T b, U c) { return high(a, b) + c; })
                    : lanewise<T, T>(s, high);
    }
    if constexpr (sizeof(T) < 8) {
        using W = Wrapping<D>;
        if (s.take("wide"))
            return adds ? lanewise<T, T, W>(s, [](T a, T b, W c) { return W(D(a) * b) + c; })
                        : lanewise<T, T>(s, [](T a, T b) { return D(a) * b; });
    }
    refuse_instruction();
}

template <typename T> T extract_field(T value, uint32_t start, uint32_t length) {
    start &= 255, length &= 255;
    if (length == 0) return 0;
    if (start >= BITS<T>) return value < 0 ? T(-1) : 0;
    length = std::min(length, BITS<T> - start);
    return T(T(Wrapping<T>(value) << (BITS<T> - start - length)) >> (BITS<T> - length));
}

template <typename U> U insert_field(U field, U base, uint32_t start, uint32_t length) {
    start &= 255, length &= 255;
    if (start >= BITS<U>) return base;
    const U mask = (length >= BITS<U> ? ~U{0} : (U{1} << length) - 1) << start;
    return (base & ~mask) | (field << start & mask);
}

template <typename U> uint32_t leading_zeros(U value) {
    return value ? uint32_t(__builtin_clzll(value)) - (64 - BITS<U>) : BITS<U>;
}

template <typename U> U reverse_bits(U value) {
    U reversed = 0;
    for (unsigned i = 0; i < BITS<U>; i++) reversed |= (value >> i & 1) << (BITS<U> - 1 - i);
    return reversed;
}

/* Those whose result depends on the width or the sign. Dividing by zero is undefined, not a fault.
 */
template <typename T> Action decode_typed(Statement &s) {
    using U = Wrapping<T>;
    const std::string_view op = s.opcode;
    const auto traps = [](T b) { return b == 0 || (std::is_signed_v<T> && b == T(-1)); };
    if (op == "mul" || op == "mad") return decode_long_product<T>(s);
    if (op == "div")
        return lanewise<T, T>(s, [=](T a, T b) { return T(traps(b) ? -U(a) : U(a / b)); });
    if (op == "rem") return lanewise<T, T>(s, [=](T a, T b) { return T(traps(b) ? 0 : a % b); });
    if (op == "min") return lanewise<T, T>(s, [](T a, T b) { return a < b ? a : b; });
    if (op == "max") return lanewise<T, T>(s, [](T a, T b) { return a < b ? b : a; });
    if (op == "abs") return lanewise<T>(s, [](T a) { return a < 0 ? -U(a) : U(a); });
    if (op == "bfe") return lanewise<T, uint32_t, uint32_t>(s, extract_field<T>);
    if (op == "shr")
        return lanewise<T, uint32_t>(s, [](T a, uint32_t count) {
            return T(a >> std::min(count, BITS<T> - 1) >> (count >= BITS<T>));
        });
    refuse_instruction();
}

/* Those that work alike on signed numbers, and on narrower ones whose upper bits are undefined. */
template <typename U> Action decode_untyped(Statement &s, Type type) {
    const std::string_view op = s.opcode;
    if (op == "add") return lanewise<U, U>(s, [](U a, U b) { return a + b; });
    if (op == "sub") return lanewise<U, U>(s, [](U a, U b) { return a - b; });
    if (op == "neg") return lanewise<U>(s, [](U a) { return -a; });
    if (op == "mul" && s.take("lo")) return lanewise<U, U>(s, [](U a, U b) { return a * b; });
    if (op == "mad" && s.take("lo"))
        return lanewise<U, U, U>(s, [](U a, U b, U c) { return a * b + c; });
    if (op == "and") return lanewise<U, U>(s, [](U a, U b) { return a & b; });
    if (op == "or") return lanewise<U, U>(s, [](U a, U b) { return a | b; });
    if (op == "xor") return lanewise<U, U>(s, [](U a, U b) { return a ^ b; });
    if (op == "not") return lanewise<U>(s, [](U a) { return ~a; });
    if (op == "selp")
        return lanewise<U, U, uint32_t>(s, [](U a, U b, uint32_t first) { return first ? a : b; });
    if (op == "shl")
        return lanewise<U, uint32_t>(
            s, [](U a, uint32_t count) { return count < BITS<U> ? a << count : 0; });
    if (op == "bfi") return lanewise<U, U, uint32_t, uint32_t>(s, insert_field<U>);
    if (op == "popc") return lanewise<U>(s, [](U a) { return __builtin_popcountll(a); });
    if (op == "clz") return lanewise<U>(s, leading_zeros<U>);
    if (op == "brev") return lanewise<U>(s, reverse_bits<U>);
    if (op == "bfind" && type.kind == Type::UNSIGNED)
        return lanewise<U>(s, [shift = s.take("shiftamt")](U a) {
            return !a ? ~0u : shift ? leading_zeros(a) : BITS<U> - 1 - leading_zeros(a);
        });
    return nullptr;
}

uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selectors) {
    uint32_t result = 0;
    for (int i = 0; i < 4; i++) {
        const uint32_t selector = selectors >> 4 * i,
                       byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 255;
        result |= (selector & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
    }
    return result;
}

uint32_t look_up_bits(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    uint32_t result = 0;
    for (int i = 0; i < 8; i++)
        result |= -(table >> i & 1) & (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
    return result;
}

Action decode_funnel_shift(Statement &s) {
    using U = uint32_t;
    const bool left = s.take_one_of({"r", "l"}), clamps = s.take_one_of({"wrap", "clamp"});
    return lanewise<U, U, U>(s, [=](U low, U high, U count) {
        const uint64_t both = uint64_t{high} << 32 | low;
        count = clamps ? std::min(count, 32u) : count % 32;
        return U(both >> (left ? 32 - count : count));
    });
}

} // namespace

Action decode_integer(Statement &s) {
    using U = uint32_t;
    const Type type = s.take_type();
    if (s.opcode == "prmt") return lanewise<U, U, U>(s, permute_bytes);
    if (s.opcode == "lop3") return lanewise<U, U, U, U>(s, look_up_bits);
    if (s.opcode == "shf") return decode_funnel_shift(s);
    if (Action action =
            type.bits == 64 ? decode_untyped<uint64_t>(s, type) : decode_untyped<U>(s, type))
        return action;
    return for_integer(type, [&](auto zero) { return decode_typed<decltype(zero)>(s); });
}

} // namespace ptx
