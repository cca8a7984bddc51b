# The UCI thread, the search thread and alpha-beta's helpers under ThreadSanitizer. OpenMP is held
# to one thread, because the sanitizer cannot see libgomp's synchronisation.
.PHONY: check-threads
check-threads:
	@OMP_THREAD_LIMIT=1 TSAN_OPTIONS=halt_on_error=1 $(MAKE) VARIANT=tsan check T=engine/test_uci_fuzz
