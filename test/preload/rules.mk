$(BUILD)/programs/record/annotated_fixed: PROGRAM_FLAGS = -fno-pie -no-pie
