/* collective.cpp: what the lanes of a warp do together: shuffles, votes and tensor-core work. */
#include "address.h"
#include "fragments.h"

namespace ptx {
namespace {

enum Shuffle { UP, DOWN, BUTTERFLY, INDEX };

/* Or -1 where that would lie outside the lane's segment. */
int source_lane(int mode, int lane, int b, int control) {
    const int segment = control >> 8 & 31, bound = (lane & segment) | (control & 31 & ~segment);
    if (mode == UP) return lane - b >= bound ? lane - b : -1;
    const int source = mode == DOWN        ? lane + b
                       : mode == BUTTERFLY ? lane ^ b
                                           : (lane & segment) | (b & ~segment);
    return source <= bound ? source : -1;
}

Action decode_shuffle(Statement &s) {
    const int mode = s.take_one_of({"up", "down", "bfly", "idx"});
    if (mode < 0 || !s.take("b32")) refuse_instruction();
    return [mode, to = s.operand(0).registers, a = s.plane(1), b = s.plane(2),
            c = s.plane(3)](Warp &warp) {
        Plane values = {}, in_range = {};
        warp.for_active_lanes([&](int lane) {
            const int source = source_lane(mode, lane, warp.get<int>(b, lane) & 31,
                                           warp.get<int>(c, lane)),
                      from = source < 0 ? lane : source;
            /* What an absent lane gives is undefined, so let it be a NaN. */
            values.lane[lane] = warp.active >> from & 1 ? warp.get<uint32_t>(a, from) : ~0u;
            in_range.lane[lane] = source < 0 ? 0 : ~0u;
        });
        warp.put(to[0].plane, values);
        if (to.size() > 1) warp.put(to[1].plane, in_range);
    };
}

Action decode_vote(Statement &s) {
    enum { BALLOT, ANY, ALL };
    const int mode = s.take_one_of({"ballot", "any", "all"});
    if (mode < 0) refuse_instruction();
    s.take_type();
    return [mode, to = s.plane(0), from = s.plane(1), negated = s.operand(1).negated,
            members = s.plane(2)](Warp &warp) {
        const Mask ayes = negated ? ~warp.where(from) : warp.where(from);
        warp.set(to, [&](int lane) {
            const Mask voters = warp.active & warp.get<Mask>(members, lane), votes = ayes & voters;
            return mode == BALLOT ? votes : -Mask(mode == ANY ? votes != 0 : votes == voters);
        });
    };
}

void require_whole_warp(const Warp &warp) {
    if (warp.active != ALL_LANES)
        throw Fault("only part of a warp came to a tensor-core instruction");
}

template <bool TRANSPOSED>
void load_matrices(Warp &warp, const Address &address, const std::vector<unsigned> &to) {
    uint16_t rows[LANES][8];
    for (int row = 0; row < 8 * int(to.size()); row++)
        std::memcpy(rows[row], address.locate(warp, row, sizeof rows[0], false), sizeof rows[0]);
    for (int i = 0; i < int(to.size()); i++) {
        Plane words;
#pragma GCC unroll 32
        for (int lane = 0; lane < LANES; lane++) {
            const Cell low = cell_in_memory(lane, 0, TRANSPOSED),
                       high = cell_in_memory(lane, 1, TRANSPOSED);
            const auto *matrix = rows + cell_in_memory(0, 2 * i, TRANSPOSED).row;
            words.lane[lane] = matrix[low.row][low.column] | uint32_t{matrix[high.row][high.column]}
                                                                 << 16;
        }
        warp.planes[to[size_t(i)]] = words;
    }
}

void store_matrices(Warp &warp, const Address &address, const std::vector<unsigned> &from,
                    bool transposed) {
    uint16_t rows[LANES][8];
    for (int element = 0; element < 2 * int(from.size()); element++)
        for (int lane = 0; lane < LANES; lane++) {
            const Cell cell = cell_in_memory(lane, element, transposed);
            rows[cell.row][cell.column] =
                uint16_t(warp.get<uint32_t>(from[size_t(element / 2)], lane) >> element % 2 * 16);
        }
    for (int row = 0; row < 8 * int(from.size()); row++)
        std::memcpy(address.locate(warp, row, sizeof rows[0], true), rows[row], sizeof rows[0]);
}

Action decode_matrix_move(Statement &s) {
    const int log_count = s.take_one_of({"x1", "x2", "x4"});
    if (log_count < 0 || !s.take("m8n8") || !s.take("b16")) refuse_instruction();
    const bool loads = s.opcode == "ldmatrix", transposed = s.take("trans");
    return [=, address = Address(Address::take_space(s), s.operand(loads)),
            planes = s.planes(!loads, size_t{1} << log_count)](Warp &warp) {
        require_whole_warp(warp);
        if (!loads) return store_matrices(warp, address, planes, transposed);
        (transposed ? load_matrices<true> : load_matrices<false>)(warp, address, planes);
    };
}

/* Calls visit(lane, element, its cell), unrolled so that every cell is a constant. */
template <int ELEMENTS, Cell CELL(int, int), typename Visit>
inline void for_each_cell(Visit visit) {
#pragma GCC unroll 8
    for (int element = 0; element < ELEMENTS; element++)
#pragma GCC unroll 32
        for (int lane = 0; lane < LANES; lane++) visit(lane, element, CELL(lane, element));
}

template <int DEPTH> Action multiply_matrices(const Statement &s) {
    return [d = s.planes(0, 4), a = s.planes(1, DEPTH / 4), b = s.planes(2, DEPTH / 8),
            c = s.planes(3, 4)](Warp &warp) {
        require_whole_warp(warp);
        using Row = float __attribute__((vector_size(8 * sizeof(float))));
        Plane halves[DEPTH / 2], sums[4];
        const auto widen = [&](const std::vector<unsigned> &planes) {
            for (size_t i = 0; i < 2 * planes.size(); i++)
                for (int lane = 0; lane < LANES; lane++)
                    halves[i].lane[lane] = warp.get<uint32_t>(planes[i / 2], lane) >> i % 2 * 16
                                                                                          << 16;
        };
        const auto half = [&](int lane, int i) {
            return __builtin_bit_cast(float, halves[i].lane[lane]);
        };
        float left[16][DEPTH], right[DEPTH][8], product[16][8];
        widen(b);
        for_each_cell<DEPTH / 4, cell_of_b>(
            [&](int lane, int i, Cell at) { right[at.row][at.column] = half(lane, i); });
        widen(a);
        for_each_cell<DEPTH / 2, cell_of_a>(
            [&](int lane, int i, Cell at) { left[at.row][at.column] = half(lane, i); });
        Row rows[DEPTH];
        std::memcpy(rows, right, sizeof rows);
        for (int row = 0; row < 16; row++) {
            Row sum = {};
            for (int k = 0; k < DEPTH; k++) sum += left[row][k] * rows[k];
            std::memcpy(product[row], &sum, sizeof sum);
        }
        for_each_cell<4, cell_of_c>([&](int lane, int i, Cell at) {
            sums[i].lane[lane] = __builtin_bit_cast(uint32_t, product[at.row][at.column]);
        });
        for (size_t i = 0; i < 4; i++)
            for (int lane = 0; lane < LANES; lane++)
                sums[i].lane[lane] =
                    __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, sums[i].lane[lane]) +
                                                     warp.get<float>(c[i], lane));
        for (size_t i = 0; i < 4; i++) warp.planes[d[i]] = sums[i];
    };
}

Action decode_multiply(Statement &s) {
    const int shape = s.take_one_of({"m16n8k8", "m16n8k16"});
    if (shape < 0 ||
        s.modifiers != std::vector<std::string_view>{"row", "col", "f32", "bf16", "bf16", "f32"})
        refuse_instruction();
    s.modifiers.clear();
    return shape ? multiply_matrices<16>(s) : multiply_matrices<8>(s);
}

} // namespace

Action decode_collective(Statement &s, int &members) {
    const std::string_view op = s.opcode;
    const bool whole_warp = op == "mma" || op == "ldmatrix" || op == "stmatrix";
    if (!whole_warp && op != "shfl" && op != "vote" && !(op == "bar" && s.take("warp")))
        return nullptr;
    if (!s.take("sync") || whole_warp != s.take("aligned")) refuse_instruction();
    members = whole_warp ? -1 : int(s.operands.size()) - 1;
    if (op == "bar") return [](Warp &) {};
    if (op == "shfl") return decode_shuffle(s);
    if (op == "vote") return decode_vote(s);
    return op == "mma" ? decode_multiply(s) : decode_matrix_move(s);
}

} // namespace ptx
