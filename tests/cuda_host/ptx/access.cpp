/* access.cpp: loads, stores, atomics and asynchronous copies. */
#include "address.h"

namespace ptx {
namespace {

/* Caching, ordering and scope change nothing where one warp runs at a time. */
void take_hints(Statement &s) {
    while (s.take_one_of({"nc",
                          "ca",
                          "cg",
                          "cs",
                          "cv",
                          "lu",
                          "wb",
                          "wt",
                          "volatile",
                          "relaxed",
                          "acquire",
                          "release",
                          "acq_rel",
                          "sc",
                          "cta",
                          "gl",
                          "gpu",
                          "sys",
                          "L1::no_allocate",
                          "L1::evict_first",
                          "L1::evict_last",
                          "L2::64B",
                          "L2::128B",
                          "L2::256B"}) >= 0)
        continue;
}

const std::vector<Register> &take_vector(Statement &s, size_t index) {
    const auto &registers = s.operand(index).registers;
    if (registers.size() != size_t{1} << (1 + s.take_one_of({"v2", "v4"}))) refuse_instruction();
    return registers;
}

/* A register may be wider than what is loaded into it. */
template <typename T> void put_lane(Warp &warp, Register to, int lane, T value) {
    warp.planes[to.plane].lane[lane] = uint32_t(value);
    if (to.wide) warp.planes[to.plane + 1].lane[lane] = uint32_t(uint64_t(value) >> 32);
}

template <typename T> T read(const uint8_t *memory, size_t index) {
    T value;
    std::memcpy(&value, memory + index * sizeof value, sizeof value);
    return value;
}

template <typename T> Action load(Statement &s, Address::Space space) {
    const Address address(space, s.operand(1));
    const std::vector<Register> to = take_vector(s, 0);
    if (s.operand(1).constant && space != Address::LOCAL && space != Address::GENERIC)
        return [=](Warp &warp) {
            const uint8_t *memory = address.locate(warp, 0, to.size() * sizeof(T), false);
            for (size_t i = 0; i < to.size(); i++) {
                const uint64_t value = uint64_t(read<T>(memory, i));
                for (unsigned half = 0; half <= to[i].wide; half++)
                    warp.set(to[i].plane + half, [=](int) { return uint32_t(value >> 32 * half); });
            }
        };
    return [=](Warp &warp) {
        warp.for_active_lanes([&](int lane) {
            const uint8_t *memory = address.locate(warp, lane, to.size() * sizeof(T), false);
            for (size_t i = 0; i < to.size(); i++) put_lane(warp, to[i], lane, read<T>(memory, i));
        });
    };
}

template <typename T> Action store(Statement &s, Address::Space space) {
    return [address = Address(space, s.operand(0)), from = take_vector(s, 1)](Warp &warp) {
        warp.for_active_lanes([&](int lane) {
            uint8_t *memory = address.locate(warp, lane, from.size() * sizeof(T), true);
            for (size_t i = 0; i < from.size(); i++) {
                const T value = warp.get<T>(from[i].plane, lane);
                std::memcpy(memory + i * sizeof value, &value, sizeof value);
            }
        });
    };
}

Action decode_load_or_store(Statement &s, Address::Space space) {
    const Type type = s.take_type();
    const auto make = [&](auto zero) {
        using T = decltype(zero);
        return s.opcode == "st" ? store<T>(s, space) : load<T>(s, space);
    };
    if (type.bits == 8) return type.kind == Type::SIGNED ? make(int8_t()) : make(uint8_t());
    return for_integer(type, make);
}

/* On unsigned integers, as counters need. A sum of floats would depend on the order of threads. */
template <typename U> Action atomic(Statement &s, Address::Space space) {
    static U (*const changes[])(U, U) = {[](U old, U b) { return old + b; },
                                         [](U old, U b) { return old >= b ? 0 : old + 1; },
                                         [](U old, U b) { return old | b; },
                                         [](U old, U b) { return old & b; },
                                         [](U old, U b) { return std::min(old, b); },
                                         [](U old, U b) { return std::max(old, b); },
                                         [](U, U b) { return b; }};
    const int kind = s.take_one_of({"add", "inc", "or", "and", "min", "max", "exch"});
    if (kind < 0) refuse_instruction();
    const bool returns = s.opcode == "atom";
    return [=, to = s.operand(0).registers[0], address = Address(space, s.operand(returns)),
            b = s.plane(1 + returns)](Warp &warp) {
        warp.for_active_lanes([&](int lane) {
            const U old = read<U>(address.locate(warp, lane, sizeof(U), false), 0),
                    changed = changes[kind](old, warp.get<U>(b, lane));
            std::memcpy(address.locate(warp, lane, sizeof(U), true), &changed, sizeof(U));
            if (returns) put_lane(warp, to, lane, old);
        });
    };
}

Action decode_atomic(Statement &s, Address::Space space) {
    const Type type = s.take_type();
    if (type.kind != Type::UNSIGNED) refuse_instruction();
    return type.bits == 64 ? atomic<uint64_t>(s, space) : atomic<uint32_t>(s, space);
}

Action convert_address(Statement &s, Address::Space space) {
    const uint64_t sign = s.take("to") ? -1 : 1, offset = uint64_t(s.operand(1).offset);
    return [=, to = s.plane(0), from = s.plane(1)](Warp &warp) {
        const uint64_t first = Address::window(warp, 0, space),
                       stride = Address::window(warp, 1, space) - first;
        warp.set(to, [&](int lane) {
            return warp.get<uint64_t>(from, lane) + offset + sign * (first + stride * lane);
        });
    };
}

/* A copy spoils its destination at once and fills it only when it is waited for, so reading it too
 * early shows, and so does starting it while the old contents are still wanted. */
Action start_copy(Statement &s) {
    if (!s.take("global") || Address::take_space(s) != Address::SHARED || s.operands.size() > 4)
        refuse_instruction();
    return
        [to = Address(Address::SHARED, s.operand(0)), from = Address(Address::GLOBAL, s.operand(1)),
         size = s.plane(2), source_size = s.plane(s.operands.size() - 1)](Warp &warp) {
            warp.for_active_lanes([&](int lane) {
                const unsigned bytes = warp.get<uint32_t>(size, lane),
                               taken = warp.get<uint32_t>(source_size, lane);
                if (taken > bytes) throw Fault("a copy takes more bytes than it has room for");
                PendingCopy copy = {
                    to.locate(warp, lane, bytes, true), {}, bytes, warp.copy_groups[lane]};
                if (taken) std::memcpy(copy.data, from.locate(warp, lane, bytes, false), taken);
                std::memset(copy.destination, 0xff, bytes);
                warp.copies[lane].push_back(copy);
            });
        };
}

void finish_copies(Warp &warp, int lane, unsigned groups_left) {
    auto &copies = warp.copies[lane];
    auto copy = copies.begin();
    for (; copy != copies.end() && copy->group + groups_left < warp.copy_groups[lane]; ++copy)
        std::memcpy(copy->destination, copy->data, copy->bytes);
    copies.erase(copies.begin(), copy);
}

Action decode_copy(Statement &s) {
    if (!s.take("async")) refuse_instruction();
    if (s.take("wait_group"))
        return [left = s.plane(0)](Warp &warp) {
            warp.for_active_lanes(
                [&](int lane) { finish_copies(warp, lane, warp.get<uint32_t>(left, lane)); });
        };
    const int waits = s.take_one_of({"commit_group", "wait_all"});
    if (waits < 0) return start_copy(s);
    return [waits](Warp &warp) {
        warp.for_active_lanes([&](int lane) {
            warp.copy_groups[lane]++;
            if (waits) finish_copies(warp, lane, 0);
        });
    };
}

} // namespace

Action decode_access(Statement &s) {
    const std::string_view op = s.opcode;
    const bool moves = op == "ld" || op == "ldu" || op == "st",
               is_atomic = op == "atom" || op == "red", orders = op == "membar" || op == "fence";
    if (!moves && !is_atomic && !orders && op != "cp" && op != "cvta") return nullptr;
    take_hints(s);
    if (orders) return [](Warp &) {};
    if (op == "cp") return decode_copy(s);
    const Address::Space space = Address::take_space(s);
    if (moves) return decode_load_or_store(s, space);
    if (is_atomic) return decode_atomic(s, space);
    if (!s.take("u64")) refuse_instruction();
    return convert_address(s, space);
}

} // namespace ptx
