# Shuffling bytes for HDF5 is a loop that -O2 leaves scalar.
$(BUILD)/pgn2bin/dump/hdf5_chunks.o: LOCAL_CFLAGS += -O3
