/* Decides which parser gets a line. parser.h has the contract. */
#include <stdio.h>

#include "analyze/logs/scan/internal.h"
#include "base/text.h"

/* Past this, the session that has been idle for longest is finished to make room. */
#define SESSION_LIMIT 256
/* A report whose source has been silent for so many lines of other sources is over. */
#define SILENCE_LIMIT 5000

static const struct listed {
	const struct parser *parser;
	const struct format *format;
} parsers[] = {
#define PARSER(name) { &parser_##name, NULL },
#define FORMAT(name) { &parser_of_tables, &format_##name },
#include "analyze/logs/scan/parser_list.h"
#undef PARSER
#undef FORMAT
};

_Static_assert(ARRAY_SIZE(parsers) <= OWNER_DIAGNOSES, "each parser needs a bit of its own");

static void add_words(struct prefilter *filter, const char *const *words, unsigned owner)
{
	for (; words && *words; words++)
		prefilter_add(filter, *words, owner);
}

void dispatch_add_triggers(struct prefilter *filter)
{
	for (unsigned i = 0; i < ARRAY_SIZE(parsers); i++) {
		const struct format *format = parsers[i].format;

		add_words(filter, parsers[i].parser->triggers, i);
		for (size_t rule = 0; format && rule < format->rule_count; rule++)
			add_words(filter, format->rules[rule].words, i);
	}
}

static void sessions_remove(struct sessions *sessions, const struct session *session)
{
	size_t kept = 0;

	vec_foreach(other, sessions)
		if (*other != session)
			sessions->items[kept++] = *other;
	sessions->count = kept;
}

static void close_session(struct scan *scan, struct session *session, bool cut)
{
	if (session->open)
		sessions_remove(&scan->open, session);
	session->open = false;
	scan->current = session;
	if (session->parser->close)
		session->parser->close(session->state, cut, scan);
	scan->current = NULL;
}

static void finish_session(struct scan *scan, struct session *session)
{
	if (session->open)
		close_session(scan, session, true);
	scan->current = session;
	if (session->parser->finish)
		session->parser->finish(session->state, scan);
	scan->current = NULL;
	sessions_remove(&scan->sessions, session);
	free(session->state);
	free(session);
}

static bool hears_all(const struct session *session)
{
	return session->format ? session->format->all_sources : session->parser->all_sources;
}

static bool hears(const struct session *session, const struct log_line *line)
{
	return hears_all(session) || str_equal(session->source, line->source);
}

static struct session *session_for(struct scan *scan, struct listed listed,
				   const struct log_line *line)
{
	const struct parser *parser = listed.parser;
	struct session *session, *idlest = NULL;

	vec_foreach(known, &scan->sessions) {
		session = *known;
		if (session->parser == parser && session->format == listed.format &&
		    hears(session, line))
			return session;
		if (!hears_all(session) && (!idlest || session->asked_at < idlest->asked_at))
			idlest = session;
	}
	if (scan->sessions.count >= SESSION_LIMIT && idlest)
		finish_session(scan, idlest);
	session = xcalloc(1, sizeof(*session));
	session->parser = parser;
	session->state = xcalloc(1, MAX_OF(parser->state_size, 1));
	session->format = listed.format;
	if (listed.format)
		parser->set_format(session->state, listed.format);
	snprintf(session->source, sizeof(session->source), "%s", line->source);
	return *vec_push(&scan->sessions, session);
}

/* Returns whether the parser took the line. */
static bool ask(struct scan *scan, struct session *session, const struct log_line *line)
{
	enum parse_result result;

	if (!session->open)
		session->first_line = session->last_line = line->number;
	session->asked_at = scan->turn;
	scan->current = session;
	result = session->parser->feed(session->state, line, scan);
	scan->current = NULL;

	bool taken = result == PARSE_OPEN || result == PARSE_DONE;

	if (taken) {
		session->last_line = line->number;
		session->ignored = 0;
		flood_note_taken_line(&scan->flood);
	}
	if (result == PARSE_LEFT)
		session->left_at = scan->turn;
	if (result == PARSE_OPEN || result == PARSE_WATCHING) {
		if (!session->open)
			(*vec_push(&scan->open, session))->open = true;
	} else if (result == PARSE_DONE || (session->open && result != PARSE_IGNORED)) {
		close_session(scan, session, false);
	} else if (session->open &&
		   ++session->ignored > (session->parser->patience ?: DEFAULT_PATIENCE)) {
		close_session(scan, session, true);
	}
	return taken;
}

static bool wake(struct scan *scan, struct listed listed, const struct log_line *line)
{
	struct session *session = session_for(scan, listed, line);

	return !session->open && session->left_at != scan->turn && ask(scan, session, line);
}

void dispatch_line(struct scan *scan, const struct log_line *line, struct owners owners)
{
	scan->turn++;
	for (size_t i = scan->open.count; i-- > 0;) {
		struct session *session = scan->open.items[i];

		if (hears(session, line)) {
			if (ask(scan, session, line))
				return;
		} else if (scan->turn - session->asked_at > SILENCE_LIMIT) {
			close_session(scan, session, true);
		}
	}
	/* A project's own formats have no triggers, and go before ours. */
	vec_foreach(own, &scan->rules->formats)
		if (wake(scan, (struct listed){ &parser_of_tables, &own->format }, line))
			return;
	for (unsigned owner; (owner = owners_take_first(&owners)) < ARRAY_SIZE(parsers);)
		if (wake(scan, parsers[owner], line))
			return;
}

bool scan_log_has_ended(const struct scan *scan)
{
	return scan->has_ended;
}

void dispatch_finish(struct scan *scan)
{
	scan->has_ended = true;
	while (scan->open.count)
		close_session(scan, scan->open.items[scan->open.count - 1], true);
	while (scan->sessions.count)
		finish_session(scan, scan->sessions.items[0]);
	vec_release(&scan->open);
	vec_release(&scan->sessions);
}
