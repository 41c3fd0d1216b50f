#include "analyze/compare/run/complete.h"

#include "analyze/compare/sameness/sameness.h"
#include "analyze/logs/finding/frames.h"
#include "base/path.h"
#include "base/text.h"

#define TITLE_TEXT_WIDTH 160

static bool is_ignored(const struct patterns *ignored, const char *text)
{
	return text && patterns_match(ignored, text, strlen(text));
}

static void ignore_frames(struct finding *finding, const struct patterns *ignored)
{
	vec_foreach(stack, &finding->stacks) {
		vec_foreach(frame, stack) {
			if (!is_ignored(ignored, frame->function) &&
			    !is_ignored(ignored, frame->file) &&
			    !is_ignored(ignored, frame->module))
				continue;
			frame->library = true;
			if (stack != finding->stacks.items || !frame->function ||
			    !str_equal(frame->function, finding->function))
				continue;
			/* The parser blamed this frame, so let the next one take its place. */
			str_replace(&finding->function, NULL);
			str_replace(&finding->file, NULL);
			str_replace(&finding->title, NULL);
		}
	}
}

static void locate(struct finding *finding)
{
	const struct frame *frame =
		finding->stacks.count ? stack_user_frame(finding->stacks.items) : NULL;

	if (!frame)
		return;
	if (!finding->function)
		finding->function = xstrdup_or_null(frame->function);
	if (!finding->file && frame->file) {
		finding->file = xstrdup(frame->file);
		finding->line = frame->line;
	}
}

/* What the title quotes: the message, unless it is a tool's long account and the frames say it all.
 */
static char *title_text(const struct finding *finding, bool is_placed)
{
	const char *text = finding->message ?: finding->check;
	cleanup_strv struct strv words = { 0 };
	cleanup_free char *first = NULL;

	if (!text || str_equal(text, finding->type))
		return NULL;
	first = xstrndup(text, strcspn(text, "\n"));
	if (is_placed && !str_equal(finding->kind, "ubsan") &&
	    (!finding->check || (finding->type && str_starts(first, finding->type)) ||
	     (finding->stacks.count > 1 && !strstr(first, finding->check))))
		return NULL;
	if (!str_ends(first, ":"))
		return str_trimmed(first);
	strv_split(&words, text, " \t\n");
	return strv_join(&words, " ");
}

/* "heap-buffer-overflow in fill_row", "KeyError in render: 'placed_at'", "Cart.Total failed" */
static char *compose_title(const struct finding *finding)
{
	const struct frame *frame =
		finding->stacks.count ? stack_user_frame(finding->stacks.items) : NULL;
	cleanup_free char *text = title_text(finding, finding->function || finding->file || frame);
	const char *what = finding->type ?: finding->kind;
	struct buf title = { 0 };

	if (finding->function && str_equal(what, KIND_TEST)) {
		buf_printf(&title, "%s failed", finding->function);
	} else if (finding->function) {
		buf_printf(&title, "%s in %s", what, finding->function);
	} else if (finding->file) {
		buf_printf(&title, "%s at %s", what, path_basename(finding->file));
		if (finding->line)
			buf_printf(&title, ":%ld", finding->line);
	} else if (frame) {
		cleanup_free char *name = frame_name(frame);

		buf_printf(&title, "%s at %s", what, name);
	} else if (!text || !strstr(text, what)) {
		buf_add_str(&title, what);
	}
	if (text && *text) {
		cleanup_free char *clipped = text_clipped(text, TITLE_TEXT_WIDTH);

		buf_printf(&title, "%s%s", title.length ? ": " : "", clipped);
	}
	return buf_take(&title);
}

/* A bare number does not show that it is a duration or a pid, but the code that made it may. */
static bool compares_noise(const struct finding *finding)
{
	static const char *const sources[] = {
		"elapsed", "now()", "time.time(", "monotonic(", "perf_counter(", "getpid(",
	};

	array_foreach(source, sources)
		if (finding->check && strcasestr(finding->check, *source))
			return true;
	return false;
}

void finding_complete(struct finding *finding, const struct rules *rules, const struct noise *noise)
{
	const struct finding_in_run in = { finding, noise };

	if (rules->ignored_frames.count)
		ignore_frames(finding, &rules->ignored_frames);
	locate(finding);
	if (finding->values && compares_noise(finding))
		str_replace(&finding->values, NULL);
	if (!finding->title)
		finding->title = compose_title(finding);
	str_replace(&finding->signature, finding_key(in, SAME_SIGNATURE));
	str_replace(&finding->group, finding_key(in, SAME_GROUP));
	str_replace(&finding->check_site, finding_check_site(in));
}
