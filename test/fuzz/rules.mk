# make fuzz: libFuzzer on each target in turn. Corpora and crashing inputs stay in $(BUILD)/fuzz.

FUZZ_CC ?= clang
FUZZ_TARGETS ?= trace events ring settings
FUZZ_SECONDS ?= 60
FUZZ_SOURCES := $(filter-out test/fuzz/test_%,$(wildcard test/fuzz/*.c test/fuzz/driver/*.c))

$(BUILD)/fuzzer: $(call objects,$(FUZZ_SOURCES)) $(BUILD)/stages.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(SANITIZE_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(COLLECTOR_LIBS)

.PHONY: fuzz
fuzz:
	$(Q)scripts/install-deps fuzz
	$(Q)+$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC="$(FUZZ_CC)" CFLAGS="-O1 -g" \
		SANITIZE=address,undefined,fuzzer-no-link $(BUILD)/fuzz/fuzzer
	$(Q)set -e; for target in $(FUZZ_TARGETS); do \
		echo "== $$target"; mkdir -p $(BUILD)/fuzz/corpus/$$target; \
		G_SLICE=always-malloc $(BUILD)/fuzz/fuzzer --target=$$target $(BUILD)/fuzz/corpus/$$target \
			-artifact_prefix=$(BUILD)/fuzz/$$target- -max_total_time=$(FUZZ_SECONDS) \
			-timeout=10 -entropic=0 -malloc_limit_mb=512 -max_len=8192 \
			-verbosity=0 -print_funcs=0 -print_final_stats=1; \
	done
