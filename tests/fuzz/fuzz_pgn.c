#include "tests/fuzz/support/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_pgn_reader(data, size);
    return 0;
}
