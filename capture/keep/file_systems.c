#include "capture/keep/file_systems.h"

#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "base/text.h"

/* A write that does not fit can be refused with a little room left. */
#define ROOM_OF_FULL_DISK MIB

/* A file system without a limit reports a total of 0. */
static bool is_full(const struct statvfs *status)
{
	uint64_t blocks = geteuid() == 0 ? status->f_bfree : status->f_bavail;

	return (status->f_blocks > 0 && blocks * status->f_frsize <= ROOM_OF_FULL_DISK) ||
	       (status->f_files > 0 && status->f_favail == 0);
}

void file_systems_note(struct manifest *manifest)
{
	cleanup_free char *known_folder = NULL;
	struct statvfs status = { 0 };
	bool is_disk_full = false;

	vec_foreach(entry, manifest) {
		if (entry->system)
			continue;
		cleanup_free char *folder = entry_folder(entry);

		if (!str_equal(folder, known_folder)) {
			if (statvfs(folder, &status) < 0)
				status = (struct statvfs){ 0 };
			is_disk_full = is_full(&status);
		}
		str_replace(&known_folder, take_ptr(folder));
		entry->read_only = status.f_flag & ST_RDONLY;
		entry->no_exec = status.f_flag & ST_NOEXEC;
		entry->disk_full = !entry->read_only && is_disk_full;
	}
}

bool file_system_is_shared(const char *path)
{
	static const unsigned long types[] = {
		0x6969,	    /* NFS */
		0x0bd00bd0, /* Lustre */
		0x47504653, /* GPFS */
		0x19830326, /* BeeGFS */
		0x00c36400, /* Ceph */
		0x5346414f, /* AFS */
		0xfe534d42, /* SMB 2 */
		0xaad7aaea, /* PanFS */
	};
	struct statfs status;

	if (statfs(path, &status) < 0)
		return false;
	array_foreach(type, types)
		if ((uint32_t)status.f_type == *type)
			return true;
	return false;
}
