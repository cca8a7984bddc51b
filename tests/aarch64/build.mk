# Every program cross-built for aarch64, and then run under qemu.
.PHONY: aarch64 check-aarch64
aarch64:
	@scripts/install-deps aarch64
	@scripts/dev/make-sysroot $(SYSROOT)
	@$(MAKE) VARIANT=aarch64 programs

check-aarch64: aarch64 programs
	@QEMU_LD_PREFIX=$(abspath $(SYSROOT)) tests/run tests/aarch64/check_aarch64.sh
