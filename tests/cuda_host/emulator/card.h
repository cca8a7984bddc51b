/* card.h: the simulated card's properties, for our cudaDeviceProp and for NVIDIA's. */
#pragma once
#include <cstdio>

namespace emulator {

struct Card {
    int architecture, processors;
    size_t memory_bytes;
    size_t shared_bytes; /* The most that a kernel can ask for. */
};

Card card();

template <typename Properties> void describe_card(Properties &properties) {
    const Card ours = card();
    std::snprintf(properties.name, sizeof properties.name, "emulator");
    properties.totalGlobalMem = ours.memory_bytes;
    properties.sharedMemPerBlockOptin = ours.shared_bytes;
    properties.major = ours.architecture / 10;
    properties.minor = ours.architecture % 10;
    properties.multiProcessorCount = ours.processors;
}

} // namespace emulator
