/* The longest waits, with their wakers and holders, and the longest holds. */
#pragma once

#include "output/html/catalog.h"

struct episodes;

struct episodes *episodes_new(const struct html_budget *budget);
struct timeline_observer episodes_observer(struct episodes *episodes);
/* Adds them to the page's data, and frees them. */
void episodes_finish(struct episodes *episodes, struct catalog *catalog, json_t *data);
