/*
 * The rows of the timeline, within a budget of segments. Each track has a grain: segments shorter
 * than it that begin in the same multiple of it become one, which keeps the time of each category.
 * When the budget is passed, the fullest tracks double their grain, so that long segments and
 * quiet threads stay exact.
 */
#pragma once

#include "output/html/catalog.h"
#include "output/html/category.h"

/* source/data.js names them, in this order. */
enum track_kind {
	TRACK_STATES,  /* subject: an object */
	TRACK_CORE,    /* subject: a thread. Its owner is a core; that of the others is a thread. */
	TRACK_REGIONS, /* subject: a string, as for the next two */
	TRACK_TASKS,
	TRACK_MARKS,
	TRACK_SAMPLES,
	TRACK_PATH,
};

struct track_name {
	enum track_kind kind;
	uint32_t owner;
	uint32_t level; /* of nesting */
};

struct segment {
	uint64_t begin, end;
	uint32_t subject, stack;
	int16_t cpu;      /* or -1 */
	uint8_t category; /* below CATEGORY_COUNT */
	uint8_t call;
};

struct tracks;

struct tracks *tracks_new(size_t budget);
/* A track's segments may come in any order, but do not overlap. NULL only makes the track. */
void tracks_add(struct tracks *tracks, struct track_name name, const struct segment *segment);
/* Adds them to the page's data, and frees them. */
void tracks_finish(struct tracks *tracks, struct catalog *catalog, json_t *data);
