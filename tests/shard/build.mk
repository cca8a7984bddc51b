# For scripts/benchmarks/pgn2bin.
$(BUILD)/tests/shard/bench_loader: %: %.o $(LIB_ARCHIVE)
	$(call show,LINK)$(LINK) $^ $(LDLIBS) -o $@
