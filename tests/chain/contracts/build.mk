# What lib/chess says, for the contracts' tests to compare with.
CHESS_REFERENCE := $(BUILD)/tests/chain/contracts/reference
$(CHESS_REFERENCE): $(CHESS_REFERENCE).o $(LIB_ARCHIVE)
	$(call show,LINK)$(LINK) $(filter %.o %.a,$^) $(LDLIBS) -o $@

export PLYKILN_CHESS_REFERENCE := $(abspath $(CHESS_REFERENCE))
test-programs: $(CHESS_REFERENCE)
check: $(if $(filter tests/chain/contracts/%,$(CHOSEN_SHELL_TESTS)),$(CHESS_REFERENCE))

# Deeper counts than `make test` has time for, and the figures for gas.
.PHONY: check-contracts
check-contracts: $(CHESS_REFERENCE)
	@scripts/dev/install-node-deps
	@mkdir -p $(BUILD)/reports
	PLYKILN_CONTRACTS_FULL=1 PLYKILN_CONTRACTS_REPORT=$(abspath $(BUILD))/reports/contracts.txt \
	    tests/chain/contracts/test_contracts.sh test_rules test_gas
	@cat $(BUILD)/reports/contracts.txt && rm $(BUILD)/reports/contracts.txt
