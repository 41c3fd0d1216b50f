#include "capture/record/console_tail.h"

bool console_tail_has(const struct record *record, const char *const *texts)
{
	cleanup_buf struct buf tail = { 0 };

	record_read_console_end(record, MIB, &tail);
	for (; *texts; texts++)
		if (memmem(buf_str(&tail), tail.length, *texts, strlen(*texts)))
			return true;
	return false;
}
