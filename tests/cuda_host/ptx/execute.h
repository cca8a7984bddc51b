/* execute.h: runs a decoded kernel over a grid. */
#pragma once
#include "program.h"
#include "tests/cuda_host/emulator/emulator.h"
#include "traffic.h"

namespace ptx {

struct Launch {
    cudaLaunchConfig_t config;
    std::vector<uint8_t> parameters;
    Traffic *traffic; /* Or NULL. */
    /* Whether to ignore a barrier, given its number within the kernel's text, from 1. */
    std::function<bool(int)> drops_barrier;
};

/* Throws a Fault that quotes the instruction. */
void execute(const Program &program, const Launch &launch);

} // namespace ptx
