/* The writer of perf.data and the draining of a ring, held against the reader. None of it needs the kernel.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/alloc.h"
#include "tests/support/test.h"
#include "tools/record/capture/rings.h"

#define SAMPLE_TYPE (SIFT_SAMPLE_IDENTIFIER | SIFT_SAMPLE_IP | SIFT_SAMPLE_TID | SIFT_SAMPLE_TIME)
#define SAMPLE_SIZE 40

struct shape {
	bool is_pipe, swap;
	int level;
};

static struct sift_error err;

static int add_event(struct sift_perf_writer *w, const char *name, uint64_t id, size_t attr_size,
                     uint64_t last_word)
{
	struct sift_packer p = { .swap = w->preface.swap };
	int rc;

	sift_pack_u32(&p, SIFT_TYPE_SOFTWARE);
	sift_pack_u32(&p, attr_size);
	sift_pack_u64(&p, SIFT_SOFTWARE_CPU_CLOCK);
	sift_pack_u64(&p, 1000);
	sift_pack_u64(&p, SAMPLE_TYPE);
	sift_put_repeat(&p.out, 0, attr_size - 40);
	sift_pack_u64(&p, last_word);
	rc = sift_writer_check(&p.out, &err) < 0
	             ? -1
	             : sift_preface_add_event(&w->preface, sift_packer_take(&p), name, &err);
	sift_packer_free(&p);
	return rc < 0 ? -1 : sift_preface_add_id(&w->preface, id, &err);
}

static int begin(struct sift_perf_writer *w, struct shape form, uint64_t config3)
{
	struct sift_packer p = { .swap = form.swap };
	int rc;

	*w = (struct sift_perf_writer){
		.out = sift_writer_to(open("perf.data", O_WRONLY | O_CREAT | O_TRUNC, 0600), "perf.data"),
		.is_pipe = form.is_pipe,
		.level = form.level,
		.preface.swap = form.swap
	};
	sift_pack_string(&p, sift_text_of("box"));
	rc = sift_preface_set_packed(&w->preface, SIFT_FEATURE_HOSTNAME, &p, &err);
	sift_packer_free(&p);
	return rc < 0 || add_event(w, "first", 11, 64, 0) < 0 || add_event(w, "second", 12, 136, config3) < 0
	               ? -1
	               : sift_perf_begin(w, &err);
}

static void end(struct sift_perf_writer *w)
{
	close(w->out.fd);
	sift_perf_free(w);
}

/* Its ip is as good as random, so that it does not compress. */
static void pack_sample(struct sift_packer *p, uint64_t number)
{
	sift_pack_begin(p, SIFT_RECORD_SAMPLE, SIFT_MISC_USER);
	sift_pack_u64(p, 11 + number % 2);
	sift_pack_u64(p, sift_hash_mix(1, number));
	sift_pack_u32(p, 7);
	sift_pack_u32(p, 7);
	sift_pack_u64(p, 1000 + number);
	sift_pack_end(p);
}

/* In two calls, of which the first ends inside a record. */
static int put_samples(struct sift_perf_writer *w, uint64_t count)
{
	struct sift_packer p = { .swap = w->preface.swap };
	struct sift_bytes all;
	int rc;

	for (uint64_t i = 0; i < count; i++)
		pack_sample(&p, i);
	rc = sift_writer_check(&p.out, &err);
	all = sift_packer_take(&p);
	if (all.len) {
		sift_perf_put(w, (struct sift_bytes){ all.at, 13 });
		sift_perf_put(w, (struct sift_bytes){ all.at + 13, all.len - 13 });
		sift_perf_end_round(w);
	}
	sift_packer_free(&p);
	return rc;
}

static void assert_recording(uint64_t samples, bool truncated)
{
	assert_fields(only_row(sift_rows("info")),
	              "samples=%" PRIu64 " truncated=%s hostname=\"box\" bad_records=0", samples,
	              truncated ? "true" : "false");
	assert_text(sift_ok("evlist").out, "first\nsecond\n");
}

TEST(every_form_reads_back)
{
	for (int bits = 0; bits < 16; bits++) {
		struct shape form = { bits & 1, bits & 2, bits & 4 };
		uint64_t count = bits & 8 ? 5000 : 0;
		struct sift_perf_writer w;

		test_case("form %d", bits);
		assert_int_equal(begin(&w, form, 0) || put_samples(&w, count) || sift_perf_finish(&w, &err),
		                 0);
		assert_number(read_file("perf.data").len, w.size, "the size");
		end(&w);
		assert_recording(count, false);
	}
}

TEST(attrs_are_as_small_as_perf_6_1_needs_unless_more_is_in_use)
{
	for (uint64_t config3 = 0; config3 < 2; config3++) {
		struct sift_perf_writer w;

		assert_int_equal(begin(&w, (struct shape){ 0 }, config3) || sift_perf_finish(&w, &err), 0);
		end(&w);
		assert_contains(sift_ok("evlist -v").out, config3 ? "size: 136" : "size: 128");
	}
}

TEST(an_unfinished_or_cut_file_has_its_features)
{
	struct sift_perf_writer w;

	assert_int_equal(
		begin(&w, (struct shape){ 0 }, 0) || put_samples(&w, 100) || sift_perf_flush(&w, &err), 0);
	assert_recording(100, true);
	assert_int_equal(
		sift_perf_finish(&w, &err) || truncate("perf.data", w.data_at + 50 * SAMPLE_SIZE + 3), 0);
	end(&w);
	assert_recording(50, true);
}

TEST(a_disk_that_fills_among_the_features_leaves_all_records)
{
	struct sift_perf_writer w;
	struct rlimit before;
	int rc;

	assert_int_equal(begin(&w, (struct shape){ 0 }, 0) || put_samples(&w, 100), 0);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ w.size + 100, before.rlim_max });
	rc = sift_perf_finish(&w, &err);
	setrlimit(RLIMIT_FSIZE, &before);
	end(&w);
	assert_int_equal(rc, -1);
	assert_contains(err.text, "cannot write perf.data");
	assert_recording(100, true);
}

TEST(a_trace_is_padded_and_indexed)
{
	const struct sift_bytes part = { (const uint8_t *)"trace", 5 };
	struct sift_perf_writer w;
	const char *trace;

	assert_int_equal(begin(&w, (struct shape){ .level = 1 }, 0) || put_samples(&w, 10), 0);
	sift_perf_put_trace(
		&w, &(struct sift_aux_buffer){ part, .offset = 64, .ring = 2, .tid = -1, .cpu = 2 }, part);
	assert_int_equal(sift_perf_finish(&w, &err), 0);
	end(&w);
	trace = assert_row(sift_rows("dump"),
	                   "type=\"AUXTRACE\" compressed=false fields.data_size=16 fields.cpu=2");
	assert_contains(sift_ok("info --table features --format json").out,
	                text_of("{\"offset\":%s,\"size\":48}", field(trace, "offset")));
}

TEST(each_allocation_may_fail)
{
	for (int bits = 0; bits < 4; bits++) {
		for (size_t failing = 1;; failing++) {
			struct sift_perf_writer w;
			bool failed;

			test_case("form %d, allocation %zu", bits, failing);
			alloc_restart(failing);
			failed = begin(&w, (struct shape){ bits & 1, false, bits & 2 }, 0) ||
			         put_samples(&w, 10) || sift_perf_finish(&w, &err);
			end(&w);
			assert_number(alloc_counts().blocks, 0, "leaked blocks");
			assert_int_equal(failed, alloc_counts().calls >= failing);
			if (!failed)
				break;
			assert_contains(err.text, "memory");
		}
	}
	alloc_restart(0);
}

/* As the kernel would. */
static void produce(struct sift_ring *ring, uint8_t *data, struct sift_packer *p)
{
	struct sift_bytes bytes = sift_packer_take(p);

	for (size_t i = 0; i < bytes.len; i++)
		data[ring->control->data_head++ % ring->size] = bytes.at[i];
}

TEST(a_ring_that_wraps_is_drained_whole)
{
	static struct sift_ledger ledger = { .time_at = 32 };
	static uint8_t data[4096];
	/* The counts pass 2^32 on the way. */
	struct perf_event_mmap_page control = { .data_head = UINT32_MAX - 7, .data_tail = UINT32_MAX - 7 };
	struct sift_ring ring = { .control = &control, .data = data, .size = sizeof data };
	struct sift_packer p = { 0 };
	struct sift_perf_writer w;
	uint64_t samples = 0;

	assert_int_equal(begin(&w, (struct shape){ 0 }, 0), 0);
	for (int round = 0; round < 100; round++) {
		for (int i = 0; i < round; i++)
			pack_sample(&p, samples++);
		sift_pack_begin(&p, SIFT_RECORD_LOST, 0);
		sift_pack_u64(&p, 11);
		sift_pack_u64(&p, 3);
		sift_pack_end(&p);
		produce(&ring, data, &p);
		sift_ring_drain(&ring, &w, &ledger);
		assert_number(control.data_tail, control.data_head, "the tail");
	}
	assert_int_equal(sift_perf_finish(&w, &err), 0);
	end(&w);
	sift_packer_free(&p);
	assert_recording(samples, false);
	assert_fields(only_row(sift_rows("info")),
	              "samples=%" PRIu64 " lost_records=%" PRIu64 " start_ns=%" PRIu64 " end_ns=%" PRIu64,
	              ledger.samples, ledger.lost_records, ledger.first_ns, ledger.last_ns);
}
