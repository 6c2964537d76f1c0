/* The samples that --itrace makes, and the stacks that it gives others, held against the generator's truth.
 */
#include <string.h>

#include "decode/pt/synth/state.h"
#include "tests/support/test.h"
#include "tests/support/traced.h"

static uint64_t address(const char *row, const char *path)
{
	return strtoull(field(row, path) + 1, NULL, 16);
}

static size_t lines_in(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

/* How many of its thread's branches precede the sample, apart from the interrupt that took it. */
static size_t branches_before(struct pt_truth truth, const struct true_sample *sample)
{
	size_t end = 0;

	for (size_t i = 0; i < truth.branch_count; i++)
		if (truth.branches[i].tid == sample->tid && truth.branches[i].time_ns <= sample->time_ns &&
		    truth.branches[i].kind == TRUE_INTERRUPT && truth.branches[i].from == sample->ip)
			end = i;
	return end;
}

/* @line has a sample's entries, as " 0xFROM/0xTO/...". Returns how many. */
static size_t assert_last_branches(struct pt_truth truth, size_t end, uint32_t tid, const char *line)
{
	size_t count = 0;

	for (const char *at = strstr(line, " 0x"); at && at < strchr(line, '\n');
	     at = strstr(at, " 0x"), count++) {
		uint64_t from = strtoull(at, (char **)&at, 16), to = strtoull(at + 1, NULL, 16);

		do
			require(end--, "entry %zu is before the first branch", count);
		while (truth.branches[end].tid != tid);
		assert_number(from, truth.branches[end].from, text_of("the source of entry %zu", count));
		assert_number(to, truth.branches[end].to, text_of("the target of entry %zu", count));
	}
	return count;
}

static int by_time(const void *left, const void *right)
{
	const struct true_sample *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

TEST(virtual_lbr_is_the_true_last_branches)
{
	static const char *const modes[] = {
		"sample_every=700",
		"sample_every=900 threads=3 cpus=2 cyc",
		"sample_every=700 kernel",
		"sample_every=4000 aux_samples window=512 psb_bytes=128 passes=3",
		"sample_every=1000 aux_samples window=1024 psb_bytes=128 cpus=1",
	};

	for (size_t m = 0; m < sizeof modes / sizeof *modes; m++) {
		struct pt_truth truth = record_trace(modes[m]);
		const char *line = sift_ok("script --itrace=L24 -F tid,brstack --vmlinux %s",
		                           (char *)keep(traced_path("vmlinux")))
		                           .out;
		size_t full = 0;

		qsort(truth.samples, truth.sample_count, sizeof *truth.samples, by_time);
		assert_number(lines_in(line), truth.sample_count, "samples");
		for (size_t i = 0; i < truth.sample_count; i++, line = strchr(line, '\n') + 1)
			full += assert_last_branches(truth, branches_before(truth, &truth.samples[i]),
			                             truth.samples[i].tid, line) == 24;
		assert_in_range(full, truth.sample_count - 2, truth.sample_count);
	}
}

/* Every PSB repeats the ratio, and each sample is decoded afresh. */
TEST(a_frequency_that_stays_is_given_once_for_all_aux_samples)
{
	const char *first;

	record_trace("sample_every=4000 aux_samples window=512 psb_bytes=128 passes=3 cpus=1");
	first = strstr(sift_ok("script --itrace=p -F event").out, "cbr:");
	require(first && !strstr(first + 1, "cbr:"), "there is not just one cbr");
}

TEST(virtual_lbr_reaches_report_and_export)
{
	struct pt_truth truth = record_trace("sample_every=700");

	assert_number(column_sum(sift_rows("report --itrace=L4 -b"), "samples"), 4 * truth.sample_count,
	              "entries");
	sift_ok("export --itrace=L4 -o out.db");
	assert_number(query("out.db", "SELECT * FROM branch_stacks").count, 4 * truth.sample_count,
	              "entries");
	assert_refused(sift("report --no-itrace -b"), 1, "no branch stacks");
}

TEST(instructions_come_one_for_each_period)
{
	struct pt_truth truth = record_trace("interrupt_every=300");
	struct rows all = sift_rows("script --itrace=i1i -F ip,insnlen,addr"),
		    some = sift_rows("script --itrace=i97il8 -F ip,period");
	const struct true_branch *branch = truth.branches;

	assert_number(all.count, truth.instructions, "instructions");
	for (size_t i = 0; branch < truth.branches + truth.branch_count; i += branch++->instructions)
		if (branch->instructions && branch->kind != TRUE_INTERRUPT)
			assert_number(address(all.at[i + branch->instructions - 1], "ip"), branch->from,
			              "a branch");
	assert_number(some.count, truth.instructions / 97, "samples");
	for (size_t i = 0; i < some.count; i++)
		assert_fields(some.at[i], "period=97 ip=%s", field(all.at[97 * i + 96], "ip"));
	assert_number(sift_rows("script --itrace=i97is5").count, some.count - 5, "samples that are left");
	assert_number(lines_in(sift_ok("script --insn-trace").out), truth.instructions, "lines");
}

TEST(made_samples_have_the_true_last_branches)
{
	struct pt_truth truth = record_trace("");
	const char *line = sift_ok("script --itrace=i500il8 -F tid,brstack").out;
	size_t end = 0;

	for (uint64_t due = 500, done = 0; *line; due += 500, line = strchr(line, '\n') + 1) {
		while (end < truth.branch_count && done + truth.branches[end].instructions < due)
			done += truth.branches[end++].instructions;
		assert_number(assert_last_branches(truth, end, PT_FIRST_TID, line), 8, "entries");
	}
}

/* An instruction takes 1 ns, which is two cycles and two ticks. */
TEST(a_period_can_be_a_time)
{
	struct pt_truth truth = record_trace("mtc cyc passes=3");
	struct rows rows = sift_rows("script --itrace=i512t -F period");

	assert_in_range(rows.count, truth.instructions / 256 - 1, truth.instructions / 200);
	assert_in_range(column_sum(rows, "period"), truth.instructions - 300, truth.instructions);
	assert_number(sift_rows("script --itrace=i300ns").count, rows.count, "samples");
	assert_in_range(column_sum(sift_rows("script --itrace=y1i -F period"), "period"),
	                2 * truth.instructions - 100, 3 * truth.instructions);
	assert_contains(sift_ok("script --itrace=b -F +ipc").out, "IPC: 0.50 (");
}

/* Tracing has just resumed, and the period ends with the last of the run's three instructions. */
TEST(a_period_that_ends_with_a_run_does_not_count_past_it)
{
	struct sift_queue queue = { .ticks = 1020 };
	struct sift_synth synth = { .config = &(struct sift_pt_config){ 0 },
		                    .item = &(struct sift_pt_item){ 0 },
		                    .itrace.unit = SIFT_PERIOD_TICKS,
		                    .period = 256,
		                    .queue = &queue };
	struct sift_error err;

	assert_int_equal(sift_synth_sample_run(&synth, NULL, 3, &(struct sift_hit){ 0 }, &err), 0);
	assert_number(queue.counted, 3, "instructions");
}

TEST(stacks_lead_from_the_start_to_the_sample)
{
	const char *folded;

	record_trace("program=work-O0 sample_every=900 threads=2 cpus=2");
	folded = sift_ok("flamegraph --itrace=i10ig128 -e instructions").out;
	assert_contains(folded, ";pass;one_round;interpret;draw ");
	assert_contains(folded, ";pass;leap_out;descend;descend;descend;descend;descend;descend ");
	assert_contains(sift_ok("flamegraph --itrace=G128").out, ";pass;one_round;sort;sort ");
	assert_null(strstr(folded, "draw;"));
	assert_contains(sift_ok("script --call-trace").out, ")\t            interpret ");
	assert_contains(sift_ok("report").out, "Children");
	assert_contains(sift_ok("report --tid 7").err, "none of the samples");
}

TEST(c_and_r_choose_among_the_branches)
{
	struct pt_truth truth = record_trace("");
	size_t calls = 0, returns = 0;

	for (size_t i = 0; i < truth.branch_count; i++) {
		calls += truth.branches[i].kind == TRUE_CALL || !truth.branches[i].to;
		returns += truth.branches[i].kind == TRUE_RETURN || !truth.branches[i].from;
	}
	assert_number(sift_rows("script --itrace=c").count, calls, "calls");
	assert_number(sift_rows("script --itrace=r").count, returns, "returns");
	assert_number(rows_where(sift_rows("script"), "event=\"branches:u\"").count, calls,
	              "calls by default");
	assert_text(sift_ok("script --no-itrace").out, "");
}

TEST(samples_merge_in_time_order)
{
	struct pt_truth truth = record_trace("sample_every=900 threads=3 cpus=2");
	struct rows rows = sift_rows("script --itrace=b -F time,event");

	assert_number(rows.count, truth.branch_count + truth.sample_count, "samples");
	for (size_t i = 1; i < rows.count; i++)
		require(number(rows.at[i - 1], "time_ns") <= number(rows.at[i], "time_ns"),
		        "row %zu is too early", i);
}

TEST(errors_are_lines_and_rows)
{
	struct pt_truth truth = record_trace("overflow_every=700 loss_every=3000 mtc passes=2");
	struct result result = sift_ok("script --itrace=e");

	assert_number(lines_in(result.out), truth.overflows + truth.losses, "errors");
	assert_contains(result.out, " instruction trace error type 1 time ");
	assert_contains(result.out, " code 7: Overflow packet\n");
	assert_contains(result.err, "the trace breaks off");
	assert_number(rows_where(sift_rows("script --itrace=e-o"), "error=\"lost_trace\"").count,
	              truth.losses, "losses");
	assert_number(sift_rows("script --itrace=e-l").count, truth.overflows, "overflows");
	record_trace("overflow_every=700");
	assert_int_equal(sift("script --itrace=b --strict").status, 3);
}

/* Branches need the time of every CYC packet. Without them, the packets are only added up. */
TEST(times_of_errors_and_events_do_not_depend_on_whether_branches_are_wanted)
{
	static const char *const modes[] = { "mtc", "mtc threads=3 cpus=2", "threads=3 cpus=2" };

	for (size_t m = 0; m < COUNT(modes); m++) {
		struct rows alone, among;

		record_trace(text_of("cyc ptwrite overflow_every=2500 %s", modes[m]));
		alone = sift_rows("script --itrace=ew");
		among = sift_rows("script --itrace=ewb");
		for (const char *const *kind =
		             (const char *const[]){ "error=\"overflow\"", "event=\"ptwrite\"", NULL };
		     *kind; kind++) {
			assert_true(rows_where(alone, "%s", *kind).count);
			assert_text(column(rows_where(alone, "%s", *kind), "time_ns"),
			            column(rows_where(among, "%s", *kind), "time_ns"));
		}
	}
}

TEST(single_events_have_their_fields)
{
	struct pt_truth truth = record_trace("ptwrite power mtc");

	assert_number(rows_where(sift_rows("script --itrace=w"), "synth.payload=\"0x1234\"").count,
	              truth.ptwrites, "ptwrites");
	assert_contains(sift_ok("script --itrace=w").out, "ptwrite:  IP: 1 payload: 0x1234  ");
	assert_contains(sift_ok("script --itrace=p").out, " freq: 2000 MHz (100%) ");
	record_trace("events interrupt_every=500");
	assert_contains(sift_ok("script --itrace=I").out, "evt:  cfe: INTR IP: ");
}

TEST(a_pipe_gives_the_same_branches)
{
	struct pt_truth truth = record_trace("pipe");

	assert_number(lines_in(sift_ok("script --itrace=b -F tid,ip,addr -i - | perf.data").out),
	              truth.branch_count, "lines");
}

TEST(wrong_letters_are_refused)
{
	static const char *const wrong[] = {
		"z", "i10x", "i99999999999999999999i", "i18446744073709551615ms", "g0", "L1025", "s", "e-x"
	};

	for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
		assert_refused(sift("script --itrace=%s -i fixtures/dwarf.data", wrong[i]), 2, "--itrace");
	assert_contains(sift_ok("report --itrace=i -i fixtures/dwarf.data").err, "no hardware trace");
}

TEST(every_allocation_can_fail)
{
	static const char *const lines[] = {
		"script --itrace=i99ibwpegGlL --call-trace -F +insn,+flags --jobs 1", "pt calls --jobs 1",
		"pt stats --jobs 1", "export --itrace=cr -o out.db --jobs 1"
	};

	record_trace("program=tsx sample_every=200");
	for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
		struct result whole = sift_ok("%s", lines[i]);

		for (size_t failing = 1; failing <= whole.allocations; failing++) {
			struct result result = sift_short_of_memory(failing, lines[i]);

			if (result.status)
				assert_contains(result.err, "memory");
			else
				assert_text(result.out, whole.out);
		}
	}
}
