#include "statement.h"

namespace ptx {

void refuse_instruction() {
    throw Fault("the PTX interpreter (tests/cuda_host/ptx) does not know this instruction");
}

bool Statement::take(std::string_view modifier) {
    const auto found = std::find(modifiers.begin(), modifiers.end(), modifier);
    if (found == modifiers.end()) return false;
    modifiers.erase(found);
    return true;
}

int Statement::take_one_of(std::initializer_list<std::string_view> choices) {
    for (const std::string_view &choice : choices)
        if (take(choice)) return int(&choice - choices.begin());
    return -1;
}

Type Statement::take_type() {
    static const std::pair<std::string_view, Type> types[] = {
        {"b8", {Type::UNSIGNED, 8}},    {"b16", {Type::UNSIGNED, 16}},
        {"b32", {Type::UNSIGNED, 32}},  {"b64", {Type::UNSIGNED, 64}},
        {"u8", {Type::UNSIGNED, 8}},    {"u16", {Type::UNSIGNED, 16}},
        {"u32", {Type::UNSIGNED, 32}},  {"u64", {Type::UNSIGNED, 64}},
        {"s8", {Type::SIGNED, 8}},      {"s16", {Type::SIGNED, 16}},
        {"s32", {Type::SIGNED, 32}},    {"s64", {Type::SIGNED, 64}},
        {"f32", {Type::FLOAT, 32}},     {"f64", {Type::FLOAT, 64}},
        {"bf16", {Type::BF16, 16}},     {"bf16x2", {Type::BF16, 32}},
        {"pred", {Type::PREDICATE, 32}}};
    for (const std::string_view modifier : modifiers)
        for (const auto &[name, type] : types)
            if (name == modifier && take(name)) return type;
    refuse_instruction();
}

const Operand &Statement::operand(size_t index) const {
    if (index >= operands.size()) refuse_instruction();
    return operands[index];
}

std::vector<unsigned> Statement::planes(size_t index, size_t count) const {
    std::vector<unsigned> found;
    for (const Register &each : operand(index).registers) found.push_back(each.plane);
    if (found.size() != count) refuse_instruction();
    return found;
}

} // namespace ptx
