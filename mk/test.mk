# Tests: cmocka programs (tests/**/test_*.c), each also built under the sanitizers, and shell tests
# (tests/**/test_*.sh). tests/run runs them and prints the one closing count.

TEST_SOURCES := $(filter-out tests/cuda_host/% $(UNBUILT_SOURCES),$(call find_files,tests,test_*.c))
SHELL_TESTS := $(filter-out tests/peers/%,$(call find_files,tests,test_*.sh))
PEER_TESTS := $(call find_files,tests/peers,test_*.sh)
C_TESTS := $(TEST_SOURCES:%.c=$(BUILD)/%)

# Code that tests share: any file under a folder named support.
SUPPORT_ARCHIVE := $(BUILD)/libsupport.a
$(eval $(call archive_rules,$(SUPPORT_ARCHIVE),$(sort $(shell find tests -name node_modules -prune -o -path '*/support/*.c' -print))))

# A build.mk may add test programs to EXTRA_TESTS, and prerequisites to `test-programs`.
.PHONY: test test-programs c-tests sanitized-tests check check-quick check-peers
c-tests: $(C_TESTS)
test-programs: programs c-tests
sanitized-tests:
	@$(MAKE) VARIANT=asan c-tests

test: all test-programs sanitized-tests
	@tests/run $(SHELL_TESTS) $(EXTRA_TESTS) $(C_TESTS) $(TEST_SOURCES:%.c=build/asan/%)

# The core, with no sanitizer, browser, Node or CUDA emulation. Shell tests are named one by one, so
# that it stays quick as the suite grows.
QUICK_SHELL_TESTS := $(patsubst %,tests/%.sh,pgn2bin/test_convert pgn2bin/test_tables \
    base/test_archives train/test_train eval/test_nets eval/test_stats engine/test_uci \
    engine/test_signature install/test_parts)
QUICK_C_TESTS := $(filter-out $(patsubst %,$(BUILD)/tests/%,chain/% ckks/test_seal \
    ckks/test_constant_time engine/fhe/%),$(C_TESTS))
check-quick: programs $(QUICK_C_TESTS)
	@tests/run $(QUICK_SHELL_TESTS) $(QUICK_C_TESTS)

check-peers: programs $(BUILD)/tests/twin/test_recorded $(BUILD)/tests/train/test_lc0
	@scripts/install-peers
	@tests/run $(PEER_TESTS)

# Some tests only: make check T=chess/test_fen, or T=chess for the folder.
CHOSEN_C_TESTS = $(filter $(T:%=$(BUILD)/tests/%%),$(C_TESTS))
CHOSEN_SHELL_TESTS = $(filter $(T:%=tests/%%),$(SHELL_TESTS) $(PEER_TESTS))
check: $(CHOSEN_C_TESTS) $(if $(CHOSEN_SHELL_TESTS),programs)
	@PLYKILN_BIN=$(abspath $(BIN)) tests/run $(CHOSEN_C_TESTS) $(CHOSEN_SHELL_TESTS)

# A test under tests/PROGRAM/ may call that program's code.
define test_rule
$(1): $(1).o $(SUPPORT_ARCHIVE) \
        $(filter $(BUILD)/lib$(word 4,$(subst /, ,$(1))).a,$(PROGRAM_ARCHIVES)) $(LIB_ARCHIVE)
	$$(call show,LINK)$$(LINK) $$(filter %.o,$$^) $$(filter %.a,$$^) $$(LDLIBS) -lcmocka -o $$@
endef
$(foreach test,$(C_TESTS),$(eval $(call test_rule,$(test))))
