/*
 * The frame that every HTML report shares: one file that loads nothing, in light and dark.
 * page.css lists the colours and the classes that a page can use, and page.js the behaviour.
 */
#pragma once

#include "analyze/reports/markup/markup.h"

struct html_page {
	const char *command;  /* the refail command that made it: "triage" */
	const char *title;    /* text */
	const char *subtitle; /* text, or NULL */
	const char *style;    /* the page's own CSS (see base/embed.h), or NULL */
	const char *script;   /* its own JavaScript, run once the page is there, or NULL */
};

/* What is added between these two is the content of <main>. Write it with markup_printf. */
void html_begin(struct buf *out, const struct html_page *page);
void html_end(struct buf *out, const struct html_page *page);

/* A shell command in a box, with a button that copies it. */
void html_add_command(struct buf *out, const char *command);
