/* `inject`: what it writes must say the same as what it read. tests/bench/prove-inject has perf read it too.
 */
#include <stdio.h>
#include <string.h>

#include "tests/support/oracle.h"
#include "tests/support/test.h"
#include "tests/support/traced.h"

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

static void assert_same(const char *question, const char *before, const char *after)
{
	const char *wanted = sift_ok("%s %s", question, before).out;

	require(*wanted, "nothing to compare");
	assert_text(sift_ok("%s -i out.data %s", question, after).out, wanted);
}

static const char *summary(void)
{
	return only_row(sift_rows("info -i out.data"));
}

static struct rows records(const char *type)
{
	return rows_where(sift_rows("dump -i out.data"), "type=\"%s\"", type);
}

static void assert_stored_in_order(void)
{
	struct rows samples = records("SAMPLE");

	for (size_t i = 1; i < samples.count; i++)
		require(number(samples.at[i - 1], "time_ns") <= number(samples.at[i], "time_ns"),
		        "out of order: %s", samples.at[i]);
}

TEST(every_form_becomes_a_plain_sorted_file)
{
	static const struct writer_options forms[] = {
		{ .form = FORM_FILE, .attr_size = 144 },
		{ .form = FORM_PIPE, .big_endian = true },
		{ .form = FORM_PIPE, .zstd = RECORD_COMPRESSED2, .zstd_cut = 1000 },
		{ .form = FORM_FILE, .zstd = RECORD_COMPRESSED, .big_endian = true },
		{ .form = FORM_DIRECTORY, .parts = 2 },
	};

	for (size_t i = 0; i < COUNT(forms); i++) {
		struct sim_options options = { .seed = i,
			                       .samples = 1500,
			                       .churn = 50,
			                       .loss = 200,
			                       .file = forms[i],
			                       .recorder.round_bytes = 4000 };
		struct truth truth;

		test_case("form %zu", i);
		options.file.cpus = 4;
		truth = simulate(options);
		sift_ok("inject -o out.data %s", forms[i].form == FORM_PIPE ? "-i - | perf.data" : "");
		assert_fields(summary(),
		              "form=\"file\" compressed=false big_endian=%s samples=%" PRIu64
		              " lost_records=%" PRIu64,
		              forms[i].big_endian ? "true" : "false", truth.samples, truth.lost_records);
		assert_stored_in_order();
		assert_true_latency(sift_rows("sched latency -p -i out.data"), &truth);
	}
}

TEST(real_recordings_say_the_same)
{
	static const char *const names[] = { "sched-s390x", "sched-pipe",          "sched-threads",
		                             "sched-zstd",  "sched-cgroups",       "switch-events",
		                             "offcpu-bpf",  "cpu-clock-s390x-pipe" };

	for (size_t i = 0; i < COUNT(names); i++) {
		const char *input = text_of("-i fixtures/%s.data", names[i]);

		sift_ok("inject -o out.data %s", input);
		assert_same("script --show-task-events --show-mmap-events --show-switch-events", input, "");
		assert_same("evlist", input, "");
	}
}

TEST(a_record_that_is_late_in_a_stream_is_put_in_its_place)
{
	struct writer *w = clock_scene(&(struct writer_options){ .form = FORM_PIPE, .cpus = 2 });

	for (uint64_t time = 2000; time < 6000; time += 1000) {
		tick(w, time, 0, 1);
		write_round(w);
	}
	tick(w, 1000, 1, 2);
	writer_close(w);
	assert_text(sift_ok("inject -o out.data -i - | perf.data").err, "");
	assert_text(column(records("SAMPLE"), "time_ns"), "1000 2000 3000 4000 5000");
}

TEST(an_unfinished_file_is_repaired_and_can_get_its_formats_later)
{
	const char *lender = "--tracing-data fixtures/sched-4cpu.data", *killed = "-i fixtures/killed.data";
	struct result result;

	sift_ok("inject -o out.data %s", killed);
	assert_fields(summary(), "samples=1642 truncated=false");
	assert_same("script", text_of("%s %s", killed, lender), lender);
	sift_ok("inject -o out.data %s %s", killed, lender);
	assert_same("script", text_of("%s %s", killed, lender), "");
	assert_contains(sift_ok("info -i out.data").out, "Health      PARTIAL\n");
	result = sift("sched latency --strict -i out.data");
	assert_number(result.status, 3, "exit status");
	assert_contains(result.err, "lacks the last records of some CPUs");
	assert_contains(result.out, "\nPartial: ");
}

/* Alpha was woken and ran on CPU 1, whose last records never reached the file. */
TEST(no_delay_is_measured_across_what_a_cut_file_lacks)
{
	struct writer *w = sched_scene(FORM_FILE);

	writer_close(w);
	assert_int_equal(rename("perf.data", "lender.data"), 0);
	w = sched_scene(FORM_UNFINISHED);
	visit(w, 1000, 0, BETA, 10, 10);
	wake(w, 1100, 1, ALPHA);
	write_round(w);
	switch_tasks(w, 9000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	assert_contains(sift_ok("inject -o out.data --tracing-data lender.data").err, "the output has gaps");
	assert_row(sift_rows("sched latency -p -i out.data"), "tid=101 switches=0 unmeasured=1");
	assert_row(sift_rows("sched latency -p -i out.data"), "tid=102 switches=1");
}

TEST(what_perf_cannot_read_is_left_out)
{
	struct writer *w = clock_scene(NULL);

	tick(w, 1000, 0, 1);
	write_record(w, PERF_RECORD_SAMPLE, 0, NULL);
	write_kernel_record(w, 40, 0, AT(1500, 0, 101), NULL);
	write_record(w, 84, 0, NULL);
	tick(w, 2000, 0, 2);
	writer_close(w);
	assert_contains(sift_ok("inject -o out.data").err, "left out 2 records");
	assert_fields(summary(), "samples=2 bad_records=0 unknown_records=0 lost_records=1");
}

TEST(filters_cut_samples_and_keep_their_names)
{
	static const char *const filters[] = { "--time +1.5s,+2s", "--cpu 1,3", "--comms 'hog 1'",
		                               "--tid 240" };
	const char *input = "-i fixtures/switch-events.data";

	for (size_t i = 0; i < COUNT(filters); i++) {
		sift_ok("inject -o out.data %s %s", input, filters[i]);
		assert_same("script -F comm,tid,time,ip,dso", text_of("%s %s", input, filters[i]), "");
		assert_in_range(number(summary(), "samples"), 1, 981);
	}
	assert_contains(sift_ok("inject -o out.data %s --tid 1", input).err, "none of the samples");
}

TEST(a_cut_by_task_keeps_its_wakeups_and_switch_ins)
{
	sift_ok("inject -o out.data -i fixtures/sched-4cpu.data --tid 156");
	assert_same("sched hist --tid 156 --format json", "-i fixtures/sched-4cpu.data", "");
	assert_in_range(number(summary(), "samples"), 100, 1000);
}

TEST(a_cut_by_time_keeps_the_gaps_that_touch_it)
{
	struct writer *w = clock_scene(NULL);

	for (uint64_t time = 1000; time <= 5000; time += 1000) {
		write_lost(w, AT(time, 0, 101), time);
		tick(w, time, 0, 1);
	}
	writer_close(w);
	sift_ok("inject -o out.data --time 0.0000025,0.0000035");
	assert_fields(summary(), "samples=1 gaps=2 lost_records=7000");
}

TEST(counters_forget_what_was_cut)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_READ);
	struct writer *w = writer_open("perf.data", NULL);

	event.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	writer_add_event(w, &event);
	for (uint64_t i = 1, value = 0; i <= 4; i++) {
		struct bytes read = { 0 };

		value += 10 * i;
		PUT_WORDS(&read, 1, value, writer_id(w, 0, 0));
		write_sample(w, 0, AT(1000 * i, 0, 101 + i % 2),
		             &(struct sample){ .period = 1, .read = &read });
		bytes_free(&read);
	}
	writer_close(w);
	sift_ok("inject -o out.data --tid 101");
	assert_text(column(sift_rows("script -i out.data"), "period"), "20 40");
}

TEST(a_sample_that_cannot_be_repacked_becomes_a_gap)
{
	const size_t size = UINT16_MAX - 3; /* which cannot be padded to whole words */
	struct event event = clock_event(PERF_SAMPLE_TID | PERF_SAMPLE_READ);
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes body = { 0 };

	event.attr.read_format = PERF_FORMAT_ID;
	writer_add_event(w, &event);
	PUT_WORDS(&body, 101 | UINT64_C(101) << 32, 5, writer_id(w, 0, 0));
	put_zeros(&body, size - sizeof(struct perf_event_header) - body.len);
	write_record(w, PERF_RECORD_SAMPLE, 0, &body);
	bytes_free(&body);
	writer_close(w);
	assert_contains(sift_ok("inject -o out.data --tid 101").err, "past 64 KiB");
	assert_fields(summary(), "samples=0 lost_records=1");
}

TEST(deferred_frames_join_their_samples)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes body = { 0 };

	writer_add_event(w, &event);
	for (uint64_t cookie = 76; cookie <= 77; cookie++) {
		uint64_t chain[] = { PERF_CONTEXT_KERNEL, 0x1000, CONTEXT_USER_DEFERRED, cookie };

		write_sample(w, 0, AT(cookie, 0, 101),
		             &(struct sample){ .chain = chain, .depth = COUNT(chain) });
	}
	PUT_WORDS(&body, 77, 2, 0x2000, 0x3000);
	write_kernel_record(w, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER, AT(100, 0, 101), &body);
	bytes_free(&body);
	writer_close(w);
	sift_ok("inject -o out.data");
	assert_text(column(records("SAMPLE"), "fields.callchain"),
	            "[\"0xffffffffffffff80\",\"0x1000\"] "
	            "[\"0xffffffffffffff80\",\"0x1000\",\"0xfffffffffffffe00\",\"0x2000\",\"0x3000\"]");
	assert_number(records("CALLCHAIN_DEFERRED").count, 0, "deferred records");
}

static const char *listed_ids(void)
{
	return sift_ok("info -i out.data --table features --format json").out;
}

TEST(build_ids_come_only_from_files_that_are_known_to_be_right)
{
	const char *input = "-i fixtures/sched-8cpu-callchains.data -o out.data";

	assert_contains(sift_ok("inject -b %s", input).err, "found no build id");
	require(!strstr(listed_ids(), "libc.so"), "this machine's libc was taken for the recorded one");
	sift_ok("inject -b %s --symbol-path fixtures/load", input);
	assert_contains(listed_ids(), "/data/load");
	assert_contains(listed_ids(), "[kernel.kallsyms]");
	require(!strstr(sift_ok("offcpu --by stack -i out.data --symbol-path fixtures/load").err,
	                "/data/load"),
	        "the id does not vouch for the file");
}

TEST(a_trace_is_kept_unless_it_is_to_be_decoded)
{
	static const char *const modes[] = { "no_tsc", "threads=3 cpus=2 pipe", "loss_every=2000 mtc",
		                             "snapshot_every=1000 window=1024 psb_bytes=128" };

	for (size_t i = 0; i < COUNT(modes); i++) {
		record_trace(modes[i]);
		sift_ok("inject -o out.data");
		assert_same("script --itrace=be", "", "");
	}
	assert_contains(sift_ok("inject -o out.data --tid 101").err, "do not cut a hardware trace");
}

TEST(branches_become_samples)
{
	struct pt_truth truth = record_trace("mtc cpus=2");
	struct rows samples;

	sift_ok("inject -o out.data --itrace=b");
	samples = sift_rows("script -i out.data");
	assert_number(samples.count, truth.branch_count, "samples");
	for (size_t i = 0; i < samples.count; i++)
		assert_fields(samples.at[i], "ip=\"0x%" PRIx64 "\" addr=\"0x%" PRIx64 "\" cpu=%u",
		              truth.branches[i].from, truth.branches[i].to, truth.branches[i].cpu);
	assert_number(records("AUXTRACE").count + records("AUXTRACE_INFO").count, 0, "records of the trace");
	assert_stored_in_order();
}

TEST(strip_leaves_only_samples_with_branch_stacks)
{
	const char *question = "script -F tid,time,period,ip,sym,brstack";

	record_trace("sample_every=700 threads=2 cpus=2");
	sift_ok("inject -o out.data --itrace=i100ilg --strip");
	assert_text(sift_ok("evlist -i out.data").out, "dummy\ndummy\ndummy\ninstructions:u\n");
	assert_number(records("SWITCH").count, 0, "switches");
	assert_number(rows_where(sift_rows("script -i out.data"), "event=\"instructions:u\"").count,
	              rows_where(sift_rows("script --itrace=i100ilg"), "event=\"instructions:u\"").count,
	              "samples");
	record_trace("threads=2 cpus=2 mtc");
	sift_ok("inject -o out.data --itrace=i100ilg --strip");
	assert_same(question, "--itrace=i100ilg", "");
}

TEST(own_samples_get_stacks_in_place_of_their_traces)
{
	record_trace("sample_every=4000 aux_samples window=512 psb_bytes=128 passes=3");
	sift_ok("inject -o out.data --itrace=GL8");
	assert_same("script -F tid,time,ip,sym,brstack", "--itrace=GL8", "");
}

TEST(wrong_usage_is_refused)
{
	writer_close(clock_scene(NULL));
	assert_refused(sift("inject -o out.data --strip"), 2, "--itrace");
	assert_refused(sift("inject -o out.data --itrace=L --strip"), 2, "use g and l");
	assert_refused(sift("inject -o out.data --itrace=I"), 2, "interrupt events");
	assert_refused(sift("inject -o out.data --itrace=b --strip"), 1, "no Intel PT");
	assert_refused(sift("inject -o perf.data"), 2, "is an input");
}

TEST(decoding_without_memory_leaves_no_file)
{
	const char *line = "inject -o out.data --buildid-all --itrace=i500ilGe --jobs 1";
	const char *files;
	size_t count;

	record_trace("sample_every=3000 overflow_every=5000");
	files = list_folder(".");
	count = sift_ok("%s", line).allocations;
	for (size_t failing = 1; failing <= count; failing++) {
		struct result result;

		test_case("allocation %zu of %zu fails", failing, count);
		remove_tree("out.data");
		result = sift_short_of_memory(failing, line);
		if (result.status) {
			assert_contains(result.err, "memory");
			assert_text(list_folder("."), files);
		}
	}
}
