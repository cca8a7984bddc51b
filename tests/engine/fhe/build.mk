$(BUILD)/tests/fuzz/fuzz_fhe: $(BUILD)/tests/engine/fhe/support/random_net.o $(BUILD)/libengine.a
$(BUILD)/tests/fuzz/fuzz_fhe: private LDLIBS := $(LIB_ARCHIVE) -fopenmp $(LDLIBS)
