$(BUILD)/tests/base/test_input: private LDLIBS += -lbz2 -llzma
