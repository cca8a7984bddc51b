# libFuzzer targets: `make VARIANT=fuzz fuzzers`, or scripts/fuzz, which also runs them.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/support/properties.o $(LIB_ARCHIVE)
	$(call show,LINK)$(filter-out -fopenmp,$(LINK)) -fsanitize=fuzzer $^ $(LDLIBS) -o $@
