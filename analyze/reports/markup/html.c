#include "analyze/reports/markup/html.h"

#include "base/embed.h"

EMBED_TEXT(html_shared_style, "analyze/reports/markup/page.css");
EMBED_TEXT(html_shared_script, "analyze/reports/markup/page.js");

void html_begin(struct buf *out, const struct html_page *page)
{
	markup_printf(out,
		      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		      "<meta name=\"generator\" content=\"refail " REFAIL_VERSION "\">\n"
		      "<title>%s - refail %s</title>\n",
		      page->title, page->command);
	buf_printf(out, "<style>\n%s%s</style>\n", html_shared_style,
		   page->style ? page->style : "");
	markup_printf(out,
		      "</head>\n<body>\n<header class=\"masthead\">\n"
		      "<p class=\"brand\"><b>refail</b> %s</p>\n"
		      "<button class=\"theme\" type=\"button\" "
		      "aria-label=\"Switch between light and dark\"></button>\n<h1>%s</h1>\n",
		      page->command, page->title);
	if (page->subtitle)
		markup_printf(out, "<p class=\"muted\">%s</p>\n", page->subtitle);
	buf_add_str(out, "</header>\n<main>\n");
}

void html_end(struct buf *out, const struct html_page *page)
{
	buf_printf(out, "</main>\n<script>\n%s%s</script>\n</body>\n</html>\n", html_shared_script,
		   page->script ? page->script : "");
}

void html_add_command(struct buf *out, const char *command)
{
	markup_printf(out,
		      "<div class=\"command\"><code>%s</code>"
		      "<button class=\"copy\" type=\"button\">Copy</button></div>\n",
		      command);
}
