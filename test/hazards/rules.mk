$(BUILD)/programs/hazards/plugin_host: PROGRAM_FLAGS = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN'
# The lazy binder saves the vector registers, which would use up these programs' small stacks.
$(BUILD)/programs/hazards/small_stack $(BUILD)/programs/hazards/signal_posts: PROGRAM_FLAGS = -Wl,-z,now
