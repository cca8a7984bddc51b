/* tensor_core_standin.h: ldmatrix and mma, with the fragment layouts of the PTX manual. */
#pragma once
#include "device_functions.h"

namespace standin {
void load_matrices(Site site, bool transposed, unsigned (&words)[4], const void *row);
}

template <bool TRANSPOSED>
void load_matrices(unsigned (&words)[4], const void *row,
                   standin::Site site = standin::Site::caller()) {
    standin::load_matrices(site, TRANSPOSED, words, row);
}

void multiply_matrices(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1,
                       standin::Site site = standin::Site::caller());
