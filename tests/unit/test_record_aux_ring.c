/*
 * AUX buffers in memory. The test plays the hardware: it pours a generated trace into small rings, from which
 * the recorder's code makes a second recording. That must decode as the generator's own does.
 */
#include <fcntl.h>
#include <unistd.h>

#include "tests/gen/rng.h"
#include "tests/support/sysfs.h"
#include "tests/support/test.h"
#include "tests/support/traced.h"
#include "tools/record/pt/info.h"
#include "tools/record/pt/ring.h"

enum {
	RINGS = 3,
	RING_SIZE = 8192
};

struct trace_record {
	struct perf_event_header header;
	uint64_t size, offset, tsc;
	uint32_t ring;
	int32_t tid, cpu, reserved;
};

struct unit {
	struct perf_event_mmap_page control;
	uint8_t data[RING_SIZE];
	struct sift_aux_ring ring;
	uint64_t poured, visited;
};

struct rig {
	const char *event;
	size_t snapshot_size; /* 0 for a whole trace */
	size_t every;         /* the recorder comes by after so many bytes; with 0, at odd moments */

	struct sift_perf_writer w;
	struct unit units[RINGS];
	struct rng rng;
	uint64_t saved, laps;
};

static uint64_t word_at(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof word);
	return word;
}

static void copy_attrs(struct sift_preface *preface, const char *file)
{
	uint64_t size = word_at(file + 16), start = word_at(file + 24);
	struct sift_error err;

	for (const char *at = file + start; at < file + start + word_at(file + 32); at += size) {
		const char *ids = file + word_at(at + size - 16);

		assert_false(sift_preface_add_event(
			preface, (struct sift_bytes){ (const uint8_t *)at, size - 16 }, "event", &err));
		for (uint64_t i = 0; i < word_at(at + size - 8); i += 8)
			assert_false(sift_preface_add_id(preface, word_at(ids + i), &err));
	}
}

/* Makes AUXTRACE_INFO anew, from sysfs and the generator's clocks. It must say the same. */
static void put_info(struct rig *rig, const char *record)
{
	const char *words = record + 16;
	struct sift_time_conversion time = { word_at(words + 8), word_at(words + 16), word_at(words + 24),
		                             .known = true };
	struct sift_event_list list = { 0 };
	struct sift_packer p = { 0 };
	struct sift_pt_info info;
	struct sift_bytes packed;
	struct sift_error err;

	assert_false(sift_events_parse(&list, rig->event, &err));
	info = (struct sift_pt_info){ list.specs.at,
		                      word_at(words + 56),
		                      rig->snapshot_size,
		                      word_at(words + 72),
		                      word_at(words + 96),
		                      word_at(words + 104),
		                      time };
	sift_pt_info_pack(&info, &p);
	packed = sift_packer_take(&p);
	for (size_t i = 0; i < 17; i++)
		if (i != 8 || !rig->snapshot_size)
			assert_number(word_at((const char *)packed.at + 16 + 8 * i), word_at(words + 8 * i),
			              text_of("word %zu of AUXTRACE_INFO", i));
	sift_perf_put_plain(&rig->w, packed);
	sift_packer_free(&p);
	sift_events_free(&list);
}

static void save(struct rig *rig, struct unit *unit, uint64_t tsc)
{
	unit->visited = unit->poured;
	rig->saved += rig->snapshot_size
	                      ? sift_aux_ring_snapshot(&unit->ring, &rig->w, tsc, rig->snapshot_size)
	                      : sift_aux_ring_drain(&unit->ring, &rig->w, tsc);
}

/* The kernel moves the head only between packets, and the place before a PSB is such a one. */
static bool is_due(struct rig *rig, const struct unit *unit, const char *next, size_t left)
{
	uint64_t waiting = unit->poured - unit->visited;

	if (rig->every)
		return waiting == rig->every;
	if (left && (left < 16 || memcmp(next, "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202", 16) != 0))
		return false;
	return waiting > RING_SIZE / 4 || rng_one_in(&rig->rng, 8);
}

static void pour(struct rig *rig, const struct trace_record *record, const char *bytes, size_t len)
{
	struct unit *unit = &rig->units[record->ring];

	if (!unit->ring.size)
		unit->ring = (struct sift_aux_ring){
			&unit->control, unit->data, RING_SIZE,
			.origin = { .ring = record->ring, .tid = record->tid, .cpu = record->cpu }
		};
	for (uint64_t i = 0; i < len; i++) {
		unit->data[unit->poured++ % RING_SIZE] = bytes[i];
		rig->laps += unit->poured % RING_SIZE == 0;
		unit->control.aux_head = rig->snapshot_size ? unit->poured % RING_SIZE : unit->poured;
		if (is_due(rig, unit, bytes + i + 1, len - i - 1))
			save(rig, unit, record->tsc);
	}
	unit->ring.origin.reference = record->tsc;
}

/* Turns perf.data into ours.data. An AUX record gives the length of the next trace, without its padding. */
static void replay(struct rig *rig)
{
	const char *file = read_file("perf.data").at, *at = file + word_at(file + 40),
		   *end = at + word_at(file + 48);
	struct trace_record record;
	struct sift_error err;
	size_t len = 0;

	fake_machine("server");
	fake_pmu_file("intel_pt/caps/event_trace", "0");
	rig->w.out = sift_writer_to(open("ours.data", O_WRONLY | O_CREAT | O_TRUNC, 0600), "ours.data");
	copy_attrs(&rig->w.preface, file);
	assert_false(sift_perf_begin(&rig->w, &err));
	for (; at < end; at += record.header.size) {
		memcpy(&record.header, at, sizeof record.header);
		if (record.header.type == SIFT_RECORD_AUX)
			len = word_at(at + 16);
		if (record.header.type == SIFT_RECORD_AUXTRACE) {
			memcpy(&record, at, sizeof record);
			pour(rig, &record, at + sizeof record, len);
			at += record.size;
		} else if (record.header.type == SIFT_RECORD_AUXTRACE_INFO) {
			put_info(rig, at);
		} else {
			(record.header.type < SIFT_RECORD_FIRST_USER ? sift_perf_put : sift_perf_put_plain)(
				&rig->w, (struct sift_bytes){ (const uint8_t *)at, record.header.size });
		}
	}
	for (struct unit *unit = rig->units; unit < rig->units + RINGS && unit->ring.size; unit++) {
		uint64_t saved;

		save(rig, unit, unit->ring.origin.reference);
		saved = rig->saved;
		save(rig, unit, unit->ring.origin.reference);
		assert_number(rig->saved, saved, "bytes saved, with nothing new");
	}
	assert_false(sift_perf_finish(&rig->w, &err));
	close(rig->w.out.fd);
	sift_perf_free(&rig->w);
}

static struct rig *new_rig(const char *event)
{
	struct rig *rig = keep(calloc(1, sizeof *rig));

	rig->event = event;
	return rig;
}

static const char *branches(const char *path, const char *fields)
{
	return sift_ok("script --symfs / --itrace=be --ns -F %s,flags,ip,addr -i %s", fields, path).out;
}

static uint64_t instructions(void)
{
	return column_sum(sift_rows("pt stats --symfs / --strict -i ours.data"), "instructions");
}

TEST(a_ring_that_wraps_loses_nothing)
{
	static const char *const modes[] = { "",
		                             "mtc threads=3 cpus=2",
		                             "mtc cyc threads=2 cpus=3 cpu_wide",
		                             "threads=2 loss_every=20000",
		                             "mtc",
		                             "seed=2" };

	for (size_t i = 0; i < COUNT(modes); i++) {
		struct pt_truth truth = record_trace(text_of("min_bytes=60000 %s", modes[i]));
		struct rig *rig = new_rig("intel_pt//u");

		test_case("%s", modes[i]);
		rig->w.level = i == 1;
		rig->w.is_pipe = i == 4;
		rig->every = i == 5 ? RING_SIZE : 0;
		replay(rig);
		require(rig->laps >= 5, "the rings wrapped only %" PRIu64 " times", rig->laps);
		assert_number(rig->saved, truth.trace_bytes, "bytes saved");
		assert_number(column_sum(sift_rows("pt stats --symfs / -i ours.data"), "instructions"),
		              truth.instructions, "instructions");
		assert_text(branches("ours.data", "tid,time"), branches("perf.data", "tid,time"));
	}
}

TEST(snapshots_that_overlap_join_up)
{
	struct pt_truth truth = record_trace("min_bytes=60000 mtc threads=3 cpus=2");
	struct rig *rig = new_rig("intel_pt//u");

	rig->snapshot_size = 7001;
	replay(rig);
	assert_number(instructions(), truth.instructions, "instructions");
}

TEST(a_snapshot_holds_the_newest_trace)
{
	const char *whole, *newest;

	record_trace("min_bytes=60000");
	whole = branches("perf.data", "tid");
	for (size_t size = RING_SIZE / 2; size <= RING_SIZE; size *= 2) {
		struct rig *rig = new_rig("intel_pt//u");

		rig->snapshot_size = size;
		rig->every = SIZE_MAX;
		replay(rig);
		assert_number(rig->saved, size, "bytes saved");
		/* Its first line is where the decoder found its footing. */
		newest = strchr(branches("ours.data", "tid"), '\n');
		require(newest && strlen(newest) > strlen(whole) / 40, "too little was decoded");
		assert_text(newest, whole + strlen(whole) - strlen(newest));
	}
}

TEST(a_snapshot_after_a_whole_lap_is_not_taken_for_the_one_before)
{
	struct pt_truth truth = record_trace("min_bytes=60000");
	struct rig *rig = new_rig("intel_pt//u");

	rig->snapshot_size = rig->every = RING_SIZE;
	replay(rig);
	assert_number(rig->saved, (rig->laps + 1) * RING_SIZE, "bytes saved");
	assert_in_range(instructions(), truth.instructions / 2, truth.instructions);
}
