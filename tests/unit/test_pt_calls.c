/* `pt stats`, `pt calls` and the tables of a trace in `export`, held against the generator's truth. */
#include "tests/support/test.h"
#include "tests/support/traced.h"

static bool is_within(const struct true_function *function, uint64_t address)
{
	return address >= function->start && address < function->end;
}

static uint64_t true_calls(struct pt_truth truth, const struct true_function *function, bool with_jumps)
{
	uint64_t count = 0;

	for (const struct true_branch *b = truth.branches; b < truth.branches + truth.branch_count; b++)
		count += b->to == function->start &&
		         (b->kind == TRUE_CALL ||
		          (with_jumps && b->kind <= TRUE_JMP && !is_within(function, b->from)));
	return count;
}

static uint64_t true_instructions(struct pt_truth truth, const struct true_function *function)
{
	uint64_t count = 0;

	for (const struct true_branch *b = truth.branches; b < truth.branches + truth.branch_count; b++)
		count += is_within(function, b->from) ? b->instructions : 0;
	return count;
}

static struct rows assert_true_calls(const char *program, const char *options)
{
	struct pt_truth truth = record_trace(text_of("program=%s %s", program, options));
	struct rows rows = sift_rows("pt calls");

	for (const struct true_function *f = functions_of(program); f->name; f++) {
		struct rows found = rows_where(rows, "sym=\"%s\"", f->name);

		assert_number(column_sum(found, "calls"), true_calls(truth, f, true), f->name);
		if (!truth.overflows && !truth.losses)
			assert_number(column_sum(found, "instructions"), true_instructions(truth, f),
			              f->name);
	}
	return rows;
}

TEST(calls_are_counted_exactly)
{
	assert_true_calls("work", "");
	assert_true_calls("work-O0", "no_tsc");
	assert_true_calls("work-32", "mtc psb_bytes=100");
	assert_true_calls("work", "threads=3 cpus=2 interrupt_every=40 cyc");
	assert_true_calls("work", "overflow_every=500 passes=3");
	assert_true_calls("work", "snapshot_every=4000 window=512 psb_bytes=128 passes=3");
}

static uint64_t own_ns(struct rows rows, const char *name)
{
	const char *row = assert_row(rows, "sym=\"%s\"", name);

	return number(row, "self_ns") + number(row, "untraced_ns");
}

static uint64_t total_ns(struct rows rows, const char *name)
{
	return number(assert_row(rows, "sym=\"%s\"", name), "total_ns");
}

TEST(times_survive_recursion_tail_calls_and_longjmp)
{
	static const char *const leaves[] = { "fibonacci", "is_even", "is_odd", "descend", "draw" };
	struct rows rows = assert_true_calls("work", "mtc cyc passes=3 interrupt_every=900");
	const char *stat = only_row(sift_rows("pt stats"));
	uint64_t span = number(stat, "end_ns") - number(stat, "start_ns");

	for (size_t i = 0; i < sizeof leaves / sizeof *leaves; i++)
		assert_number(total_ns(rows, leaves[i]), own_ns(rows, leaves[i]), leaves[i]);
	assert_number(total_ns(rows, "sort"),
	              own_ns(rows, "sort") + own_ns(rows, "ascending") + own_ns(rows, "descending"), "sort");
	assert_number(column_sum(rows, "self_ns") + column_sum(rows, "untraced_ns"), span, "all the time");
	assert_number(number(rows.at[0], "total_ns"), span, "the outermost function's time");
	/* An instruction takes a nanosecond. */
	assert_in_range(number(assert_row(rows, "sym=\"fibonacci\""), "self_ns") * 100 /
	                        number(assert_row(rows, "sym=\"fibonacci\""), "instructions"),
	                95, 105);
}

TEST(gaps_take_no_time_and_a_trace_without_a_clock_has_none)
{
	struct rows rows = assert_true_calls("work", "mtc loss_every=2000 passes=3");

	assert_number(total_ns(rows, "fibonacci"), own_ns(rows, "fibonacci"), "fibonacci");
	record_trace("no_tsc");
	assert_row(sift_rows("pt calls --sort calls"), "sym=\"draw\" total_ns=null self_ns=null");
}

TEST(filters_split_the_calls)
{
	struct pt_truth truth = record_trace("threads=2 cpus=2 mtc cyc");
	uint64_t middle = truth.branches[truth.branch_count / 2].time_ns, second = 1000000000;
	struct rows all = sift_rows("pt calls");
	struct rows early =
		sift_rows("pt calls --time ,%" PRIu64 ".%09" PRIu64, middle / second, middle % second);
	struct rows late = sift_rows("pt calls --time %" PRIu64 ".%09" PRIu64 ",", (middle + 1) / second,
	                             (middle + 1) % second);

	assert_number(2 * column_sum(sift_rows("pt calls --tid 102"), "calls"), column_sum(all, "calls"),
	              "calls");
	assert_number(column_sum(early, "calls") + column_sum(late, "calls"), column_sum(all, "calls"),
	              "calls");
	assert_true(column_sum(early, "calls") && column_sum(late, "calls"));
}

TEST(stats_have_a_row_for_each_thread_and_cpu)
{
	struct pt_truth truth = record_trace("threads=3 cpus=2");
	struct rows rows = sift_rows("pt stats");

	assert_number(column_sum(rows, "instructions"), truth.instructions, "instructions");
	assert_number(column_sum(rows, "branches"), truth.branch_count, "branches");
	for (size_t i = 0; i < rows.count; i++) {
		uint64_t count = 0, tid = number(rows.at[i], "tid"), cpu = number(rows.at[i], "cpu");

		for (size_t k = 0; k < truth.branch_count; k++)
			count += truth.branches[k].tid == tid && truth.branches[k].cpu == cpu;
		assert_fields(rows.at[i], "branches=%" PRIu64 " errors=0", count);
	}
	truth = record_trace("overflow_every=500 ptwrite");
	assert_fields(only_row(sift_rows("pt stats")), "cpu=null errors=%" PRIu64 " overflows=%" PRIu64,
	              truth.overflows, truth.overflows);
	rows = sift_rows("pt stats --table packets");
	assert_row(rows, "kind=\"OVF\" packets=%" PRIu64, truth.overflows);
	assert_in_range(column_sum(rows, "size"), truth.trace_bytes, truth.trace_bytes + 100);
}

TEST(the_commands_need_a_trace_and_info_suggests_them)
{
	assert_refused(sift("pt stats -i fixtures/dwarf.data"), 1, "intel_pt");
	assert_refused(sift("pt calls -i fixtures/dwarf.data"), 1, "intel_pt");
	assert_refused(sift("script --call-trace -i fixtures/dwarf.data"), 1, "intel_pt");
	record_trace("");
	assert_contains(sift_ok("info").out, "perfsift pt calls");
}

static uint64_t count_of(const char *rest)
{
	return number(only_row(query("out.db", "SELECT count(*) n FROM %s", rest)), "n");
}

TEST(export_has_a_row_for_each_call)
{
	struct pt_truth truth = record_trace("mtc cyc threads=2 cpus=2");

	sift_ok("export --itrace=b -o out.db");
	assert_number(count_of("samples WHERE id"), truth.branch_count, "samples");
	for (const struct true_function *f = functions_of("work"); f->name; f++)
		assert_number(count_of(text_of("calls_view WHERE symbol = '%s' AND id IN (SELECT id FROM "
		                               "calls WHERE NOT flags & 5)",
		                               f->name)),
		              true_calls(truth, f, false), f->name);
	assert_number(
		count_of("calls c JOIN calls p ON p.id = c.parent_id WHERE c.parent_id AND (c.call_time < "
	                 "p.call_time "
	                 "OR c.return_time > p.return_time OR c.parent_call_path_id != p.call_path_id)"),
		0, "calls outside their parents");
	assert_number(count_of("comms WHERE has_calls AND id"), 1, "programs with calls");
	assert_true(count_of("samples_view WHERE branch_type_name = 'return' AND symbol = 'draw' AND "
	                     "to_symbol = 'interpret'"));
}

TEST(export_has_the_events_and_the_errors)
{
	struct pt_truth truth = record_trace("ptwrite power mtc");

	sift_ok("export -o out.db");
	assert_number(count_of("ptwrite_view WHERE payload_hex LIKE '%1234'"), truth.ptwrites, "ptwrites");
	assert_true(count_of("cbr WHERE mhz") && count_of("mwait") && count_of("pwre") &&
	            count_of("exstop") && count_of("pwrx"));
	truth = record_trace("overflow_every=500");
	sift_ok("export --itrace=e -o out.db");
	assert_number(count_of("trace_errors WHERE kind = 'overflow' AND tid = 101"), truth.overflows,
	              "overflows");
}
