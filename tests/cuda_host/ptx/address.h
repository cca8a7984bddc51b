/* address.h: from an instruction's address to checked memory. A generic or global address is the
 * host's own pointer; one of another space is an offset into that space. */
#pragma once
#include "warp.h"

namespace ptx {

class Address {
  public:
    enum Space { GENERIC, GLOBAL, CONSTANT, SHARED, PARAMETER, LOCAL };

    static Space take_space(Statement &s);
    Address(Space space, const Operand &operand);

    /* Throws unless the bytes lie within that space, and are aligned to their number. */
    [[gnu::always_inline]] uint8_t *locate(Warp &warp, int lane, size_t bytes, bool writing) const {
        const uint64_t address = (base_.wide ? warp.get<uint64_t>(base_.plane, lane)
                                             : warp.get<uint32_t>(base_.plane, lane)) +
                                 offset_;
        Block &block = *warp.block;
        if (address & (bytes - 1)) refuse("a misaligned access", address, bytes);
        if (space_ == SHARED) {
            const uint32_t offset = uint32_t(address - SHARED_START);
            if (offset + bytes > block.shared.size())
                refuse("an access beyond shared memory", address, bytes);
            return block.shared.data() + offset;
        }
        if (address < block.known_start || address + bytes > block.known_end)
            return search(warp, lane, address, bytes, writing);
        if (block.traffic) block.traffic->note(address, bytes, writing);
        return reinterpret_cast<uint8_t *>(address);
    }

    /* What cvta adds to an address of a space to make it generic. */
    static uintptr_t window(const Warp &warp, int lane, Space space);

  private:
    [[noreturn]] static void refuse(const char *what, uint64_t address, size_t bytes);
    uint8_t *search(Warp &warp, int lane, uint64_t address, size_t bytes, bool writing) const;

    Space space_;
    Register base_;
    uint64_t offset_;
};

} // namespace ptx
