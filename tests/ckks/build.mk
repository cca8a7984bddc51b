$(BUILD)/tests/ckks/test_constant_time: private LDLIBS += -Wl,--wrap=ckks_sample_seed
