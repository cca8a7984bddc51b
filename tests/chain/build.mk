# The client calls the engine's code.
CHAIN_C_TESTS := $(filter $(BUILD)/tests/chain/test_%,$(C_TESTS))
$(CHAIN_C_TESTS): $(BUILD)/libengine.a
$(CHAIN_C_TESTS): private LDLIBS := $(LIB_ARCHIVE) $(LDLIBS)
