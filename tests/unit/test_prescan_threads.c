/* The first pass over a large file is shared between two threads, which must change no answer. */
#include <unistd.h>

#include "tests/support/oracle.h"
#include "tests/support/test.h"

static void assert_same_on_two_threads(const char *command)
{
	struct result one = sift("%s --jobs 1", command), two = sift("%s --jobs 2", command);

	assert_true(*one.out);
	assert_text(two.out, one.out);
	assert_text(two.err, one.err);
}

TEST(losses_late_rounds_and_a_cut_come_out_the_same)
{
	for (uint64_t seed = 0; seed < 3; seed++) {
		test_case("seed %" PRIu64, seed);
		simulate(
			(struct sim_options){ .seed = seed,
		                              .samples = 60000,
		                              .churn = 500,
		                              .loss = seed ? 3000 : 0,
		                              .file = { .cpus = 3, .big_endian = seed == 1 },
		                              .recorder = { .round_bytes = 100000, .break_promise = true } });
		assert_same_on_two_threads("info --format json");
		assert_same_on_two_threads("sched timehist -S");
		assert_int_equal(truncate("perf.data", 5000001), 0);
		assert_same_on_two_threads("info --format json");
	}
}

/* A block's first sample and its others take different paths, and the prescan changes which are first. */
TEST(samples_of_no_event_keep_their_places)
{
	struct contents file;
	struct rows whole;

	simulate((struct sim_options){ .samples = 45000, .file.cpus = 4, .recorder.round_bytes = 100000 });
	whole = sift_rows("dump --sorted");
	file = read_file("perf.data");
	for (size_t i = 0; i < whole.count; i += 3)
		if (!strcmp(field(whole.at[i], "type"), "\"SAMPLE\""))
			memset(file.at + number(whole.at[i], "offset") + sizeof(struct perf_event_header),
			       'x', 8);
	write_file("perf.data", file.at, file.len);
	for (int jobs = 1; jobs <= 2; jobs++)
		assert_text(column(sift_rows("dump --sorted --jobs %d", jobs), "offset"),
		            column(whole, "offset"));
}

static void keep_decoy(void *decoys, struct origin at, const struct bytes *record)
{
	(void)at;
	memcpy(bytes_extend(decoys, record->len), record->at, record->len);
}

/* The prescan begins amid a record, and here all that it can find there looks like samples. */
TEST(samples_inside_a_payload_are_not_counted)
{
	const struct event event = { "cpu-clock", .attr = { .type = PERF_TYPE_SOFTWARE,
		                                            .sample_type = SAMPLE_USUAL | PERF_SAMPLE_RAW } };
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes decoys = { 0 };
	size_t size;

	writer_add_event(w, &event);
	put_u32(&decoys, 0);
	writer_divert(w, keep_decoy, &decoys);
	for (uint64_t i = 0; i < 400; i++)
		write_sample(w, 0, AT(9000000 + i, 0, 7), &(struct sample){ 0 });
	writer_divert(w, NULL, NULL);
	/* The last one claims the next real sample's fields too, and so leads into its payload. */
	size = decoys.len / 400;
	bytes_set(&decoys, decoys.len - size + offsetof(struct perf_event_header, size), 2 * size, 2);
	for (uint64_t i = 1; i <= 201; i++)
		write_sample(w, 0, AT(1000 * i, 0, 7), &(struct sample){ .raw = &decoys });
	writer_close(w);
	bytes_free(&decoys);
	assert_fields(only_row(sift_rows("info --jobs 2")), "samples=201 end_ns=201000");
}
