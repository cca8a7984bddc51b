# libFuzzer targets: `make VARIANT=fuzz fuzzers`, or scripts/fuzz, which also runs them.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/support/properties.o $(LIB_ARCHIVE)
	$(call show,LINK)$(filter-out -fopenmp,$(LINK)) -fsanitize=fuzzer $(filter %.o,$^) $(filter %pgn2bin.a,$^) $(LIB_ARCHIVE) $(LDLIBS) -o $@

$(BUILD)/tests/fuzz/fuzz_records $(BUILD)/tests/fuzz/fuzz_rows: $(BUILD)/tests/fuzz/support/inputs.o \
    $(BUILD)/tests/pgn2bin/support/read_input.o $(BUILD)/libpgn2bin.a

$(BUILD)/tests/fuzz/test_found: $(BUILD)/libpgn2bin.a
$(BUILD)/tests/fuzz/test_found: private LDLIBS := $(LIB_ARCHIVE) $(LDLIBS)

# No reader is among the kernels, and instrumenting their unrolled loops takes clang many minutes.
build/fuzz/lib/nn/cpu/%.o: LOCAL_CFLAGS += -fno-sanitize=all
