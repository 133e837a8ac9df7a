# fake_machine.c stands in for the kernel.
$(BUILD)/test/settings: private LDFLAGS += -Wl,--wrap=syscall,--wrap=g_file_get_contents,--wrap=g_dir_open
