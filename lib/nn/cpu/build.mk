# Each file of simd/ becomes two objects. vec.h sees which from the compiler's own macros, so the
# AVX2 one switches AVX-512 off even where CFLAGS has -march=native.

$(BUILD)/%.avx2.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(call show,CC)$(COMPILE) $(AVX2_FLAGS) -mno-avx512f -MMD -MP -c $< -o $@

$(BUILD)/%.avx512.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(call show,CC)$(COMPILE) $(AVX512_FLAGS) -MMD -MP -c $< -o $@

# The update rule is written with plain operators, which this lets become fused multiply-adds.
$(BUILD)/lib/nn/cpu/simd/update.%.o: LOCAL_CFLAGS += -ffp-contract=fast
