/* order.h: the order in which blocks, warps and lanes take their turns. */
#pragma once
#include <cstdlib>
#include <numeric>
#include <random>

#include "emulator.h"

namespace emulator {

class Order {
  public:
    Order() {
        const char *name = std::getenv("PLYKILN_STANDIN_ORDER");
        reverse_ = name && std::strcmp(name, "reverse") == 0;
        random_ = !name || std::strcmp(name, "random") == 0;
        static unsigned launches;
        generator_.seed(static_cast<unsigned>(setting("PLYKILN_STANDIN_SEED", 1)) * 1000003u +
                        ++launches);
    }

    void arrange(unsigned *turns, size_t count) {
        std::iota(turns, turns + count, 0u);
        if (reverse_) std::reverse(turns, turns + count);
        if (random_) std::shuffle(turns, turns + count, generator_);
    }

  private:
    bool reverse_, random_;
    std::minstd_rand generator_;
};

inline uint3 coordinates(size_t index, dim3 shape) {
    return {unsigned(index % shape.x), unsigned(index / shape.x % shape.y),
            unsigned(index / shape.x / shape.y)};
}

} // namespace emulator
