# The vector kernels recover a product's rounding error exactly, so nothing may be fused for them.
$(BUILD)/lib/ckks/%.o: LOCAL_CFLAGS += -ffp-contract=off
