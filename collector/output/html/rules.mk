# Embeds the page's source in weft. Its modules are joined into one script by dropping `import` and
# `export`, so their top-level names must differ, and only main.js, the last, may run any of them.

PAGE := collector/output/html/source
PAGE_STYLES := $(addprefix $(PAGE)/,theme.css page.css timeline.css)
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
STAGE_OBJECTS += $(BUILD)/generated/html_assets.o

# $(call as_array,NAME) turns its input into a C string.
as_array = { echo 'const unsigned char $(1)[] = {'; od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; }

$(BUILD)/generated/html_assets.c: $(PAGE)/index.html $(PAGE_STYLES) $(PAGE_SCRIPTS)
	$(call say,GEN,$@)
	@mkdir -p $(@D)
	$(Q)cat $(PAGE)/index.html | $(call as_array,html_template) >$@
	$(Q)cat $(PAGE_STYLES) | $(call as_array,html_style) >>$@
	$(Q)sed -e '/^import /d' -e 's/^export //' $(PAGE_SCRIPTS) | $(call as_array,html_script) >>$@

$(BUILD)/generated/html_assets.o: $(BUILD)/generated/html_assets.c
	$(call say,CC,$<)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# Only these checks need npm.
PAGE_LINT := scripts/lint-page

$(PAGE_LINT)/node_modules/.package-lock.json: $(PAGE_LINT)/package-lock.json
	$(call say,NPM,$(PAGE_LINT))
	$(Q)cd $(PAGE_LINT) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

lint-page: $(PAGE_LINT)/node_modules/.package-lock.json
	$(call say,JS,$(PAGE))
	$(Q)$(PAGE_LINT)/node_modules/.bin/tsc --project $(PAGE_LINT)
	$(Q)$(PAGE_LINT)/node_modules/.bin/eslint --config $(PAGE_LINT)/eslint.config.mjs $(PAGE) test/page
