#include "analyze/compare/diff/workspace.h"

#include "analyze/compare/diff/cursor.h"
#include "base/text.h"

#define LINES_READ 100000
#define TEMPLATE_LIMIT 16

static void find_templates(const struct console *known, struct strv *templates)
{
	cleanup_cursor struct cursor cursor = { .console = known };

	while (templates->count < TEMPLATE_LIMIT && cursor.position < LINES_READ &&
	       cursor_advance(&cursor, NULL) == 0 && !cursor.at_end) {
		cleanup_buf struct buf masked = { 0 };

		if (!strchr(cursor.line.text, '/'))
			continue;
		noise_mask(known->noise, cursor.line.text, cursor.line.length, &masked);
		if (strstr(buf_str(&masked), WORKSPACE_MASK))
			strv_push_unique(templates, masked.data);
	}
}

/* Tries each beginning of the first few absolute paths in the line as the workspace. */
static char *fit_line(const struct log_line *line, struct noise noise, const struct strv *templates)
{
	int tries = 64;

	for (const char *start = line->text; (start = strchr(start, '/')); start++) {
		if (start > line->text && !strchr(" \t=:'\"`([", start[-1]))
			continue;
		for (const char *end = start; *end && tries-- > 0;) {
			cleanup_buf struct buf masked = { 0 };

			end += 1 + strcspn(end + 1, "/ \t:,;'\")]");
			noise.workspace = xstrndup(start, (size_t)(end - start));
			noise_mask(&noise, line->text, line->length, &masked);
			if (strv_contains(templates, buf_str(&masked)))
				return noise.workspace;
			free(noise.workspace);
		}
	}
	return NULL;
}

static bool begins_like_any(const char *text, const struct strv *templates)
{
	strv_foreach(template, templates)
		if (!strncmp(text, template, strcspn(template, "<")))
			return true;
	return false;
}

char *workspace_infer(const struct console *unknown, const struct console *known)
{
	cleanup_cursor struct cursor cursor = { .console = unknown };
	cleanup_strv struct strv templates = { 0 };
	char *found = NULL;

	find_templates(known, &templates);
	while (!found && templates.count && cursor.position < LINES_READ &&
	       cursor_advance(&cursor, NULL) == 0 && !cursor.at_end)
		if (begins_like_any(cursor.line.text, &templates))
			found = fit_line(&cursor.line, *unknown->noise, &templates);
	return found;
}
