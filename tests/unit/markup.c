#include "analyze/reports/markup/html.h"
#include "tests/unit/check.h"

TEST(only_the_arguments_are_escaped)
{
	struct buf out = { 0 };

	markup_printf(&out, "<a title=\"%s\">%zu%% %.1f %d</a>", "\"><b>&'", (size_t)7, 0.25, -3);
	CHECK_OWNED(buf_take(&out), "<a title=\"&quot;&gt;&lt;b&gt;&amp;&#39;\">7% 0.2 -3</a>");
}

TEST(what_xml_forbids_is_spelled_out)
{
	struct buf out = { 0 };
	static const char bytes[] = "a\0\033\xff\xef\xbf\xbf é\n";

	markup_add_bytes(&out, bytes, sizeof(bytes) - 1);
	CHECK_OWNED(buf_take(&out), "a\\x00\\x1b\\xff\\xef\\xbf\\xbf é\n");
}

TEST(markdown_text_cannot_leave_its_table_cell)
{
	struct buf out = { 0 };

	markdown_printf(&out, "| %s |", "a|b\n<img> [x](y) `z`");
	CHECK_OWNED(buf_take(&out), "| a\\|b &lt;img&gt; \\[x\\](y) \\`z\\` |");
}

TEST(a_fence_is_longer_than_any_inside_it)
{
	struct buf out = { 0 };

	markdown_add_block(&out, "a\n````\nb");
	CHECK_OWNED(buf_take(&out), "`````\na\n````\nb\n`````\n");
}

TEST(a_page_holds_its_style_and_script)
{
	cleanup_buf struct buf out = { 0 };
	struct html_page page = { .command = "triage", .title = "</title>", .style = "b{}" };

	html_begin(&out, &page);
	html_end(&out, &page);
	CHECK(strstr(out.data, "<h1>&lt;/title&gt;</h1>"));
	CHECK(strstr(out.data, "prefers-color-scheme"));
	CHECK(strstr(out.data, "b{}</style>"));
	CHECK(strstr(out.data, "addEventListener"));
}
