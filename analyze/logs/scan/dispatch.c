/* Decides which parser gets a line. parser.h has the contract. */
#include <stdio.h>

#include "analyze/logs/scan/internal.h"
#include "base/text.h"

/* Past this, the session that has been idle for longest is finished to make room. */
#define SESSION_LIMIT 256
/* A report whose source has been silent for so many lines of other sources is over. */
#define SILENCE_LIMIT 5000

static const struct parser *const parsers[] = {
#define PARSER(name) &parser_##name,
#include "analyze/logs/scan/parser_list.h"
#undef PARSER
};

_Static_assert(ARRAY_SIZE(parsers) <= OWNER_DIAGNOSES, "each parser needs a bit of its own");

void dispatch_add_triggers(struct prefilter *filter)
{
	for (unsigned i = 0; i < ARRAY_SIZE(parsers); i++)
		for (const char *const *trigger = parsers[i]->triggers; *trigger; trigger++)
			prefilter_add(filter, *trigger, i);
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

static bool hears(const struct session *session, const struct log_line *line)
{
	return session->parser->all_sources || str_equal(session->source, line->source);
}

static struct session *session_for(struct scan *scan, const struct parser *parser,
				   const struct log_line *line)
{
	struct session *session, *idlest = NULL;

	vec_foreach(known, &scan->sessions) {
		session = *known;
		if (session->parser == parser && hears(session, line))
			return session;
		if (!session->parser->all_sources &&
		    (!idlest || session->asked_at < idlest->asked_at))
			idlest = session;
	}
	if (scan->sessions.count >= SESSION_LIMIT && idlest)
		finish_session(scan, idlest);
	session = xcalloc(1, sizeof(*session));
	session->parser = parser;
	session->state = xcalloc(1, MAX_OF(parser->state_size, 1));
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

	if (result == PARSE_OPEN || result == PARSE_DONE) {
		session->last_line = line->number;
		session->ignored = 0;
		if (result == PARSE_DONE)
			close_session(scan, session, false);
		else if (!session->open)
			(*vec_push(&scan->open, session))->open = true;
		return true;
	}
	if (!session->open)
		return false;
	if (result == PARSE_ENDED)
		close_session(scan, session, false);
	else if (++session->ignored > (session->parser->patience ?: DEFAULT_PATIENCE))
		close_session(scan, session, true);
	return false;
}

void dispatch_line(struct scan *scan, const struct log_line *line, uint64_t owners)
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
	for (owners &= OWNER_BIT(ARRAY_SIZE(parsers)) - 1; owners; owners &= owners - 1) {
		struct session *session = session_for(scan, parsers[__builtin_ctzll(owners)], line);

		if (!session->open && ask(scan, session, line))
			return;
	}
}

void dispatch_finish(struct scan *scan)
{
	while (scan->open.count)
		close_session(scan, scan->open.items[0], true);
	while (scan->sessions.count)
		finish_session(scan, scan->sessions.items[0]);
	vec_release(&scan->open);
	vec_release(&scan->sessions);
}
