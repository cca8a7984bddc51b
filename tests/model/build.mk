# Whole models on the CUDA emulator are too slow to run under the sanitizers as well.
MODEL_CUDA_PARITY := build/release/tests/model/cuda_parity
$(eval $(call test_rule,$(MODEL_CUDA_PARITY)))
test-programs test-cuda-host: $(MODEL_CUDA_PARITY)
CUDA_HOST_TESTS += $(MODEL_CUDA_PARITY)
