# protobuf-c turns each .proto file here into an encoder.

PROTOC_C ?= protoc-c
PROTO_NAMES := $(basename $(notdir $(wildcard collector/output/export/*.proto)))
PROTO_HEADERS := $(PROTO_NAMES:%=$(BUILD)/generated/%.pb-c.h)
PROTO_OBJECTS := $(PROTO_NAMES:%=$(BUILD)/objects/generated/%.pb-c.o)
STAGE_OBJECTS += $(PROTO_OBJECTS)

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: collector/output/export/%.proto
	$(call say,PROTO,$<)
	@mkdir -p $(@D)
	$(Q)$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(PROTO_OBJECTS): $(BUILD)/objects/generated/%.o: $(BUILD)/generated/%.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(COLLECTOR_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE_FLAGS) -c -o $@ $<

$(call objects,$(wildcard collector/output/export/*.c test/export/*.c)): | $(PROTO_HEADERS)
