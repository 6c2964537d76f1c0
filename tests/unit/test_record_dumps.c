/* The parts of a dump that a real kernel seldom puts to the test: holes in a snapshot, and odd lives of
 * tasks. */
#include <stdio.h>

#include "tests/support/test.h"

#include "tools/record/capture/roster.h"
#include "tools/record/capture/snapshot.h"
#include "tools/record/capture/survey.h"

#define FIELDS (SIFT_SAMPLE_IP | SIFT_SAMPLE_TID | SIFT_SAMPLE_TIME)
#define RING_SIZE 4096

struct fake_ring {
	struct perf_event_mmap_page control;
	_Alignas(8) uint8_t data[RING_SIZE];
	uint64_t time;
};

/* Samples of 40 bytes, a second apart. */
static void produce(struct fake_ring *fake, unsigned count)
{
	while (count--) {
		struct perf_event_header header = { PERF_RECORD_SAMPLE, 0, 40 };
		uint64_t words[5] = { [3] = fake->time += SIFT_SECOND };

		memcpy(words, &header, sizeof header);
		fake->control.data_head -= sizeof words;
		for (size_t i = 0; i < SIFT_COUNT(words); i++)
			memcpy(fake->data + (fake->control.data_head + 8 * i) % RING_SIZE, &words[i], 8);
	}
}

/* Takes a snapshot after each of the @counts of samples. Gives from when it is whole, and its runs and holes.
 */
static const char *take_after(const unsigned *counts, uint64_t since_s)
{
	static char text[100];
	struct fake_ring fake = { 0 };
	struct sift_ring ring = { &fake.control, fake.data, RING_SIZE, .is_overwritten = true };
	struct sift_rings rings = { .all = { &ring, 1, 1 } };
	struct sift_snapshot snapshot = { FIELDS, .since_ns = since_s * SIFT_SECOND };
	sift_agenda agenda = { 0 };
	unsigned last = 0;
	int len;

	for (; *counts; counts++) {
		produce(&fake, *counts);
		assert_true(sift_snapshot_take(&snapshot, &rings, false));
	}
	assert_true(sift_snapshot_list(&snapshot, &rings, fake.time, &agenda));
	len = sprintf(text, "%u:", (unsigned)(snapshot.copies.at->whole_from_ns / SIFT_SECOND));
	sift_vec_each(item, &agenda) {
		unsigned second = item->time / SIFT_SECOND;

		if (sift_record_type(item->record) == SIFT_RECORD_LOST) {
			len += sprintf(text + len, "%u lost", last);
			continue;
		}
		if (!last || second != last + 1)
			len += sprintf(text + len, " %u-", second);
		last = second;
	}
	sprintf(text + len, "%u", last);
	sift_vec_free(&agenda);
	sift_snapshot_free(&snapshot);
	return text;
}

/* 96 samples fit in the part of the ring that is safe to read. */
TEST(a_snapshot_grows_past_its_ring_and_marks_what_it_missed)
{
	assert_text(take_after((unsigned[]){ 50, 0 }, 0), "0: 1-50");
	assert_text(take_after((unsigned[]){ 500, 0 }, 0), "405: 405-500");
	assert_text(take_after((unsigned[]){ 500, 0 }, 480), "0: 479-500");
	assert_text(take_after((unsigned[]){ 90, 90, 1, 90, 0 }, 0), "0: 1-271");
	assert_text(take_after((unsigned[]){ 90, 200, 10, 0 }, 0), "0: 1-90 lost 195-300");
}

static struct sift_chronicle chronicle;
static struct sift_packer packer;

/* A second of 0 is the survey. */
static void end_record(int32_t pid, int32_t tid, unsigned second)
{
	sift_pack_trailer(&packer, FIELDS, (struct sift_trailer){ pid, tid, .time = second * SIFT_SECOND });
	(second ? sift_chronicle_enter : sift_chronicle_add_survey)(&chronicle, sift_packer_take(&packer));
}

static void lineage(unsigned second, uint32_t type, int32_t pid, int32_t tid, int32_t parent)
{
	const int32_t ids[] = { pid, parent, tid, parent, 0, 0 };

	sift_pack_begin(&packer, type, 0);
	sift_put(&packer.out, ids, sizeof ids);
	end_record(pid, tid, second);
}

static void name(unsigned second, int32_t pid, const char *comm)
{
	sift_pack_begin(&packer, SIFT_RECORD_COMM, second ? SIFT_MISC_COMM_EXEC : 0);
	sift_put(&packer.out, (int32_t[]){ pid, pid }, 8);
	sift_pack_text(&packer, sift_text_of(comm));
	end_record(pid, pid, second);
}

static void map(unsigned second, int32_t pid, uint64_t start, const char *path)
{
	sift_pack_begin(&packer, SIFT_RECORD_MMAP2, 0);
	sift_put(&packer.out, (int32_t[]){ pid, pid }, 8);
	sift_put(&packer.out, (uint64_t[7]){ start, 4096 }, 56);
	sift_pack_text(&packer, sift_text_of(path));
	end_record(pid, pid, second);
}

/* Each thread's tid and name, each mapping's path, and the tids that have just exited. */
static const char *roster_at(unsigned second)
{
	static char text[200];
	struct sift_bytes records;
	int len = 0;

	assert_true(sift_roster_pack(&chronicle, second * SIFT_SECOND, &packer));
	records = sift_packer_take(&packer);
	for (const uint8_t *at = records.at; at < records.at + records.len; at += sift_record_at(at).len) {
		if (sift_record_type(at) == SIFT_RECORD_COMM)
			len += sprintf(text + len, " %u=%s", sift_load_u32(at + 12, false), at + 16);
		else if (sift_record_type(at) == SIFT_RECORD_MMAP2)
			len += sprintf(text + len, " %s", at + 72);
		else if (sift_record_type(at) == SIFT_RECORD_EXIT)
			len += sprintf(text + len, " -%u", sift_load_u32(at + 16, false));
	}
	return text + 1;
}

TEST(a_roster_has_the_tasks_of_its_moment)
{
	chronicle = (struct sift_chronicle){ .sample_type = FIELDS };
	sift_chronicle_begin_era(&chronicle, 1);
	lineage(0, SIFT_RECORD_FORK, 10, 10, 1);
	name(0, 10, "sh");
	map(0, 10, 0x1000, "/sh");
	chronicle.current.surveyed_ns = 2;
	/* As from two CPUs, of which the later was drained first. */
	name(20, 11, "java");
	map(21, 11, 0x1000, "/old");
	map(22, 11, 0x1000, "/new");
	lineage(10, SIFT_RECORD_FORK, 11, 11, 10);
	lineage(30, SIFT_RECORD_FORK, 11, 12, 11);
	lineage(40, SIFT_RECORD_EXIT, 11, 11, 10);
	lineage(50, SIFT_RECORD_EXIT, 11, 12, 10);
	lineage(60, SIFT_RECORD_FORK, 11, 11, 10);
	lineage(70, SIFT_RECORD_EXIT, 10, 10, 1);

	assert_text(roster_at(10), "10=sh /sh");
	assert_text(roster_at(15), "10=sh /sh 11=sh /sh");
	assert_text(roster_at(25), "10=sh /sh 11=java /new");
	assert_text(roster_at(45), "10=sh /sh 11=java /new 12=java");
	assert_text(roster_at(51), "10=sh /sh 11=java 12=java -12");
	assert_text(roster_at(55), "10=sh /sh");
	assert_text(roster_at(80), "11=sh /sh");
	sift_chronicle_free(&chronicle);
	sift_packer_free(&packer);
}
