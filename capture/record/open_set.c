#include "capture/record/open_set.h"

#include <limits.h>

#include "base/text.h"
#include "capture/conditions/conditions.h"

#define TERMINAL "tty"

void open_set_to_conditions(struct record *record)
{
	json_t *leaves = json_object();

	vec_foreach(descriptor, &record->descriptors) {
		cleanup_free char *number = xasprintf("%d", descriptor->fd);

		json_set(leaves, number, json_string("open"));
	}
	if (record->has_terminal)
		json_set(leaves, TERMINAL, json_string("open"));
	json_set(record->conditions, CONDITIONS_OPEN, leaves);
}

void open_set_from_conditions(struct record *record)
{
	cleanup_json json_t *wanted =
		json_copy(json_object_get(record->conditions, CONDITIONS_OPEN));
	struct descriptors *descriptors = &record->descriptors;
	size_t kept = 0;
	const char *key;
	json_t *unused;
	long fd;

	record->has_terminal = json_object_get(wanted, TERMINAL) != NULL;
	vec_foreach(descriptor, descriptors) {
		cleanup_free char *number = xasprintf("%d", descriptor->fd);

		if (json_object_del(wanted, number) == 0)
			descriptors->items[kept++] = *descriptor;
		else
			free(descriptor->path);
	}
	descriptors->count = kept;
	json_object_foreach(wanted, key, unused)
		if (parse_long(key, &fd) && fd > STDERR_FILENO && fd < INT_MAX)
			vec_push(descriptors, (struct descriptor){ .fd = (int)fd });
}
