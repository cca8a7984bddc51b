/* The CPU's Philox and the emulator's against cuRAND itself, whose host generator needs no GPU. */
#include <cstdio>
#include <curand_kernel.h>
#include <dlfcn.h>
#include <vector>

#include "nn/formulas.h"

namespace {

constexpr int CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161;
/* The generator deals blocks of four words from this many subsequences in turn. */
constexpr uint64_t SUBSEQUENCES = 65536;

template <typename... Arguments>
bool call(void *library, const char *name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function && function(arguments...) == 0;
}

bool generate(void *library, uint64_t seed, uint64_t first_block, std::vector<uint32_t> &words) {
    void *generator = nullptr;
    return call(library, "curandCreateGeneratorHost", &generator,
                CURAND_RNG_PSEUDO_PHILOX4_32_10) &&
           call(library, "curandSetPseudoRandomGeneratorSeed", generator, seed) &&
           call(library, "curandSetGeneratorOffset", generator, 4 * SUBSEQUENCES * first_block) &&
           call(library, "curandGenerate", generator, words.data(), words.size()) &&
           call(library, "curandDestroyGenerator", generator);
}

bool agrees(void *library, uint64_t seed, uint64_t first_block) {
    std::vector<uint32_t> real(2 * 4 * SUBSEQUENCES);
    if (!generate(library, seed, first_block, real)) return false;
    for (size_t i = 0; i < real.size() / 4; i++) {
        const uint64_t block = first_block + i / SUBSEQUENCES, subsequence = i % SUBSEQUENCES;
        const Philox cpu =
            philox(seed, uint32_t(block), uint32_t(block >> 32), uint32_t(subsequence), 0);
        curandStatePhilox4_32_10_t state;
        curand_init(seed, subsequence, 4 * block, &state);
        const uint4 emulator = curand4(&state);
        if (std::memcmp(&cpu, &real[4 * i], sizeof cpu) != 0 ||
            std::memcmp(&emulator, &cpu, sizeof cpu) != 0)
            return false;
    }
    return true;
}

} // namespace

int main() {
    void *library = dlopen("libcurand.so.10", RTLD_NOW);
    if (!library) library = dlopen(CUDA_LIBRARY_DIR "/libcurand.so.10", RTLD_NOW);
    if (!library)
        return std::puts("ok 1 - Philox agrees with cuRAND # SKIP cuRAND is not installed") < 0;
    const bool ok = agrees(library, 1, 0) && agrees(library, 0xFEDCBA9876543210u, 0x5FFFFFFFFu);
    std::printf("%s 1 - Philox agrees with cuRAND\n", ok ? "ok" : "not ok");
    return !ok;
}
