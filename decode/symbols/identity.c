#include "decode/symbols/identity.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "reader/base/clock.h"

#define LEAST_PAGE_SIZE (4 * SIFT_KIB)
#define LARGEST_PAGE_SIZE (64 * SIFT_KIB)
/* A file that was written faster than this may be a copy. */
#define SHORTEST_RECORDING_NS (50 * SIFT_MS)
/* From when a recorder creates its file to its first sample. */
#define LONGEST_START_NS (5 * SIFT_SECOND)

static uint64_t round_up(uint64_t value, uint64_t page)
{
	return value + -value % page;
}

/* A loader maps one segment, which mprotect() may split; or it first reserves room for them all. */
bool sift_mapping_fits_image(const struct sift_binary *binary, const struct sift_image *image)
{
	const struct sift_first_mapping *mapping = &binary->first_mapping;
	uint64_t bits = mapping->address | mapping->size | binary->base | LARGEST_PAGE_SIZE;
	uint64_t page = sift_max(bits & -bits, LEAST_PAGE_SIZE);

	if (binary->kind != SIFT_BINARY_FILE || !binary->has_base)
		return true;
	if (!binary->base && mapping->size <= round_up(image->contents.len, page))
		return true;
	sift_vec_each(segment, &image->segments) {
		const struct sift_segment *first = image->segments.at;
		uint64_t span = segment->address + segment->memory_size - (first->address & -page);

		if (binary->base == (first->offset & -page) && mapping->size <= round_up(span, page))
			return true;
		if (binary->base >= (segment->offset & -page) &&
		    binary->base + mapping->size <= round_up(segment->offset + segment->memory_size, page))
			return true;
	}
	return false;
}

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return time.tv_sec * SIFT_SECOND + time.tv_nsec;
}

static bool stat_regular(int fd, const char *path, struct statx *status)
{
	return !statx(fd, path, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, status) &&
	       S_ISREG(status->stx_mode);
}

static bool stat_recording(const struct sift_input *input, struct statx *status)
{
	return input && (input->given_fd < 0 ? stat_regular(AT_FDCWD, input->parts.at[0].path, status)
	                                     : stat_regular(input->given_fd, "", status));
}

uint64_t sift_recording_mtime(const struct sift_finder *finder, uint64_t otherwise)
{
	struct statx status;

	return stat_recording(finder->options.input, &status) ? nanoseconds(status.stx_mtime) : otherwise;
}

bool sift_file_existed_by(const char *path, uint64_t time)
{
	struct statx status;

	return !statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) &&
	       status.stx_mask & STATX_BTIME && nanoseconds(status.stx_btime) <= time;
}

/* The date of a recorded @time, if it counts from this boot. */
static uint64_t date_in_this_boot(uint64_t time)
{
	return sift_clock_ns(CLOCK_REALTIME) - sift_clock_ns(CLOCK_MONOTONIC) + time;
}

/* How far off that may be, since nothing keeps perf's clock in step with the date. */
static uint64_t drift(uint64_t time)
{
	return SIFT_SECOND + time / 1000;
}

bool sift_recording_was_written_here(const struct sift_finder *finder)
{
	const struct sift_input *input = finder->options.input;
	uint64_t time, began, created;
	struct statx recording;

	if (!stat_recording(input, &recording) || !(recording.stx_mask & STATX_BTIME) ||
	    input->parts.at[0].data.claimed_end)
		return false;
	time = finder->header->health->start_ns;
	began = date_in_this_boot(time);
	created = nanoseconds(recording.stx_btime);
	return time && nanoseconds(recording.stx_mtime) > created + SHORTEST_RECORDING_NS &&
	       began > created - drift(time) && began < created + LONGEST_START_NS + drift(time);
}

/*
 * A date by which the file had been mapped. The recording's own date is lost in a pipe or a copy, but its
 * times count from a boot, and none was later than this one.
 */
static uint64_t mapped_by(const struct sift_finder *finder, const struct sift_first_mapping *mapping)
{
	struct sift_value clock = sift_header_feature(finder->header, SIFT_FEATURE_CLOCK_DATA);
	uint64_t date = UINT64_MAX;
	int64_t offset;

	if (mapping->inode && sift_header_clock_offset(finder->header, &offset))
		date = (mapping->time ? mapping->time + offset : sift_member(clock, "wall_clock_ns").u) +
		       SIFT_SECOND;
	else if (mapping->inode && mapping->time)
		date = date_in_this_boot(mapping->time) + drift(mapping->time);
	return sift_min(date, sift_recording_mtime(finder, UINT64_MAX));
}

/* An overlay may keep the number of a layer in the upper bits. Devices are numbered anew at each boot. */
static bool has_inode(const struct statx *file, const struct sift_first_mapping *mapping)
{
	return (uint32_t)file->stx_ino == (uint32_t)mapping->inode;
}

/* A file system that reuses the numbers of inodes tells their users apart by this. */
static bool has_other_generation(const char *path, const struct sift_first_mapping *mapping)
{
	int fd = mapping->generation ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
	union {
		uint32_t value;
		long room; /* that the request's number asks for */
	} generation = { 0 };
	bool differs;

	if (fd < 0)
		return false;
	differs = !ioctl(fd, FS_IOC_GETVERSION, &generation) && generation.value != mapping->generation;
	close(fd);
	return differs;
}

/* The device and the inode still tell after a kernel upgrade, or if the recording names no host. */
static bool is_local(const struct sift_finder *finder, const struct statx *file,
                     const struct sift_first_mapping *mapping)
{
	struct sift_text name = sift_header_text(finder->header, SIFT_FEATURE_HOSTNAME);
	struct utsname host;

	if (sift_finder_is_same_host(finder))
		return true;
	return mapping->inode && has_inode(file, mapping) && file->stx_dev_major == mapping->major &&
	       file->stx_dev_minor == mapping->minor &&
	       (!name.len || (!uname(&host) && sift_text_is(name, host.nodename)));
}

/* perf makes a directory in its cache for each build that it meets, and at once a hard link in that. */
static bool was_last_linked_by_perf(const struct sift_finder *finder, const char *path,
                                    const struct statx *file)
{
	uint64_t changed = nanoseconds(file->stx_ctime);
	struct statx builds;

	return file->stx_nlink > 1 &&
	       !statx(AT_FDCWD, sift_finder_cache_path(finder, path).text, 0, STATX_MTIME, &builds) &&
	       nanoseconds(builds.stx_mtime) <= changed &&
	       changed - nanoseconds(builds.stx_mtime) < 100 * SIFT_MS;
}

enum sift_file_match sift_binary_match_file(const struct sift_finder *finder,
                                            const struct sift_binary *binary, const char *path)
{
	const struct sift_first_mapping *mapping = &binary->first_mapping;
	struct statx file;
	uint64_t written;

	if (!stat_regular(AT_FDCWD, path, &file))
		return SIFT_FILE_ABSENT;
	if (!is_local(finder, &file, mapping))
		return SIFT_FILE_FOREIGN;
	/* `cp -p` sets mtime back, but nothing can set ctime. To delete or link a file moves that too. */
	written = nanoseconds(file.stx_ctime);
	if (!file.stx_nlink || was_last_linked_by_perf(finder, path, &file))
		written = nanoseconds(file.stx_mtime);
	if ((mapping->inode ? !has_inode(&file, mapping) : sift_binary_was_deleted(binary)) ||
	    written > mapped_by(finder, mapping) || has_other_generation(path, mapping))
		return SIFT_FILE_CHANGED;
	return SIFT_FILE_SAME;
}

bool sift_binary_was_replaced(const struct sift_finder *finder, const struct sift_binary *binary)
{
	const struct sift_first_mapping *mapping = &binary->first_mapping;
	struct statx file, recording;

	return mapping->inode && stat_regular(AT_FDCWD, binary->file_path, &file) &&
	       stat_recording(finder->options.input, &recording) && recording.stx_mask & STATX_BTIME &&
	       nanoseconds(file.stx_ctime) > nanoseconds(recording.stx_btime) &&
	       nanoseconds(file.stx_ctime) <= nanoseconds(recording.stx_mtime) &&
	       sift_finder_is_same_host(finder) &&
	       (!has_inode(&file, mapping) || has_other_generation(binary->file_path, mapping));
}

static bool leads_to(const char *link, const struct sift_binary *binary)
{
	char target[PATH_MAX];
	ssize_t len = readlink(link, target, sizeof target);
	struct sift_text text = { target, len > 0 ? len : 0 };

	return sift_text_is(sift_path_undeleted(text), binary->file_path) && !access(link, R_OK);
}

/* Any process's owner may open its program, but its libraries take privileges. */
struct sift_filename sift_binary_proc_path(const struct sift_binary *binary)
{
	int32_t pid = binary->first_mapping.pid;
	struct sift_filename path = sift_filename("/proc/%d/exe", pid);
	bool found = leads_to(path.text, binary);
	DIR *folder = found ? NULL : opendir(sift_filename("/proc/%d/map_files", pid).text);

	for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
		path = sift_filename("/proc/%d/map_files/%s", pid, entry->d_name);
		found = leads_to(path.text, binary);
	}
	if (folder)
		closedir(folder);
	return found ? path : SIFT_NO_FILENAME;
}
