/* The facts that are one file or file system, and are restored by mounting over it. */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/machine/facts.h"

/* A replacement is made in a tmpfs that covers this folder for a moment. Every system has it. */
#define SCRATCH "/dev"
#define REPLACEMENT SCRATCH "/replacement"

#define LARGEST_KEPT (16 * KIB)
#define TOO_LARGE "too large to keep"
#define HOSTS_SEPARATOR "; "

/* Named through descriptors, a link is itself mounted or covered, and its target is left alone. */
static int mount_replacement(const char *path)
{
	cleanup_fd int from = open(REPLACEMENT, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	cleanup_fd int to = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	cleanup_free char *source = xasprintf("/proc/self/fd/%d", from);
	cleanup_free char *target = xasprintf("/proc/self/fd/%d", to);

	return mount(source, target, NULL, MS_BIND, NULL) < 0 ? -errno : 0;
}

/* Shows at `path` a link to `target`, or without one, a file with `contents`. */
static int replace(const char *path, const char *target, const struct buf *contents,
		   struct error *err)
{
	if (mount("refail", SCRATCH, "tmpfs", MS_NOSUID | MS_NODEV, NULL) < 0)
		return error_set(err, errno, "cannot mount a tmpfs");
	int r = !target ? file_write(REPLACEMENT, buf_str(contents), contents->length, NULL)
		: symlink(target, REPLACEMENT) < 0 ? -errno
						   : 0;

	if (r == 0 && !target)
		chmod(REPLACEMENT, 0644);
	if (r == 0)
		r = mount_replacement(path);
	umount2(SCRATCH, MNT_DETACH);
	return r < 0 ? error_set(err, -r, "cannot mount over %s", path) : 0;
}

/* A link that leads nowhere is the nearest that a mount can come to a missing file. */
static int hide(const char *path, struct error *err)
{
	return replace(path, "/proc/self/missing", NULL, err);
}

int first_line_restore(const struct fact *fact, struct fact_value wanted, struct error *err)
{
	cleanup_buf struct buf line = { 0 };

	buf_printf(&line, "%s\n", wanted.text);
	return replace(fact->source, NULL, &line, err);
}

int machine_try_files(struct error *err)
{
	return hide("/proc/uptime", err);
}

/* The entries of /etc/hosts on one line, without comments: "127.0.0.1 localhost; ::1 localhost" */
char *hosts_capture(const struct fact *fact, const struct machine_run *run)
{
	cleanup_buf struct buf text = { 0 };
	cleanup_strv struct strv lines = { 0 };
	cleanup_strv struct strv entries = { 0 };

	(void)run;
	if (file_read(fact->source, LARGEST_KEPT, &text, NULL) == -EFBIG)
		return xstrdup(TOO_LARGE);
	strv_split(&lines, buf_str(&text), "\n");
	vec_foreach(line, &lines) {
		cleanup_strv struct strv words = { 0 };

		(*line)[strcspn(*line, "#")] = '\0';
		strv_split(&words, *line, " \t\r");
		if (words.count > 0)
			strv_push_owned(&entries, strv_join(&words, " "));
	}
	return strv_join(&entries, HOSTS_SEPARATOR);
}

/* Appends "ADDRESS NAME" for each name of each entry. */
static void list_pairs(const char *text, struct strv *pairs)
{
	cleanup_strv struct strv entries = { 0 };

	strv_split(&entries, text, ";");
	strv_foreach(entry, &entries) {
		cleanup_strv struct strv words = { 0 };

		strv_split(&words, entry, " ");
		for (size_t i = 1; i < words.count; i++)
			strv_push_owned(pairs, xasprintf("%s %s", words.items[0], words.items[i]));
	}
}

/* Whether the pair gives an address to this host, with or without its domain. */
static bool pair_names_host(const char *pair, const char *host)
{
	const char *name = strchr(pair, ' ') + 1;
	size_t length = strcspn(name, ".");

	return host && !str_starts(host, "localhost") && length == strcspn(host, ".") &&
	       strncmp(name, host, length) == 0;
}

/* Each machine lists its own name, which is no difference beyond that of the names. */
bool hosts_differ(struct fact_value a, struct fact_value b)
{
	const char *name_a = json_get_string(a.host, "name");
	const char *name_b = json_get_string(b.host, "name");
	cleanup_strv struct strv in_a = { 0 };
	cleanup_strv struct strv in_b = { 0 };
	struct strv *both[] = { &in_a, &in_b };

	if (str_equal(name_a, name_b))
		return true;
	list_pairs(a.text, &in_a);
	list_pairs(b.text, &in_b);
	array_foreach(pairs, both)
		for (size_t i = (*pairs)->count; i-- > 0;)
			if (pair_names_host((*pairs)->items[i], name_a) ||
			    pair_names_host((*pairs)->items[i], name_b))
				strv_remove(*pairs, i);
	return !strv_equal(&in_a, &in_b);
}

char *hosts_show(const char *text, const char *other)
{
	cleanup_strv struct strv pairs = { 0 };
	cleanup_strv struct strv others = { 0 };
	cleanup_buf struct buf shown = { 0 };

	if (str_equal(text, TOO_LARGE))
		return xstrdup(text);
	list_pairs(text, &pairs);
	list_pairs(other, &others);
	strv_foreach(pair, &pairs)
		if (!strv_contains(&others, pair))
			buf_printf(&shown, "%s %s", shown.length ? "," : "with", pair);
	return shown.length ? buf_take(&shown) : xstrdup("without");
}

/* Under another name than the recorded one, this host keeps its entries, or it could not be found.
 */
int hosts_restore(const struct fact *fact, struct fact_value wanted, struct error *err)
{
	cleanup_free char *lines = str_substitute(wanted.text, HOSTS_SEPARATOR, "\n");
	cleanup_free char *here = hosts_capture(fact, NULL);
	cleanup_strv struct strv pairs = { 0 };
	cleanup_buf struct buf text = { 0 };
	struct utsname names = { 0 };

	if (str_equal(wanted.text, TOO_LARGE))
		return error_say(err, EFBIG, "%s was " TOO_LARGE, fact->source);
	buf_printf(&text, "%s\n", lines);
	uname(&names);
	if (!str_equal(names.nodename, json_get_string(wanted.host, "name")))
		list_pairs(here, &pairs);
	strv_foreach(pair, &pairs)
		if (pair_names_host(pair, names.nodename))
			buf_printf(&text, "%s\n", pair);
	return replace(fact->source, NULL, &text, err);
}

/*
 * The zone's contents in hexadecimal, and then a blank and the link's target, if it is a link. The
 * target alone would not do: a container runtime mounts another zone over the file behind it.
 */
char *localtime_capture(const struct fact *fact, const struct machine_run *run)
{
	cleanup_buf struct buf zone = { 0 };

	(void)run;
	if (file_read(fact->source, LARGEST_KEPT, &zone, NULL) < 0 || zone.length == 0)
		return xstrdup(FACT_NONE);
	cleanup_free char *hex = format_hex(zone.data, zone.length);
	cleanup_free char *target = file_link_target(fact->source);

	return xasprintf("%s%s%s", hex, target ? " " : "", target ?: "");
}

/* Returns the link's target, or NULL. */
static const char *parse_zone(const char *text, struct buf *zone)
{
	cleanup_free char *hex = xstrndup(text, strcspn(text, " "));

	if (!parse_hex(hex, zone))
		buf_release(zone);
	return strchr(text, ' ') ? strchr(text, ' ') + 1 : NULL;
}

/* A zone file ends in a line with its present rule, as TZ would give it. No file means UTC. */
static char *zone_rule(const char *text)
{
	cleanup_buf struct buf zone = { 0 };

	parse_zone(text, &zone);
	const char *newline = zone.length > 0 ? memrchr(zone.data, '\n', zone.length - 1) : NULL;

	return newline ? str_trimmed(newline) : xstrdup(zone.length > 0 ? "unknown" : "UTC0");
}

bool localtime_differs(struct fact_value a, struct fact_value b)
{
	cleanup_free char *rule_a = zone_rule(a.text);
	cleanup_free char *rule_b = zone_rule(b.text);
	size_t length = strcspn(a.text, " ");

	if (str_equal(rule_a, "UTC0") && str_equal(rule_b, "UTC0"))
		return false;
	return length != strcspn(b.text, " ") || memcmp(a.text, b.text, length) != 0;
}

char *localtime_show(const char *text, const char *other)
{
	cleanup_free char *rule = zone_rule(text);
	const char *name = strstr(text, "zoneinfo/");

	(void)other;
	return name ? xasprintf("%s (%s)", rule, name + strlen("zoneinfo/")) : take_ptr(rule);
}

/* Some programs take the zone's name from the link, so it stays one if it leads to the same zone.
 */
int localtime_restore(const struct fact *fact, struct fact_value wanted, struct error *err)
{
	cleanup_buf struct buf zone = { 0 };
	cleanup_buf struct buf linked = { 0 };
	const char *target = parse_zone(wanted.text, &zone);

	if (zone.length == 0)
		return hide(fact->source, err);
	cleanup_free char *path = target ? path_join("/etc", target) : NULL;
	bool is_same = path && file_read(path, LARGEST_KEPT, &linked, NULL) == 0 &&
		       linked.length == zone.length &&
		       memcmp(linked.data, zone.data, zone.length) == 0;

	return replace(fact->source, is_same ? target : NULL, &zone, err);
}

char *shm_capture(const struct fact *fact, const struct machine_run *run)
{
	struct statvfs status;

	(void)run;
	if (statvfs(fact->source, &status) < 0)
		return NULL;
	return xasprintf("%llu", (unsigned long long)status.f_blocks * status.f_frsize);
}

int shm_restore(const struct fact *fact, struct fact_value wanted, struct error *err)
{
	cleanup_free char *options =
		xasprintf("mode=1777,size=%llu", strtoull(wanted.text, NULL, 10));

	if (mount("refail", fact->source, "tmpfs", MS_NOSUID | MS_NODEV, options) < 0)
		return error_set(err, errno, "cannot mount a tmpfs on %s", fact->source);
	return 0;
}
