/* floating.cpp: arithmetic in fp32, fp64 and bf16. What the card approximates is exact here, and
 * subnormal numbers are kept even where it flushes them. */
#include <cmath>

#include "warp.h"

namespace ptx {
namespace {

/* Unlike fmin and fmax, these are vectorised. */
template <typename T> T minimum(T a, T b) { return (a < b) | (b != b) ? a : b; }
template <typename T> T maximum(T a, T b) { return (a > b) | (b != b) ? a : b; }

float directed_fma(float a, float b, float c, Rounding rounding) {
    const double product = double(a) * b, sum = product + c, part = sum - product;
    return round_to_float(sum, (product - (sum - part)) + (c - part), rounding);
}

Action decode_directed(Statement &s, Rounding r) {
    using T = float;
    if (s.opcode == "fma")
        return lanewise<T, T, T>(s, [r](T a, T b, T c) { return directed_fma(a, b, c, r); });
    if (s.opcode == "mul")
        return lanewise<T, T>(s, [r](T a, T b) { return round_to_float(double(a) * b, 0, r); });
    if (s.opcode != "add" && s.opcode != "sub") refuse_instruction();
    const T sign = s.opcode == "add" ? 1 : -1;
    return lanewise<T, T>(s, [r, sign](T a, T b) { return directed_fma(b, sign, a, r); });
}

template <typename T> Action decode_nearest(Statement &s) {
    const std::string_view op = s.opcode;
    if (op == "add") return lanewise<T, T>(s, [](T a, T b) { return a + b; });
    if (op == "sub") return lanewise<T, T>(s, [](T a, T b) { return a - b; });
    if (op == "mul") return lanewise<T, T>(s, [](T a, T b) { return a * b; });
    if (op == "div") return lanewise<T, T>(s, [](T a, T b) { return a / b; });
    if (op == "fma") return lanewise<T, T, T>(s, [](T a, T b, T c) { return std::fma(a, b, c); });
    if (op == "min") return lanewise<T, T>(s, [](T a, T b) { return minimum(a, b); });
    if (op == "max") return lanewise<T, T>(s, [](T a, T b) { return maximum(a, b); });
    if (op == "copysign") return lanewise<T, T>(s, [](T a, T b) { return std::copysign(b, a); });
    if (op == "neg") return lanewise<T>(s, [](T a) { return -a; });
    if (op == "abs") return lanewise<T>(s, [](T a) { return std::fabs(a); });
    if (op == "rcp") return lanewise<T>(s, [](T a) { return 1 / a; });
    if (op == "sqrt") return lanewise<T>(s, [](T a) { return std::sqrt(a); });
    if (op == "rsqrt") return lanewise<T>(s, [](T a) { return 1 / std::sqrt(a); });
    if (op == "testp" && s.take("finite"))
        return lanewise<T>(s, [](T a) { return std::isfinite(a); });
    static const std::pair<std::string_view, T (*)(T)> functions[] = {{"ex2", std::exp2},
                                                                      {"lg2", std::log2},
                                                                      {"sin", std::sin},
                                                                      {"cos", std::cos},
                                                                      {"tanh", std::tanh}};
    for (const auto &[name, function] : functions)
        if (name == op) return lanewise<T>(s, function);
    refuse_instruction();
}

/* Both halves of the register are worked on, whether or not the upper one is wanted. */
template <typename... Words, typename Function> Action halfwise(Statement &s, Function function) {
    const float least = s.take("relu") ? 0 : -INFINITY;
    return lanewise<Words...>(s, [=](Words... words) {
        return to_bf16(std::max(function(from_bf16(words)...), least)) |
               to_bf16(std::max(function(from_bf16(words >> 16)...), least)) << 16;
    });
}

Action decode_bf16(Statement &s) {
    using W = uint32_t;
    const std::string_view op = s.opcode;
    if (op == "add") return halfwise<W, W>(s, std::plus<float>());
    if (op == "sub") return halfwise<W, W>(s, std::minus<float>());
    if (op == "mul") return halfwise<W, W>(s, std::multiplies<float>());
    if (op == "min") return halfwise<W, W>(s, minimum<float>);
    if (op == "max") return halfwise<W, W>(s, maximum<float>);
    if (op == "neg") return halfwise<W>(s, std::negate<float>());
    if (op == "fma")
        return halfwise<W, W, W>(s, [](float a, float b, float c) { return std::fma(a, b, c); });
    refuse_instruction();
}

bool has(const Statement &s, std::initializer_list<std::string_view> types) {
    return std::find_first_of(s.modifiers.begin(), s.modifiers.end(), types.begin(), types.end()) !=
           s.modifiers.end();
}

} // namespace

Action decode_floating(Statement &s) {
    if (s.opcode == "selp" || !has(s, {"f32", "f64", "bf16", "bf16x2"})) return nullptr;
    const Type type = s.take_type();
    const Rounding rounding = take_rounding(s);
    s.take("ftz");
    s.take_one_of({"approx", "full"});
    const bool single = type.kind == Type::FLOAT && type.bits == 32;
    if (rounding != Rounding::NEAREST && !single) refuse_instruction();
    if (rounding != Rounding::NEAREST) return decode_directed(s, rounding);
    if (type.kind == Type::BF16) return decode_bf16(s);
    return single ? decode_nearest<float>(s) : decode_nearest<double>(s);
}

} // namespace ptx
