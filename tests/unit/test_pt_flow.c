/* Decoded control flow, held against the generator's truth. */
#include <unistd.h>

#include "tests/gen/pt/sideband.h"
#include "tests/gen/pt/unit.h"
#include "tests/gen/rng.h"
#include "tests/support/named.h"
#include "tests/support/test.h"

enum {
	AUXTRACE_SIZE = 48, /* of the record that comes before a trace */
	MOST_THREADS = 8,
};

struct branches {
	struct true_branch *at;
	size_t count, errors;
};

static struct pt_truth generate(struct pt_options options)
{
	struct pt_truth truth;

	if (!access("perf.data", F_OK))
		remove_tree("perf.data");
	if (!pt_generate("perf.data", &options, &truth))
		skip();
	if (truth.branches)
		keep(truth.branches);
	if (truth.samples)
		keep(truth.samples);
	return truth;
}

/* "tr end" stands before the kind, and alone or with "async" for an interrupt. */
static enum true_kind kind_of(const char *flags)
{
	size_t len;

	if (!strncmp(flags, "tr strt", 7))
		return TRUE_BEGIN;
	if (!strncmp(flags, "tr end", 6))
		flags += 6 + strspn(flags + 6, " ");
	for (enum true_kind kind = 0; kind < TRUE_INTERRUPT; kind++) {
		len = strlen(true_kind_name(kind));
		if (!strncmp(flags, true_kind_name(kind), len) && flags[len] == ' ')
			return kind;
	}
	return TRUE_INTERRUPT;
}

/* Reads "101 11.000000950: branches:u: call 401018 => 401420", in which the time may be absent. */
static struct true_branch parse_branch(const char *line)
{
	const char *flags = strchr(strstr(line, "branches"), ' '), *arrow = strstr(line, " => "),
		   *from = arrow;
	char *rest;
	struct true_branch b = { .tid = strtoul(line, &rest, 10),
		                 .kind = kind_of(flags + strspn(flags, " ")) };

	require(arrow, "no branch in '%s'", line);
	b.time_ns = strtoull(rest, &rest, 10) * 1000000000;
	if (*rest == '.')
		b.time_ns += strtoull(rest + 1, NULL, 10);
	while (from[-1] != ' ')
		from--;
	b.from = strtoull(from, NULL, 16);
	b.to = strtoull(arrow + 4, NULL, 16);
	return b;
}

static const char *code_options(const struct pt_options *options)
{
	return options->kernel || options->skd022 || options->guest
	               ? text_of("--vmlinux '%s'", (char *)keep(traced_path("vmlinux")))
	               : "";
}

static const char *script(const struct pt_options *options, const char *more)
{
	return sift_ok("script --itrace=be --ns -F tid,%sevent,flags,ip,addr %s %s",
	               options->no_tsc ? "" : "time,", code_options(options), more)
	        .out;
}

static struct branches parse_branches(const char *out)
{
	char *lines = keep(strdup(out));
	struct branches found = { keep(calloc(strlen(out) / 32 + 1, sizeof *found.at)), 0, 0 };

	for (const char *line; (line = strsep(&lines, "\n"));) {
		if (strstr(line, "instruction trace error"))
			found.errors++;
		else if (strstr(line, "branches"))
			found.at[found.count++] = parse_branch(line);
	}
	return found;
}

static bool same_branch(const struct true_branch *a, const struct true_branch *b)
{
	return a->tid == b->tid && a->from == b->from && a->to == b->to && a->kind == b->kind;
}

static const char *describe(const struct true_branch *b)
{
	return text_of("%s %" PRIx64 " => %" PRIx64 " in %u at %" PRIu64, true_kind_name(b->kind), b->from,
	               b->to, b->tid, b->time_ns);
}

/* Threads may interleave in any way. A time must be within @slack_ns of the truth. */
static void assert_branches(struct branches got, const struct pt_truth *truth, uint64_t slack_ns)
{
	size_t next[MOST_THREADS] = { 0 };

	for (const struct true_branch *b = got.at; b < got.at + got.count; b++) {
		size_t *i = &next[b->tid % MOST_THREADS];
		const struct true_branch *expected;

		while (*i < truth->branch_count && truth->branches[*i].tid != b->tid)
			++*i;
		require(*i < truth->branch_count, "%s never happened", describe(b));
		expected = &truth->branches[(*i)++];
		require(same_branch(b, expected) &&
		                (uint64_t)llabs((int64_t)(b->time_ns - expected->time_ns)) <= slack_ns,
		        "branch %td is %s, not %s", b - got.at, describe(b), describe(expected));
	}
	assert_number(got.count, truth->branch_count, "branches");
}

/* An overflow swallows MTCs. */
static uint64_t time_slack(const struct pt_options *options)
{
	uint64_t mtc_ns = (TICKS_PER_CTC << (options->mtc_period ?: 3)) / TICKS_PER_NS;

	return options->mtc && !options->skz84 ? (options->overflow_every ? 3 : 2) * mtc_ns : UINT64_MAX;
}

static void check_totals(const struct pt_options *options, const struct pt_truth *truth)
{
	struct rows rows = sift_rows("pt stats %s", code_options(options));

	assert_number(column_sum(rows, "instructions"), truth->instructions, "instructions");
	assert_number(column_sum(rows, "overflows"), truth->overflows, "overflows");
	assert_number(column_sum(rows, "errors"), truth->overflows + truth->losses, "errors");
}

static void check_mode(const struct pt_options *options)
{
	struct pt_truth truth = generate(*options);
	const char *out = script(options, "--jobs 1");
	struct branches got = parse_branches(out);

	assert_branches(got, &truth, time_slack(options));
	assert_number(got.errors, truth.overflows + truth.losses, "errors");
	/* AUX samples are decoded when they come, after what else happened while they were traced. */
	for (size_t i = 1; i < got.count && !options->aux_samples; i++)
		require(got.at[i - 1].time_ns <= got.at[i].time_ns, "%s is out of order",
		        describe(&got.at[i]));
	require(!strcmp(script(options, "--jobs 2"), out), "the output depends on --jobs");
	if (options->pipe)
		assert_branches(parse_branches(script(options, "-i - | perf.data")), &truth,
		                time_slack(options));
	check_totals(options, &truth);
}

static void check_reference(const struct pt_options *options)
{
	struct pt_truth truth = generate(*options);

	/* libipt 2.0 does not know the packets of event trace. */
	if (!options->events)
		assert_branches(parse_branches(script(options, "--pt-engine libipt")), &truth, UINT64_MAX);
}

/* MODE= in the environment replaces the list. */
static void each_mode(void (*check)(const struct pt_options *options))
{
	const char *chosen = getenv("MODE");
	char *modes = chosen ? keep(strdup(chosen)) : read_file("fixtures/../gen/pt/modes").at;

	for (char *mode; (mode = strsep(&modes, "\n"));) {
		struct pt_options options = { 0 };

		if (!*mode || *mode == '#')
			continue;
		test_case("%s", mode);
		pt_parse_options(&options, mode);
		check(&options);
	}
}

TEST(every_mode_gives_the_true_branches)
{
	each_mode(check_mode);
}

TEST(libipt_gives_the_true_branches_too)
{
	each_mode(check_reference);
}

/* These are not among the modes, since perf misreads some of them. */
TEST(both_engines_see_through_each_erratum)
{
	static const char *const modes[] = {
		"bdm64",
		"bdm64 mtc cyc psb_bytes=64",
		"bdm64 long_tnt deferred_tips",
		"bdm70 interrupt_every=100",
		"skd007",
		"skd010",
		"skd010 mtc cyc",
		"skd022",
		"skl014",
		"skl014 program=work-O0 mtc",
		"skl168 mtc psb_bytes=100",
		"skz84 psb_bytes=100",
		"apl11 mtc",
		"apl12",
		"apl12 mtc cyc",
	};

	for (size_t i = 0; i < COUNT(modes); i++) {
		struct pt_options options = { 0 };

		test_case("%s", modes[i]);
		pt_parse_options(&options, keep(strdup(modes[i])));
		check_mode(&options);
		check_reference(&options);
	}
}

static const char *stacks_of(struct pt_options options, const char *engine)
{
	generate(options);
	return sift_ok("script --itrace=i997ig -F ip --pt-engine %s", engine).out;
}

/* The trace is long enough to be cut into chunks, each time between a PSB+ and its TIP.PGE. */
TEST(a_psb_before_each_resumption_costs_no_callers)
{
	struct pt_options sound = { .interrupt_every = 100, .passes = 12, .psb_bytes = 1 << 20 },
			  flawed = sound;
	const char *expected = stacks_of(sound, "fast");

	flawed.bdm70 = true;
	require(!strcmp(stacks_of(flawed, "fast"), expected), "the stacks differ");
	require(!strcmp(stacks_of(flawed, "libipt"), expected), "libipt's stacks differ");
	require(number(assert_row(sift_rows("pt calls --jobs 2"), "sym=\"pass\" calls=12"), "total_ns") > 0,
	        "the outermost call took no time");
}

TEST(a_guest_is_not_taken_for_the_host)
{
	struct pt_options options = { .guest = true, .passes = 8, .interrupt_every = 100 };

	check_mode(&options);
	assert_contains(sift_ok("pt stats %s", code_options(&options)).err, "virtual machines");
}

/* Enough for the workers to share. */
TEST(a_long_trace_has_the_true_totals_with_any_number_of_jobs)
{
	struct pt_truth truth = generate((struct pt_options){ .min_bytes = 1 << 20,
	                                                      .count_only = true,
	                                                      .mtc = true,
	                                                      .threads = 2,
	                                                      .cpus = 2,
	                                                      .slice = 1000000,
	                                                      .interrupt_every = 50000,
	                                                      .overflow_every = 400000 });

	for (int jobs = 1; jobs <= 3; jobs++) {
		struct rows rows = sift_rows("pt stats --jobs %d", jobs);

		assert_number(column_sum(rows, "instructions"), truth.instructions, "instructions");
		assert_number(column_sum(rows, "branches"), truth.branch_count, "branches");
		assert_number(column_sum(rows, "errors"), truth.overflows, "errors");
	}
}

/* @entries is "0xFROM/0xTO/-/-/-/0/TYPE ...", newest first. */
static void assert_last_branches(const char *entries, const struct pt_truth *truth,
                                 const struct true_sample *sample, size_t depth)
{
	bool interrupted = false;
	size_t seen = 0;

	for (size_t i = truth->branch_count; i-- && seen < depth;) {
		const struct true_branch *b = &truth->branches[i];
		const char *expected;

		if (b->tid != sample->tid || b->time_ns > sample->time_ns)
			continue;
		/* The newest is the interrupt that took the sample. */
		if (!interrupted) {
			interrupted = true;
			continue;
		}
		expected = text_of("0x%" PRIx64 "/0x%" PRIx64 "/", b->from, b->to);
		entries = strstr(entries, " 0x");
		require(entries && !strncmp(++entries, expected, strlen(expected)),
		        "entry %zu of the sample at %" PRIu64 " is not %s", seen, sample->time_ns, expected);
		seen++;
	}
	require(!strstr(entries, " 0x"), "the sample at %" PRIu64 " has too many entries", sample->time_ns);
}

static void check_last_branches(const struct pt_options *options)
{
	struct pt_truth truth;

	if (!options->sample_every)
		return;
	truth = generate(*options);
	for (int jobs = 1; jobs <= 2; jobs++) {
		const char *out = sift_ok("script --itrace=L16 --ns -F tid,time,brstack --jobs %d", jobs).out;

		for (const struct true_sample *s = truth.samples; s < truth.samples + truth.sample_count;
		     s++) {
			const char *line =
				strstr(out, text_of("%u %5" PRIu64 ".%09" PRIu64 ":", s->tid,
			                            s->time_ns / 1000000000, s->time_ns % 1000000000));

			require(line, "no sample at %" PRIu64, s->time_ns);
			assert_last_branches(keep(strndup(line, strcspn(line, "\n"))), &truth, s, 16);
		}
	}
}

TEST(virtual_lbr_holds_the_true_last_branches)
{
	each_mode(check_last_branches);
}

TEST(traces_without_control_flow_still_give_what_they_hold)
{
	static const struct pt_options modes[] = { { .no_branches = true, .ptwrite = true, .mtc = true },
		                                   { .no_tnt = true, .ptwrite = true } };

	for (size_t i = 0; i < COUNT(modes); i++) {
		struct pt_truth truth = generate(modes[i]);

		test_case("mode %zu", i);
		assert_number(sift_rows("script --itrace=we --strict").count, truth.ptwrites, "events");
		require(strstr(sift("pt stats").err, "cannot be counted"), "pt stats gave no warning");
		require(strstr(sift("pt calls").err, "cannot be followed"), "pt calls was not refused");
	}
}

TEST(without_branches_an_events_address_is_a_sample_only_in_quick_mode)
{
	struct pt_truth truth = generate((struct pt_options){ .no_branches = true, .ptwrite = true });

	require(truth.ptwrites, "the trace has no ptwrite");
	assert_number(sift_rows("script --itrace=iw").count, truth.ptwrites, "samples");
	require(sift_rows("script --itrace=qiw").count > truth.ptwrites, "q gave no instructions");
}

TEST(a_flame_graph_shows_the_event_that_itrace_asks_for)
{
	generate((struct pt_options){ .sample_every = 900 });
	assert_string_equal(sift("flamegraph --itrace=i100ig --format folded").out,
	                    sift("flamegraph --itrace=i100ig --format folded -e instructions:u").out);
}

/* A recording of one thread in pipe format, whose one piece of trace a test can spoil or cut. */
struct specimen {
	struct pt_options options;
	struct pt_truth truth;
	struct contents file;
	struct rows packets;
	size_t start, len;
};

static struct specimen make_specimen(void)
{
	struct specimen s = { .options = {
				      .pipe = true, .mtc = true, .psb_bytes = 200, .interrupt_every = 900 } };
	const char *record;

	s.truth = generate(s.options);
	s.file = read_file("perf.data");
	s.packets = sift_rows("dump --table packets");
	record = assert_row(sift_rows("dump"), "type=\"AUXTRACE\"");
	s.start = number(record, "offset") + AUXTRACE_SIZE;
	s.len = number(record, "fields.data_size");
	return s;
}

static struct branches decode_spoilt(const struct specimen *s, size_t position, uint8_t byte)
{
	char *at = &s->file.at[s->start + position], before = *at;

	test_case("byte %zu set to %#x", position, byte);
	*at = byte;
	write_file("perf.data", s->file.at, s->file.len);
	*at = before;
	return parse_branches(script(&s->options, ""));
}

/* A decoder may mark where it lost the flow and found it again, with an address of 0. */
static void assert_none_invented(struct branches got, const struct pt_truth *truth)
{
	size_t i = 0;

	for (const struct true_branch *b = got.at; b < got.at + got.count; b++) {
		if (!b->from || !b->to)
			continue;
		while (i < truth->branch_count && !same_branch(b, &truth->branches[i]))
			i++;
		require(i++ < truth->branch_count, "%s is invented", describe(b));
	}
}

static void assert_recovered(struct branches got, const struct pt_truth *truth)
{
	for (size_t i = 1; i <= 20; i++)
		require(i <= got.count && same_branch(&got.at[got.count - i],
		                                      &truth->branches[truth->branch_count - i]),
		        "decoding did not resume");
}

TEST(a_cut_trace_gives_the_branches_before_the_cut)
{
	struct specimen s = make_specimen();
	size_t most = 0;

	for (uint64_t len = 0; len < s.len; len += len < 64 ? 1 : 29) {
		struct branches got;

		test_case("%" PRIu64 " bytes", len);
		memcpy(s.file.at + s.start - AUXTRACE_SIZE + 8, &len, sizeof len);
		write_file("perf.data", s.file.at, s.start + len);
		got = parse_branches(script(&s.options, ""));
		for (size_t i = 0; i < got.count; i++)
			require(i < s.truth.branch_count && same_branch(&got.at[i], &s.truth.branches[i]),
			        "%s is invented", describe(&got.at[i]));
		require(got.count >= most, "a shorter trace gave more branches");
		most = got.count;
	}
	require(most > s.truth.branch_count * 9 / 10, "only %zu branches came", most);
}

TEST(a_file_that_ends_inside_a_buffer_gives_the_start_of_it)
{
	struct specimen s = make_specimen();
	struct branches got;

	write_file("perf.data", s.file.at, s.start + s.len / 2);
	got = parse_branches(script(&s.options, ""));
	require(got.count > s.truth.branch_count / 3, "only %zu branches came", got.count);
	assert_none_invented(got, &s.truth);
	assert_number(sift("pt stats --strict").status, 3, "status");
}

TEST(a_bad_packet_is_reported_and_invents_nothing)
{
	struct specimen s = make_specimen();

	for (size_t i = 1; i < s.packets.count / 2; i += 7) {
		struct branches got = decode_spoilt(&s, number(s.packets.at[i], "position"), 0x05);

		require(got.errors, "no error was reported");
		assert_none_invented(got, &s.truth);
		assert_recovered(got, &s.truth);
	}
	assert_number(sift("script --itrace=e --strict").status, 3, "status");
}

TEST(damage_to_the_first_sync_point_is_reported)
{
	struct specimen s = make_specimen();
	struct branches got = decode_spoilt(&s, 3, 0x05);

	assert_number(got.errors, 1, "errors");
	assert_none_invented(got, &s.truth);
	assert_recovered(got, &s.truth);
}

/* A changed byte can tell of another flow that is just as possible, but not beyond the next PSB. */
TEST(decoding_resumes_after_any_damage)
{
	struct specimen s = make_specimen();
	struct rng rng = { 1 };

	for (int i = 0; i < 60; i++) {
		size_t position = rng_below(&rng, s.len / 2);

		assert_recovered(decode_spoilt(&s, position, rng_next(&rng)), &s.truth);
	}
}

/* A trace that starts at @ip in a program whose text begins with @code, and says that a branch was taken. */
static void write_trace_through(const char *code, size_t len, uint64_t ip)
{
	struct contents program;
	struct pt_options options = { .threads = 1 };
	struct sideband file;
	struct unit unit;
	struct run run;

	if (!run_record(&run, "tsx"))
		skip();
	program = read_file(run.path);
	memcpy(program.at + run.text_offset, code, len);
	write_file("code", program.at, program.len);
	free(run.path);
	run.path = realpath("code", NULL);
	run.text_start = 0x400000;
	unit_init(&unit, &options);
	unit.tsc = FIRST_TSC + 1000;
	unit_synchronize(&unit, 0, 64);
	unit_enable(&unit, ip, 64);
	unit_condition(&unit, true);
	unit_synchronize(&unit, 0, 64);
	unit_drain(&unit);
	sideband_open(&file, "perf.data", &options);
	sideband_process(&file, AT(tsc_to_ns(FIRST_TSC), 0, PT_FIRST_TID), &run);
	sideband_trace(&file, 0, unit.tsc, 0, unit.out.at, unit.out.len);
	sideband_close(&file);
	unit_free(&unit);
	run_free(&run);
}

TEST(code_that_cannot_have_run_is_an_error)
{
	static const struct {
		const char *what, *code;
		size_t len;
		uint64_t ip;
		const char *cause;
	} cases[] = {
		{ "a jump to itself", "\xeb\xfe", 2, 0x400000, "code 10" },
		{ "two jumps to each other", "\xeb\x01\x90\xeb\xfb", 5, 0x400000, "code 10" },
		{ "a call to itself", "\xe8\xfb\xff\xff\xff", 5, 0x400000, "code 10" },
		{ "an indirect jump", "\xff\xe0", 2, 0x400000, "code 6" },
		{ "no instruction", "\x90\x06", 2, 0x400000, "code 5" },
		{ "no mapping", "\x90", 1, 0x500000, "code 5" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		test_case("%s", cases[i].what);
		write_trace_through(cases[i].code, cases[i].len, cases[i].ip);
		assert_contains(sift_ok("script --itrace=e").out, cases[i].cause);
	}
}

/* The program maps other code over its own, and only time tells which ran when. */
TEST(without_time_code_that_was_replaced_is_unknown)
{
	struct pt_options options = { .program = "remap", .no_tsc = true, .passes = 2 };
	struct pt_truth truth = generate(options);
	struct branches got = parse_branches(script(&options, ""));

	require(got.errors && got.count, "%zu errors and %zu branches came", got.errors, got.count);
	assert_none_invented(got, &truth);
	require(!strstr(script(&options, ""), "code 6"), "the wrong code was followed");
}

TEST(without_switches_no_branch_is_given_to_the_wrong_thread)
{
	struct pt_options options = { .cpus = 1, .no_switches = true };
	struct pt_truth truth;
	struct branches got;

	check_mode(&options);
	options.threads = 2;
	truth = generate(options);
	got = parse_branches(script(&options, ""));
	require(got.errors, "no error was reported");
	assert_none_invented(got, &truth);
}

TEST(samples_inside_the_trace_are_said_to_be_missing)
{
	generate((struct pt_options){ .sample_every = 900, .aux_output = true });
	assert_contains(sift_ok("report").err, "the samples of cycles:u are inside the trace");
}

TEST(the_file_of_a_kernel_that_patches_itself_is_not_followed)
{
	generate((struct pt_options){ .kernel = true });
	shell("objcopy --rename-section .comment=.altinstructions '%s' patching",
	      (char *)keep(traced_path("vmlinux")));
	assert_contains(sift_ok("pt stats --vmlinux patching").err, "record with --kcore");
	require(!strstr(sift_ok("pt calls --vmlinux patching").out, "do_syscall"), "its code was followed");
}

TEST(a_missing_binary_is_named_once_and_gives_no_branches)
{
	struct pt_options options = { .psb_bytes = 100 };
	struct branches got;
	const char *named;

	generate(options);
	got = parse_branches(script(&options, "--symfs tmp"));
	require(got.errors, "no error was reported");
	assert_none_invented(got, &(struct pt_truth){ 0 });
	named = strstr(sift_ok("script --itrace=e --symfs tmp").err, "traced/work");
	require(named && !strstr(named + 1, "traced/work"), "the binary is not named just once");
	assert_contains(named, "(build id ");
}
