#include "capture/stacks/call_path.h"

#include <inttypes.h>
#include <stdio.h>

#define BUILD_ID_LIMIT 32

static const char *module_name(const struct call_frame *frame)
{
	const char *slash = frame->module ? strrchr(frame->module, '/') : NULL;

	return slash ? slash + 1 : frame->module ? frame->module : "";
}

/* FNV-1a */
static uint64_t add_to_hash(uint64_t hash, unsigned char byte)
{
	return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static bool repeats_earlier(const struct call_path *path, const struct call_frame *frame)
{
	for (const struct call_frame *earlier = path->frames; earlier < frame; earlier++)
		if (earlier->offset == frame->offset && earlier->module == frame->module)
			return true;
	return false;
}

uint64_t call_path_id(const struct call_path *path)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (const struct call_frame *frame = path->frames; frame < path->frames + path->depth;
	     frame++) {
		/* Code that was made at run time has no address that lasts. */
		if (!frame->module || repeats_earlier(path, frame))
			continue;
		for (const char *c = module_name(frame); *c; c++)
			hash = add_to_hash(hash, (unsigned char)*c);
		for (int shift = 0; shift < 64; shift += 8)
			hash = add_to_hash(hash, (unsigned char)(frame->offset >> shift));
	}
	return hash | 1;
}

bool call_path_starts_in_loader(const struct call_path *path)
{
	static const char *const loaders[] = { "ld-linux", "ld-musl", "ld-2.", "ld.so", "ld64.so" };

	array_foreach(loader, loaders)
		if (path->depth > 0 &&
		    strncmp(module_name(&path->frames[0]), *loader, strlen(*loader)) == 0)
			return true;
	return false;
}

size_t call_frame_format(const struct call_frame *frame, char *line, size_t room)
{
	char build_id[2 * BUILD_ID_LIMIT + 1] = "-";

	for (size_t i = 0; frame->build_id_length <= BUILD_ID_LIMIT && i < frame->build_id_length;
	     i++)
		snprintf(build_id + 2 * i, 3, "%02x", frame->build_id[i]);
	int length = snprintf(line, room, OWN_LOG_MARK "frame 0x%" PRIx64 " %s %s\n", frame->offset,
			      build_id, frame->module ? frame->module : "-");

	if (length < 0 || (size_t)length >= room)
		return 0;
	for (int i = 0; i < length - 1; i++)
		if ((unsigned char)line[i] < ' ')
			line[i] = '?';
	return (size_t)length;
}

void call_path_format(const struct call_path *path, char text[CALL_PATH_TEXT_SIZE])
{
	size_t used = 0;

	for (size_t i = 0; i < path->depth; i++) {
		size_t length = call_frame_format(&path->frames[i], text + used,
						  CALL_PATH_TEXT_SIZE - used);

		if (length == 0)
			break;
		used += length;
	}
	text[used] = '\0';
}
