#include "address.h"

#include "tests/cuda_host/emulator/emulator.h"

namespace ptx {
namespace {

bool lies_within(uint64_t address, size_t bytes, const uint8_t *start, size_t size) {
    const uint64_t offset = address - reinterpret_cast<uintptr_t>(start);
    return offset <= size && bytes <= size - offset;
}

uint8_t *local_memory(const Warp &warp, int lane) {
    return warp.block->local.data() +
           (warp.first_thread + unsigned(lane)) * warp.block->local_stride();
}

} // namespace

Address::Space Address::take_space(Statement &s) {
    if (s.take("shared::cta")) return SHARED;
    return Space(1 + s.take_one_of({"global", "const", "shared", "param", "local"}));
}

Address::Address(Space space, const Operand &operand)
    : space_(space), base_(operand.registers[0]), offset_(uint64_t(operand.offset)) {}

uintptr_t Address::window(const Warp &warp, int lane, Space space) {
    switch (space) {
    case SHARED: return reinterpret_cast<uintptr_t>(warp.block->shared.data()) - SHARED_START;
    case PARAMETER: return reinterpret_cast<uintptr_t>(warp.block->parameters.data());
    case LOCAL: return reinterpret_cast<uintptr_t>(local_memory(warp, lane));
    default: return 0;
    }
}

void Address::refuse(const char *what, uint64_t address, size_t bytes) {
    char text[128];
    std::snprintf(text, sizeof text, "%s, of %zu bytes at %#llx", what, bytes,
                  static_cast<unsigned long long>(address));
    throw Fault(text);
}

uint8_t *Address::search(Warp &warp, int lane, uint64_t address, size_t bytes, bool writing) const {
    Block &block = *warp.block;
    const uint64_t generic = address + window(warp, lane, space_);
    uint8_t *const memory = reinterpret_cast<uint8_t *>(generic);
    const auto is_in = [&](Space space, const uint8_t *start, size_t size) {
        return (space_ == space || space_ == GENERIC) && lies_within(generic, bytes, start, size);
    };
    if (is_in(SHARED, block.shared.data(), block.shared.size()) ||
        is_in(LOCAL, local_memory(warp, lane), block.program.local_bytes) ||
        (!writing && is_in(PARAMETER, block.parameters.data(), block.parameters.size())))
        return memory;
    const auto [start, size] = emulator::device_allocation_at(memory);
    if (is_in(GLOBAL, static_cast<const uint8_t *>(start), size)) {
        block.known_start = reinterpret_cast<uintptr_t>(start);
        block.known_end = block.known_start + size;
        if (block.traffic) block.traffic->note(generic, bytes, writing);
        return memory;
    }
    for (const auto &table : block.program.tables)
        if (!writing && lies_within(generic, bytes, table.data(), table.size())) return memory;
    refuse("an access out of bounds", address, bytes);
}

} // namespace ptx
