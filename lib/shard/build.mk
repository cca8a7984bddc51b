# Left to itself, GCC shuffles the replayed board through vector registers, which is slower.
$(BUILD)/lib/shard/game.o: LOCAL_CFLAGS += -fno-tree-slp-vectorize
