/* statement.h: an instruction as it is written, and the decoders that give it an action. */
#pragma once
#include <algorithm>

#include "program.h"

namespace ptx {

struct Register {
    unsigned plane;
    bool wide; /* It has a second plane. */
};

/* A register or a constant; several in braces or joined by |; or an address, with its offset. */
struct Operand {
    std::vector<Register> registers;
    int64_t offset = 0;
    bool constant = false, negated = false;
};

struct Type {
    enum Kind { UNSIGNED, SIGNED, FLOAT, BF16, PREDICATE } kind;
    int bits; /* 32 for a pair of bf16. */
};

/* Decoders take the modifiers that they understand. One that is left over makes it unknown. */
struct Statement {
    std::string_view opcode;
    std::vector<std::string_view> modifiers;
    std::vector<Operand> operands;

    bool take(std::string_view modifier);
    /* The place in `choices` of the first of them that is there, or -1. */
    int take_one_of(std::initializer_list<std::string_view> choices);
    Type take_type();
    const Operand &operand(size_t index) const;
    unsigned plane(size_t index) const { return operand(index).registers[0].plane; }
    /* The planes of an operand that must have this many registers. */
    std::vector<unsigned> planes(size_t index, size_t count) const;
};

[[noreturn]] void refuse_instruction();

/* Each gives no action for an opcode that is not its own. */
Action decode_integer(Statement &s);
Action decode_floating(Statement &s);
Action decode_conversion(Statement &s);
Action decode_access(Statement &s);
/* Sets `members` to the index of the operand that names the lanes, or -1 for a whole warp. */
Action decode_collective(Statement &s, int &members);

} // namespace ptx
