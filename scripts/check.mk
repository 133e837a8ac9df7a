# make sanitized-test: the collector's suites, and the weft that they run, under ASan and UBSan.

# These test the preloaded library, which cannot be instrumented.
PRELOAD_SUITES := preload hazards
SANITIZED = $(MAKE) --no-print-directory BUILD=$(BUILD)/asan SANITIZE=address,undefined \
	SUITES="$(filter-out $(PRELOAD_SUITES),$(SUITES))"

.PHONY: sanitized-binaries sanitized-test
sanitized-binaries:
	$(Q)+$(SANITIZED) test-binaries
sanitized-test:
	$(Q)+$(SANITIZED) test
