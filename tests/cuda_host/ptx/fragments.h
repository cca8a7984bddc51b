/* fragments.h: which element of a matrix each lane holds for the tensor cores. Elements are
 * numbered through a lane's registers, the low half of each first. */
#pragma once

namespace ptx {

struct Cell {
    int row, column;
};

/* Of mma.m16n8k16 on 16-bit operands, whose first half is m16n8k8: A is m by k, B is k by n, and C
 * is m by n. */
constexpr Cell cell_of_a(int lane, int element) {
    return {lane / 4 + element / 2 % 2 * 8, lane % 4 * 2 + element % 2 + element / 4 * 8};
}
constexpr Cell cell_of_b(int lane, int element) {
    return {lane % 4 * 2 + element % 2 + element / 2 * 8, lane / 4};
}
constexpr Cell cell_of_c(int lane, int element) {
    return {lane / 4 + element / 2 * 8, lane % 4 * 2 + element % 2};
}

/* Of ldmatrix and stmatrix. Row r is the 16 bytes whose address lane r gives. */
constexpr Cell cell_in_memory(int lane, int element, bool transposed) {
    const int first_row = element / 2 * 8, major = lane / 4, minor = lane % 4 * 2 + element % 2;
    return transposed ? Cell{first_row + minor, major} : Cell{first_row + major, minor};
}

} // namespace ptx
