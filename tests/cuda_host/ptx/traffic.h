/* traffic.h: the bytes of device memory that a launch touches. One that it both reads and writes
 * counts twice, and one that it reads many times, once. */
#pragma once
#include <array>
#include <cstdint>
#include <unordered_map>

namespace ptx {

class Traffic {
  public:
    /* Of at most 32 bytes, aligned to their number. */
    void note(uintptr_t address, size_t bytes, bool writing) {
        const uintptr_t key = address / PAGE_BYTES * 2 + writing;
        if (key != last_key_) last_page_ = &pages_[last_key_ = key];
        (*last_page_)[address % PAGE_BYTES / 64] |= ((uint64_t{1} << bytes) - 1) << address % 64;
    }

    double bytes() const {
        size_t count = 0;
        for (const auto &[key, page] : pages_)
            for (const uint64_t bits : page) count += size_t(__builtin_popcountll(bits));
        return double(count);
    }

    template <typename Visit> void for_each_written(Visit visit) const {
        for (const auto &[key, page] : pages_)
            for (size_t i = 0; key % 2 && i < PAGE_BYTES; i++)
                if (page[i / 64] >> i % 64 & 1)
                    visit(*reinterpret_cast<uint8_t *>(key / 2 * PAGE_BYTES + i));
    }

  private:
    static constexpr size_t PAGE_BYTES = 4096;
    using Page = std::array<uint64_t, PAGE_BYTES / 64>; /* A bit for each byte. */

    std::unordered_map<uintptr_t, Page> pages_;
    uintptr_t last_key_ = 0;
    Page *last_page_ = nullptr;
};

} // namespace ptx
