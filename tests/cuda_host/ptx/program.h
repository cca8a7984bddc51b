/* program.h: a kernel's PTX, decoded into actions that each work on all the lanes of a warp. */
#pragma once
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ptx {

constexpr int LANES = 32;
using Mask = uint32_t;
constexpr Mask ALL_LANES = ~Mask{0};

/* Of the text, or of a running kernel. */
struct Fault : std::runtime_error {
    using runtime_error::runtime_error;
};

/* 32 bits of a register, in every lane. A 64-bit register is two planes, the low one first; a
 * narrower one leaves its upper bits undefined; a predicate is all ones or all zeros. */
struct alignas(64) Plane {
    uint32_t lane[LANES];
};

/* The special registers take the first planes. Those that are vectors have an x, y and z. */
enum Special : unsigned { TID = 0, NTID = 3, CTAID = 6, NCTAID = 9, LANEID = 12, SPECIAL_PLANES };

/* Where a block's shared memory starts, as on sm_90. Address 0 then faults. */
constexpr size_t SHARED_START = 1024;

struct Warp;
using Action = std::function<void(Warp &)>;

enum class Flow {
    NEXT,
    BRANCH,     /* To targets[0]. */
    SWITCH,     /* To the target that `selector` numbers. */
    COLLECTIVE, /* Waits for the lanes that `selector` names. */
    BARRIER,
    EXIT
};

struct Instruction {
    Action action;
    Flow flow = Flow::NEXT;
    int guard = -1; /* A predicate's plane. */
    bool guard_negated = false;
    unsigned selector = 0;
    std::vector<unsigned> targets;
    std::string_view text;
};

struct Extent {
    size_t offset, bytes;
};

struct Program {
    std::vector<Instruction> instructions;
    unsigned planes = SPECIAL_PLANES;
    std::vector<std::pair<unsigned, uint32_t>>
        constants; /* A plane, and what all its lanes hold. */
    std::vector<Extent> parameters;
    size_t parameter_bytes = 0, local_bytes = 0;
    size_t static_shared_bytes = 0; /* With the padding before the dynamic part. */
    unsigned max_threads = 1024;
    std::deque<std::vector<uint8_t>> tables; /* The module's variables that it names. */
};

/* Throws a Fault that quotes whatever it does not know. The text must outlive the program. */
Program parse_kernel(std::string_view module, const std::string &name);

} // namespace ptx
