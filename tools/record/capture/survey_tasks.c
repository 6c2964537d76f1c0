#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

#include "tools/record/capture/survey.h"
#include "tools/record/run/target.h"

/* /proc makes the names of kernel threads longer than the kernel's records and tracepoints have them. */
#define MOST_IN_COMM 15

static void begin(struct sift_packer *p, uint32_t type, uint16_t misc, int32_t first, int32_t second)
{
	sift_pack_begin(p, type, misc);
	sift_pack_u32(p, first);
	sift_pack_u32(p, second);
}

void sift_pack_name(struct sift_packer *p, uint64_t sample_type, int32_t pid, int32_t tid,
                    struct sift_text comm)
{
	begin(p, SIFT_RECORD_COMM, 0, pid, tid);
	sift_pack_text(p, (struct sift_text){ comm.at, sift_min(comm.len, MOST_IN_COMM) });
	sift_pack_trailer(p, sample_type, (struct sift_trailer){ .pid = pid, .tid = tid });
}

/* FORK_EXEC tells a reader that the parent's mappings are not the child's. */
void sift_pack_thread(struct sift_packer *p, uint64_t sample_type, int32_t pid, int32_t tid, int32_t parent)
{
	begin(p, SIFT_RECORD_FORK, SIFT_MISC_FORK_EXEC, pid, parent);
	sift_pack_u32(p, tid);
	sift_pack_u32(p, parent);
	sift_pack_u64(p, 0);
	sift_pack_trailer(p, sample_type, (struct sift_trailer){ .pid = pid, .tid = tid });
}

static void describe_thread(struct sift_survey *survey, int32_t pid, int32_t tid, int32_t parent)
{
	struct sift_text comm = sift_probe_read(&survey->probe, "/proc/%d/task/%d/comm", pid, tid);

	if (!comm.len--)
		return;
	sift_pack_thread(&survey->records, survey->sample_type, pid, tid, parent);
	sift_pack_name(&survey->records, survey->sample_type, pid, tid, comm);
}

static uint64_t take_number(struct sift_text *line, unsigned base, char separator)
{
	struct sift_text digits = sift_text_split(line, separator);
	uint64_t value = 0;

	sift_text_number(&digits, base, &value);
	return value;
}

/* Such as "7f20c8a26000-7f20c8b7b000 r-xp 00026000 fe:00 3328   /usr/lib/libc.so.6". */
bool sift_mapping_parse(struct sift_mapping *mapping, struct sift_text line)
{
	struct sift_text rights;

	mapping->start = take_number(&line, 16, '-');
	mapping->end = take_number(&line, 16, ' ');
	rights = sift_text_split(&line, ' ');
	mapping->offset = take_number(&line, 16, ' ');
	mapping->major = take_number(&line, 16, ':');
	mapping->minor = take_number(&line, 16, ' ');
	mapping->inode = take_number(&line, 10, ' ');
	while (sift_text_skip(&line, " "))
		continue;
	mapping->path = !line.len              ? sift_text_of("//anon")
	                : line.len >= PATH_MAX ? sift_text_of("//toolong")
	                                       : line;
	if (rights.len != 4)
		return false;
	mapping->prot = (rights.at[0] == 'r' ? PROT_READ : 0) | (rights.at[1] == 'w' ? PROT_WRITE : 0) |
	                (rights.at[2] == 'x' ? PROT_EXEC : 0);
	mapping->flags = rights.at[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	return true;
}

static void describe_mapping(struct sift_survey *survey, const struct sift_mapping *mapping)
{
	struct sift_packer *p = &survey->records;
	bool is_code = mapping->prot & PROT_EXEC;
	struct sift_bytes id = { 0 };

	if (is_code && survey->build_ids)
		id = sift_build_ids_find(survey->build_ids, mapping);
	if (is_code && survey->held)
		sift_held_add(survey->held, mapping);
	begin(p, SIFT_RECORD_MMAP2,
	      SIFT_MISC_USER | (is_code ? 0 : SIFT_MISC_MMAP_DATA) | (id.len ? SIFT_MISC_MMAP_BUILD_ID : 0),
	      mapping->pid, mapping->pid);
	sift_pack_u64(p, mapping->start);
	sift_pack_u64(p, mapping->end - mapping->start);
	sift_pack_u64(p, mapping->offset);
	if (id.len) {
		sift_pack_fixed(p, (struct sift_bytes){ &(uint8_t){ id.len }, 1 }, 4);
		sift_pack_fixed(p, id, SIFT_BUILD_ID_SIZE);
	} else {
		sift_pack_u32(p, mapping->major);
		sift_pack_u32(p, mapping->minor);
		sift_pack_u64(p, mapping->inode);
		sift_pack_u64(p, 0); /* its generation */
	}
	sift_pack_u32(p, mapping->prot);
	sift_pack_u32(p, mapping->flags);
	sift_pack_text(p, mapping->path);
	sift_pack_trailer(p, survey->sample_type,
	                  (struct sift_trailer){ .pid = mapping->pid, .tid = mapping->pid });
}

bool sift_survey_process(struct sift_survey *survey, int32_t pid)
{
	struct sift_text maps = { 0 };
	struct sift_mapping mapping = { .pid = pid };
	sift_thread_list threads = { 0 };
	bool is_hidden = false;

	survey->probe.no_memory |= !sift_threads_add(&threads, pid);
	describe_thread(survey, pid, pid, sift_task_id(pid, "PPid"));
	sift_vec_each(thread, &threads)
		if (thread->tid != pid)
			describe_thread(survey, pid, thread->tid, pid);
	/* A thread has no mappings once it has exited. */
	for (size_t i = 0; i < threads.len && !maps.len && !is_hidden; i++) {
		errno = 0;
		maps = sift_probe_read(&survey->probe, "/proc/%d/task/%d/maps", pid, threads.at[i].tid);
		is_hidden = !maps.len && errno == EACCES;
	}
	sift_vec_free(&threads);
	while (maps.len)
		if (sift_mapping_parse(&mapping, sift_text_split(&maps, '\n')) &&
		    (survey->maps_data || mapping.prot & PROT_EXEC))
			describe_mapping(survey, &mapping);
	return !is_hidden;
}

void sift_survey_free(struct sift_survey *survey)
{
	sift_packer_free(&survey->records);
	sift_probe_free(&survey->probe);
}
