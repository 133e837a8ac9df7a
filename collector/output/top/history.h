/* What each thread and core did in the latest intervals. Threads that have ended are forgotten. */
#pragma once

#include "output/report/sheet.h"
#include "output/top/interval.h"

struct history;

struct history *history_new(void);
void history_free(struct history *history);
void history_add(struct history *history, const struct summary *summary);

/* Exactly `width` columns, one for each interval, the latest on the right. */
const char *history_of_thread(const struct history *history, struct sheet *sheet, uint32_t tid,
			      unsigned width);
const char *history_of_core(const struct history *history, struct sheet *sheet, uint32_t cpu,
			    unsigned width);
/* How an interval that was all spent in one way is drawn. */
const char *history_sign(struct sheet *sheet, enum use use);
