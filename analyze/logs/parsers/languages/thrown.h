/*
 * Java and JavaScript print an exception as "Class: message" above its frames. Such a line proves
 * nothing by itself, so it is only remembered until a frame follows.
 */
#pragma once

#include "analyze/logs/parsers/common/draft.h"

struct thrown {
	struct finding finding; /* without a kind until it has a frame */
};

/* `fields` gives the type and the text. Programs log what they catch, so it starts as context. */
void thrown_remember(struct thrown *thrown, const struct fields *fields, uint64_t line_number);
/* Whether a frame on this line would belong to what is remembered. */
bool thrown_is_near(const struct thrown *thrown, uint64_t line_number);
void thrown_add_frame(struct thrown *thrown, const char *language, const struct fields *fields,
		      bool library);
void thrown_add_cause(struct thrown *thrown, const char *text);

/* A parser's `close` and `finish`. A fatal exception or an assertion becomes a failure. */
void thrown_close(void *opaque, bool cut, struct scan *scan);
void thrown_finish(void *thrown, struct scan *scan);
