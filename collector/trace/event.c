#include "trace/event.h"

const struct event_kind_info *event_kind_info(enum event_kind kind)
{
	static const struct event_kind_info unknown = {"unknown", REFERS_NUMBER, REFERS_NUMBER};
	static const struct event_kind_info table[] = {
#define X(id, name, object, other) {name, REFERS_##object, REFERS_##other},
		EVENT_KINDS(X)
#undef X
	};
	return kind < EVENT_KIND_COUNT ? &table[kind] : &unknown;
}
