/* Every shipped config on the CUDA back end, in fp32. PLYKILN_CUDA_LIBRARY, if set, is used in
 * place of the host build, so this can also run on a GPU. */
#include <stdlib.h>

#include "tests/model/support/narrowed.h"
#include "tests/support/test.h"

static void cuda_agrees_with_the_portable_back_end(void **state) {
    (void)state;
    setenv("PLYKILN_CUDA_LIBRARY", "build/release/libplykiln-cuda-host.so", 0);
    narrowed_check_parity("cuda", 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cuda_agrees_with_the_portable_back_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
