/* tensor_core_emulator.h: ldmatrix and mma, with the fragment layouts of the PTX manual, and
 * cp.async. */
#pragma once
#include "device_functions.h"

namespace emulator {
void load_matrices(Site site, bool transposed, unsigned (&words)[4], const void *row);
}

template <bool TRANSPOSED>
void load_matrices(unsigned (&words)[4], const void *row,
                   emulator::Site site = emulator::Site::caller()) {
    emulator::load_matrices(site, TRANSPOSED, words, row);
}

void multiply_matrices(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1,
                       emulator::Site site = emulator::Site::caller());

/* The destination holds NaN until the thread waits. */
void copy_async(void *shared, const void *global);
void wait_for_copies();
