# Every count of up to 5 M nodes in the corpus; `make test` checks only the small ones.
.PHONY: check-perft
check-perft: $(BUILD)/tests/chess/test_perft
	@test -d "$$PLYKILN_CORPUS/perft" || { echo "set PLYKILN_CORPUS to the corpus" >&2; exit 1; }
	PLYKILN_PERFT_NODES=5000000 $<
