# make lint: formatting, the order of the stages, shellcheck, the page's checks and clang-tidy.
# `make format` reformats.

# Releases of clang-format lay code out differently, so the one that the tree follows comes first.
CLANG_FORMAT ?= $(if $(shell command -v clang-format-14),clang-format-14,clang-format)
CLANG_TIDY ?= $(if $(shell command -v clang-tidy-14),clang-tidy-14,clang-tidy)

LINTED_FOLDERS := $(wildcard include preload collector test examples scripts)
C_FILES := $(shell find $(LINTED_FOLDERS) -name node_modules -prune -o \
	\( -name '*.[ch]' -o -name '*.cc' \) -print)
SHELL_SCRIPTS = $(shell grep -rlsIE --exclude-dir=node_modules \
	'^.!/(usr/)?bin/(env )?(ba)?sh$$' .ci $(LINTED_FOLDERS))
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-format lint-stages lint-tidy lint-shell lint-page format $(TIDY_TARGETS)
lint: lint-format lint-stages lint-shell lint-page lint-tidy

format:
	$(Q)$(CLANG_FORMAT) -i $(C_FILES)

lint-format:
	$(call say,FMT,"$(words $(C_FILES)) files")
	$(Q)$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-stages:
	$(call say,DEPS,collector)
	$(Q)scripts/lint-stages

lint-shell:
	$(call say,SH,"$(words $(SHELL_SCRIPTS)) scripts")
	$(Q)shellcheck --external-sources $(SHELL_SCRIPTS)

# Building the stages makes the generated headers that clang-tidy must read.
lint-tidy:
	$(Q)+$(MAKE) -s -k -Otarget $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) $(TIDY_TARGETS)

TIDY_FLAGS = $(COLLECTOR_FLAGS)
tidy/preload/%: TIDY_FLAGS = $(PRELOAD_FLAGS) -Ipreload
tidy/test/%: TIDY_FLAGS = $(TEST_FLAGS) -Itest/programs

# Its count of the warnings that it hid in system headers is shown only beside a real one.
$(TIDY_TARGETS): tidy/%: | $(BUILD)/stages.a
	$(call say,TIDY,$*)
	$(Q)report=$$($(CLANG_TIDY) --quiet $* -- $(TIDY_FLAGS) 2>&1) || { printf '%s\n' "$$report"; exit 1; }
