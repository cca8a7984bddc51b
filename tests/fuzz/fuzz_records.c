#include "tests/fuzz/support/inputs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_record_readers(data, size);
    return 0;
}
