#include "capture/inject/rule.h"
#include "tests/unit/check.h"

static int parse(const char *spec, struct inject_rules *rules, struct error *err)
{
	cleanup_strv struct strv specs = { 0 };

	strv_push(&specs, spec);
	return inject_rules_parse(&specs, rules, err);
}

static bool is_refused(const char *spec, const char *reason)
{
	cleanup_inject_rules struct inject_rules rules = { 0 };
	struct error err;

	return parse(spec, &rules, &err) < 0 && strstr(err.message, reason);
}

TEST(a_list_of_calls_is_a_rule_for_each_with_its_usual_error)
{
	cleanup_inject_rules struct inject_rules rules = { 0 };

	CHECK(parse("write,malloc,fsync:when=2", &rules, NULL) == 0 && rules.count == 3);
	CHECK(rules.items[0].trigger.error == ENOSPC);
	CHECK(rules.items[1].trigger.error == ENOMEM);
	CHECK(rules.items[1].trigger.allocator == ALLOCATOR_MALLOC);
	CHECK(rules.items[2].trigger.error == EIO && rules.items[2].trigger.last == 2);
}

TEST(an_error_is_a_name_in_any_case_or_a_number)
{
	cleanup_inject_rules struct inject_rules rules = { 0 };

	CHECK(parse("read:error=eintr", &rules, NULL) == 0 &&
	      rules.items[0].trigger.error == EINTR);
	CHECK(parse("read:error=13", &rules, NULL) == 0 && rules.items[1].trigger.error == 13);
}

TEST(a_glob_may_hold_colons_and_commas)
{
	cleanup_inject_rules struct inject_rules rules = { 0 };

	CHECK(parse("open:path=a:b,c:*.log:when=3", &rules, NULL) == 0 && rules.count == 1);
	CHECK_STR(rules.items[0].path, "a:b,c:*.log");
	CHECK(rules.items[0].trigger.first == 3);
}

TEST(each_mistake_is_named)
{
	CHECK(is_refused(":when=1", "names no call"));
	CHECK(is_refused("fopen", "'fopen' is no system call"));
	CHECK(is_refused("exit_group", "cannot fail"));
	CHECK(is_refused("read:", "is not a setting"));
	CHECK(is_refused("read:path=x:wen=2", "'wen=2' is not a setting"));
	CHECK(is_refused("read:when=1:when=2", "given twice"));
	CHECK(is_refused("read:when=-1", "when= takes"));
	CHECK(is_refused("read:when=3..2", "when= takes"));
	CHECK(is_refused("read:when=1+0", "when= takes"));
	CHECK(is_refused("read:when=99999999999999999999", "when= takes"));
	CHECK(is_refused("read:error=0", "error= takes"));
	CHECK(is_refused("read:error=513", "error= takes"));
	CHECK(is_refused("read:path=", "path= takes"));
	CHECK(is_refused("getpid:path=x", "names no file"));
	CHECK(is_refused("read:seed=1", "only for getrandom"));
}

TEST(too_many_rules_are_refused)
{
	cleanup_buf struct buf spec = { 0 };

	for (int i = 0; i <= RULE_LIMIT; i++)
		buf_add_str(&spec, "read,");
	CHECK(is_refused(spec.data, "at most 64"));
}

TEST(recursion_does_not_make_a_new_call_path)
{
	const char *module = "/work/prog";
	struct call_path shallow = { { { module, .offset = 1 }, { module, .offset = 2 } }, 2 };
	struct call_path deep = shallow;
	struct call_path other = shallow;

	deep.frames[deep.depth++] = deep.frames[1];
	other.frames[1].offset = 3;
	CHECK(call_path_id(&deep) == call_path_id(&shallow));
	CHECK(call_path_id(&other) != call_path_id(&shallow));
}
