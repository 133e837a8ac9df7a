# make frozen-expectations: what this weft reads from the format 1 trace becomes what is expected.
# Its difference should only ever add fields. It needs jq.

FROZEN := test/trace/format1

.PHONY: frozen-expectations
frozen-expectations: $(BUILD)/weft
	$(BUILD)/weft report --json $(FROZEN)/every_kind.weft | \
		jq --tab -f $(FROZEN)/report.jq > $(FROZEN)/report.json
	$(BUILD)/weft dump --format jsonl --carried $(FROZEN)/every_kind.weft > $(FROZEN)/events.jsonl
