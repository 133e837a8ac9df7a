# A wrapper cannot be defined where its name is a fortified inline, and LTO drops .symver.
# Some wrappers rely on tail calls to keep their own frames out of the stacks.
$(BUILD)/objects/preload/%.o: preload/%.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PRELOAD_FLAGS) -Ipreload $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
		-U_FORTIFY_SOURCE -fno-lto -O2 -MMD -MP -c -o $@ $<

$(BUILD)/libweft.so: $(call objects,$(PRELOAD_SOURCES)) preload/versions.map
	$(call say,LINK,$@)
	$(Q)$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,defs,-z,now,-z,nodelete \
		-Wl,--version-script=preload/versions.map -o $@ $(filter %.o,$^) -pthread
