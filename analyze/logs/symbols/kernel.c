/*
 * Finds vmlinux, or a module's file. Most kernels print no build id, but every frame gives its
 * function's size, and each report the release and the build's number. All of them must fit.
 */
#include "analyze/logs/symbols/module.h"
#include "base/path.h"
#include "base/text.h"

struct search {
	const struct module *module;
	struct symbol_files *files;
	struct binary *best;
	char *complaint; /* about the first file that did not fit */
};

/* "snd-usb.ko" and "snd_usb.ko.debug" hold the module snd_usb. */
static bool is_module_file(const char *file, const char *module)
{
	while (*module && (*file == *module || (*file == '-' && *module == '_')))
		file++, module++;
	return !*module && (str_equal(file, ".ko") || str_equal(file, ".ko.debug"));
}

static bool has_fitting_name(const struct module *module, const char *path)
{
	const char *file = path_basename(path);

	return module->name ? is_module_file(file, module->name) : str_starts(file, "vmlinux");
}

/* `release` is "6.1.0 #1", and the banner "Linux version 6.1.0 (who@where) (cc) #1 SMP …". */
static bool banner_fits(const char *banner, const char *release)
{
	int length = (int)strcspn(release, " ");
	cleanup_free char *version = xasprintf("Linux version %.*s ", length, release);
	cleanup_free char *number = xasprintf(")%s ", release + length);

	return str_starts(banner, version) && strstr(banner, number);
}

/* Why the file is not the one that ran, or NULL. */
static char *find_misfit(const struct module *module, struct binary *binary)
{
	cleanup_free char *banner = module->name ? NULL : binary_kernel_banner(binary);
	size_t missing = 0;
	uint64_t address;

	if (module->build_id && !str_equal(module->build_id, binary_build_id(binary)))
		return xasprintf("build id %.12s, not %.12s", binary_build_id(binary) ?: "none",
				 module->build_id);
	if (module->build_id)
		return NULL;
	if (banner && module->release && !banner_fits(banner, module->release))
		return xasprintf("it is not %s", module->release);
	vec_foreach(site, module) {
		const struct frame *frame = site->frame;
		enum symbol_match match =
			binary_find_symbol(binary, frame->symbol, frame->symbol_size, &address);

		if (match == SYMBOL_OTHER_SIZE)
			return xasprintf("%s has another size", frame->symbol);
		missing += match == SYMBOL_MISSING;
	}
	/* A few names belong to no file, such as those of BPF programs. */
	return missing * 2 > module->count ? xstrdup("it lacks the log's functions") : NULL;
}

static void consider(struct search *search, struct candidate *candidate)
{
	if (search->best && binary_has_lines(search->best))
		return;

	struct binary *binary = symbol_files_open(search->files, candidate);
	cleanup_free char *misfit = binary ? find_misfit(search->module, binary) : NULL;

	if (binary && !misfit)
		search->best = binary;
	else if (misfit && !search->complaint)
		search->complaint = xasprintf("%s is another build than the one that ran (%s)",
					      candidate->name, misfit);
}

static bool is_kernel(struct symbol_files *files, struct candidate *candidate)
{
	struct binary *binary = symbol_files_open(files, candidate);
	uint64_t address;

	return binary && binary_find_symbol(binary, "linux_banner", 0, &address) == SYMBOL_FOUND;
}

static void search_given(struct search *search)
{
	vec_foreach(candidate, symbol_files_given(search->files))
		if (has_fitting_name(search->module, (*candidate)->name) ||
		    ((*candidate)->named && !search->module->name &&
		     is_kernel(search->files, *candidate)))
			consider(search, *candidate);
}

/* An image is made from vmlinux, which lies beside it or above its arch/x86/boot. */
static void search_near_image(struct search *search, const struct entry *image)
{
	static const char *const places[] = { "vmlinux", "../../../vmlinux" };
	cleanup_free char *dir = path_dirname(image->path);

	array_foreach(place, places) {
		cleanup_free char *joined = path_join(dir, *place);
		cleanup_free char *path = path_normalize(joined);
		struct stat status;

		if (stat(path, &status) < 0)
			continue;
		if (stamp_predates_run(status.st_mtim, search->files->record) &&
		    entry_is_unchanged(image))
			consider(search, symbol_files_local(search->files, path));
		else if (!search->complaint)
			search->complaint = xasprintf("%s was rebuilt after the run", path);
	}
}

static void search_record(struct search *search)
{
	static const char *const images[] = { "bzImage", "zImage", "Image", "Image.gz", NULL };
	const struct manifest *manifest = &search->files->record->manifest;

	vec_foreach(entry, manifest)
		if (entry->type == ENTRY_FILE && has_fitting_name(search->module, entry->path))
			consider(search, symbol_files_recorded(search->files, entry));
	vec_foreach(entry, manifest)
		if (!search->best && !search->module->name && entry->needed &&
		    str_in(path_basename(entry->path), images))
			search_near_image(search, entry);
}

/* Where Debian's and Fedora's debug packages put it. */
static void search_packages(struct search *search)
{
	const char *release = search->module->release;
	int length = (int)strcspn(release, " /");
	cleanup_free char *debian = xasprintf("/usr/lib/debug/boot/vmlinux-%.*s", length, release);
	cleanup_free char *fedora =
		xasprintf("/usr/lib/debug/lib/modules/%.*s/vmlinux", length, release);

	consider(search, symbol_files_local(search->files, debian));
	consider(search, symbol_files_local(search->files, fedora));
}

struct binary *module_find_in_kernel(const struct module *module, struct symbol_files *files)
{
	struct search search = { .module = module, .files = files };

	search_given(&search);
	if (files->record && !search.best)
		search_record(&search);
	if (!module->name && module->release && !search.best)
		search_packages(&search);

	if (!search.best && search.complaint)
		symbol_files_warn(files, "%s, so its symbols were not used", search.complaint);
	else if (search.best && !binary_has_lines(search.best))
		symbol_files_warn(files, "%s has no source lines; build it with CONFIG_DEBUG_INFO",
				  module->name ?: "vmlinux");
	free(search.complaint);
	return search.best;
}
