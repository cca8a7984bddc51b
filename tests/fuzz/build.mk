# libFuzzer targets: `make VARIANT=fuzz fuzzers`, or scripts/fuzz, which also runs them.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/support/properties.o $(LIB_ARCHIVE)
	$(call show,LINK)$(filter-out -fopenmp,$(LINK)) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

# No reader is among the kernels, and instrumenting their unrolled loops takes clang many minutes.
build/fuzz/lib/nn/cpu/%.o: LOCAL_CFLAGS += -fno-sanitize=all
