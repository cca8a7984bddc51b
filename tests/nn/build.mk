# The op cases as a program, which a GPU machine can run without the test framework.
test-programs: $(BIN)/plykiln-op-check

$(BIN)/plykiln-op-check: $(BUILD)/tests/nn/op_check.o \
        $(call objects,$(wildcard tests/nn/support/*.c)) $(LIB_ARCHIVE)
	@mkdir -p $(@D)
	$(call show,LINK)$(LINK) $^ $(LDLIBS) -o $@
