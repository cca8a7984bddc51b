/* parse.cpp: reads one kernel of a module: its declarations, labels and instructions. */
#include <map>
#include <unordered_map>

#include "statement.h"
#include "tokens.h"

namespace ptx {
namespace {

struct Variable {
    std::string name;
    size_t alignment, bytes;
    std::vector<uint8_t> contents;
};

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

/* Of a type such as .b32, or 0 for another word. */
size_t type_bytes(std::string_view word) {
    if (word.size() < 3 || !std::strchr("bsuf", word[1]) || !std::isdigit(word[2])) return 0;
    return std::stoul(std::string(word.substr(2))) / 8;
}

/* What follows the state space: [.align N] TYPE NAME[COUNT] [= {...}] */
Variable read_variable(Tokens &tokens) {
    size_t alignment = 1, element = 1;
    while (tokens.peek()[0] == '.') {
        const std::string_view word = tokens.next();
        if (word == ".align") alignment = tokens.number();
        element = std::max(element, type_bytes(word));
    }
    Variable variable = {std::string(tokens.next()), std::max(alignment, element), element, {}};
    if (tokens.take("[")) {
        variable.bytes *= tokens.peek() == "]" ? 0 : tokens.number();
        tokens.expect("]");
    }
    if (!tokens.take("=")) return variable;
    tokens.take("{");
    do {
        const uint64_t value = tokens.number();
        for (size_t i = 0; i < element; i++) variable.contents.push_back(uint8_t(value >> 8 * i));
    } while (tokens.take(","));
    return variable;
}

size_t place(const Variable &variable, size_t &used) {
    const size_t offset = round_up(used, variable.alignment);
    used = offset + variable.bytes;
    return offset;
}

class Parser {
  public:
    Parser(std::string_view module, size_t start)
        : module_(module), tokens_(module.substr(start)) {}

    Program parse() {
        declare_specials();
        read_signature();
        do {
            const std::string_view text = tokens_.statement();
            try {
                read_item(text);
            } catch (const Fault &fault) {
                throw Fault(std::string(fault.what()) + ": " + std::string(text));
            }
        } while (scopes_.size() > 1);
        program_.instructions.emplace_back().flow = Flow::EXIT;
        link();
        return std::move(program_);
    }

  private:
    struct Name {
        Register place;
        bool constant;
    };

    Register allocate(bool wide) {
        program_.planes += 1 + wide;
        return {program_.planes - 1 - wide, wide};
    }

    void fill(Register wide, uint64_t value) {
        program_.constants.emplace_back(wide.plane, uint32_t(value));
        program_.constants.emplace_back(wide.plane + 1, uint32_t(value >> 32));
    }

    Register constant(uint64_t value) {
        const auto [found, fresh] = constants_.try_emplace(value);
        if (fresh) fill(found->second = allocate(true), value);
        return found->second;
    }

    void declare_address(const std::string &name, uint64_t address) {
        scopes_.back()[name] = {constant(address), true};
    }

    void declare_specials() {
        auto &names = scopes_.emplace_back();
        for (const auto &[name, first] :
             {std::pair{"%tid.", TID}, {"%ntid.", NTID}, {"%ctaid.", CTAID}, {"%nctaid.", NCTAID}})
            for (unsigned axis = 0; axis < 3; axis++)
                names[name + std::string(1, "xyz"[axis])] = {{first + axis, false}, false};
        names["%laneid"] = {{LANEID, false}, false};
        names["_"] = {allocate(true), false};
        declare_address("WARP_SZ", LANES);
        dynamic_shared_ = allocate(true);
    }

    void read_signature() {
        tokens_.expect("(");
        while (tokens_.take(".param")) {
            const Variable parameter = read_variable(tokens_);
            const size_t offset = place(parameter, program_.parameter_bytes);
            program_.parameters.push_back({offset, parameter.bytes});
            declare_address(parameter.name, offset);
            tokens_.take(",");
        }
        tokens_.expect(")");
        while (tokens_.peek() != "{") {
            if (tokens_.next() != ".maxntid") continue;
            program_.max_threads = unsigned(tokens_.number());
            while (tokens_.take(",")) program_.max_threads *= unsigned(tokens_.number());
        }
    }

    void read_registers() {
        const bool wide = type_bytes(tokens_.next()) == 8;
        do {
            const std::string name(tokens_.next());
            if (!tokens_.take("<")) {
                scopes_.back()[name] = {allocate(wide), false};
                continue;
            }
            for (uint64_t i = 0, count = tokens_.number(); i < count; i++)
                scopes_.back()[name + std::to_string(i)] = {allocate(wide), false};
            tokens_.expect(">");
        } while (tokens_.take(","));
    }

    void declare_shared(const Variable &variable) {
        if (variable.bytes > 0)
            return declare_address(variable.name,
                                   SHARED_START + place(variable, program_.static_shared_bytes));
        dynamic_alignment_ = std::max(dynamic_alignment_, variable.alignment);
        scopes_.back()[variable.name] = {dynamic_shared_, true};
    }

    void read_directive(std::string_view directive) {
        if (directive == ".reg") {
            read_registers();
        } else if (directive == ".shared") {
            declare_shared(read_variable(tokens_));
        } else if (directive == ".local") {
            const Variable variable = read_variable(tokens_);
            declare_address(variable.name, place(variable, program_.local_bytes));
        } else if (directive == ".branchtargets") {
            do tables_[last_label_].push_back(tokens_.next());
            while (tokens_.take(","));
        } else if (directive != ".pragma") {
            throw Fault("the PTX interpreter runs no calls, and knows no such directive");
        }
        while (tokens_.next() != ";") continue;
    }

    /* Only those that a kernel names are read, as cuRAND brings large tables to every module. */
    void declare_from_module(const std::string &name) {
        size_t found = module_.find(" " + name + "[");
        if (found == module_.npos) found = module_.find(" " + name);
        Tokens line(module_.substr(module_.rfind('\n', found) + 1));
        while (line.take(".extern") || line.take(".visible") || line.take(".weak")) continue;
        if (line.take(".shared")) return declare_shared(read_variable(line));
        if (!line.take(".global") && !line.take(".const"))
            throw Fault("the PTX interpreter does not know '" + name + "'");
        Variable variable = read_variable(line);
        variable.contents.resize(variable.bytes);
        const auto &table = program_.tables.emplace_back(std::move(variable.contents));
        declare_address(name, reinterpret_cast<uintptr_t>(table.data()));
    }

    Name read_value() {
        if (tokens_.peek() == "-" || std::isdigit(tokens_.peek()[0]))
            return {constant(tokens_.number()), true};
        const std::string name(tokens_.next());
        for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope)
            if (const auto found = scope->find(name); found != scope->end()) return found->second;
        declare_from_module(name);
        return scopes_.back().at(name);
    }

    Operand read_operand() {
        Operand operand;
        operand.negated = tokens_.take("!");
        const bool address = tokens_.take("["), vector = tokens_.take("{");
        do {
            const Name value = read_value();
            operand.registers.push_back(value.place);
            operand.constant = value.constant;
        } while (tokens_.take(vector ? "," : "|"));
        if (tokens_.take("+")) operand.offset = int64_t(tokens_.number());
        if (address || vector) tokens_.expect(address ? "]" : "}");
        return operand;
    }

    static Statement split_opcode(std::string_view word) {
        Statement s = {word.substr(0, word.find('.')), {}, {}};
        for (size_t dot = s.opcode.size(); dot < word.size(); dot += s.modifiers.back().size() + 1)
            s.modifiers.push_back(word.substr(dot + 1, word.find('.', dot + 1) - dot - 1));
        return s;
    }

    void read_jump(Statement &s, Instruction &instruction) {
        s.take("uni");
        instruction.flow = s.take("idx") ? Flow::SWITCH : Flow::BRANCH;
        if (instruction.flow == Flow::SWITCH) {
            instruction.selector = read_value().place.plane;
            tokens_.expect(",");
        }
        jumps_.emplace_back(program_.instructions.size(), tokens_.next());
    }

    void decode(Statement &s, Instruction &instruction) {
        int members = -1;
        if (s.opcode == "ret" || s.opcode == "exit") {
            instruction.flow = Flow::EXIT;
        } else if (s.opcode == "trap") {
            instruction.action = [](Warp &) { throw Fault("the kernel trapped"); };
        } else if ((instruction.action = decode_collective(s, members))) {
            instruction.flow = Flow::COLLECTIVE;
            instruction.selector =
                members < 0 ? constant(ALL_LANES).plane : s.plane(size_t(members));
        } else if (s.opcode == "bar" || s.opcode == "barrier") {
            s.take("aligned");
            if (!s.take("sync") || s.operands.size() != 1) refuse_instruction();
            instruction.flow = Flow::BARRIER;
        } else {
            for (const auto decoder :
                 {decode_access, decode_conversion, decode_floating, decode_integer})
                if ((instruction.action = decoder(s))) return;
            refuse_instruction();
        }
    }

    void read_instruction(std::string_view text) {
        Instruction instruction;
        instruction.text = text;
        if (tokens_.take("@")) {
            instruction.guard_negated = tokens_.take("!");
            instruction.guard = int(read_value().place.plane);
        }
        Statement s = split_opcode(tokens_.next());
        if (s.opcode == "bra" || s.opcode == "brx") {
            read_jump(s, instruction);
        } else {
            while (tokens_.peek() != ";") {
                s.operands.push_back(read_operand());
                tokens_.take(",");
            }
            decode(s, instruction);
        }
        if (!s.modifiers.empty()) refuse_instruction();
        tokens_.expect(";");
        program_.instructions.push_back(std::move(instruction));
    }

    void read_item(std::string_view text) {
        const std::string_view word = tokens_.peek();
        if (tokens_.take("{")) {
            scopes_.emplace_back();
        } else if (tokens_.take("}")) {
            scopes_.pop_back();
        } else if (word.size() > 1 && word.back() == ':') {
            last_label_ = tokens_.next().substr(0, word.size() - 1);
            labels_[last_label_] = unsigned(program_.instructions.size());
        } else if (word.substr(0, 1) == ".") {
            read_directive(tokens_.next());
        } else {
            read_instruction(text);
        }
    }

    void link() {
        for (const auto &[index, label] : jumps_) {
            Instruction &jump = program_.instructions[index];
            for (const auto target :
                 jump.flow == Flow::SWITCH ? tables_.at(label) : std::vector{label})
                jump.targets.push_back(labels_.at(target));
        }
        program_.static_shared_bytes = round_up(program_.static_shared_bytes, dynamic_alignment_);
        fill(dynamic_shared_, SHARED_START + program_.static_shared_bytes);
    }

    std::string_view module_, last_label_;
    Tokens tokens_;
    Program program_;
    std::vector<std::unordered_map<std::string, Name>> scopes_;
    std::map<uint64_t, Register> constants_;
    std::map<std::string_view, unsigned> labels_;
    std::map<std::string_view, std::vector<std::string_view>> tables_;
    std::vector<std::pair<size_t, std::string_view>> jumps_;
    Register dynamic_shared_;
    size_t dynamic_alignment_ = 1;
};

} // namespace

Program parse_kernel(std::string_view module, const std::string &name) {
    const std::string entry = ".entry " + name + "(";
    const size_t found = module.find(entry);
    if (found == module.npos) throw Fault("the library holds no uncompressed PTX for it");
    return Parser(module, found + entry.size() - 1).parse();
}

} // namespace ptx
