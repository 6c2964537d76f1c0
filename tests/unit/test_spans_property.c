/* Spans against the simulator, on machines and in files of many kinds. */
#include "tests/gen/spans/sim.h"
#include "tests/support/test.h"

static const struct family {
	const char *command, *table, *sums, *labels[2], *figures[4];
} families[SPAN_FAMILIES] = {
	{ "syscalls",
	  "syscalls",
	  "syscall_sums",
	  { "error" },
	  { "ret", "runtime_ns", "runnable_ns", "blocked_ns" } },
	{ "irq", "interrupts", "interrupt_sums", { "kind" }, { "self_ns", "wait_ns" } },
	{ "io",
	  "block_requests",
	  "block_request_sums",
	  { "op", "error" },
	  { "bytes", "queue_ns", "depth", "requeues" } },
	{ "lock contention", "lock_waits", "lock_wait_sums", { "kind", "purpose" }, { "releaser_tid" } },
	{ "kvm stat report", "vm_exits", "vm_exit_sums", { NULL }, { "vcpu" } },
};

#define EACH_FAMILY(f) for (const struct family *(f) = families; (f) < families + SPAN_FAMILIES; (f)++)
#define EPOCH_NS UINT64_C(1700000000000000000)

struct truth {
	struct true_span *spans;
	size_t count;
	bool has_gaps, has_switches;
};

static void take(void *context, const struct true_span *span)
{
	struct truth *truth = context;

	truth->spans[truth->count++] = *span;
}

/* Leaves the trace in perf.data. */
static struct truth simulate(struct span_sim_options options)
{
	struct truth truth = { .has_gaps = options.loss, .has_switches = options.has_switches };

	options.samples = options.samples ? options.samples : 3000;
	options.families = options.families ? options.families : ALL_SPANS;
	options.file.cpus = 1 + options.seed % 4;
	options.is_amd = options.seed % 2;
	options.churn = 12;
	options.recorder.round_bytes = 16 << 10;
	options.take = take;
	options.context = &truth;
	truth.spans = keep(must_calloc(2 * options.samples, sizeof *truth.spans));
	remove_tree("perf.data");
	span_sim_run("perf.data", &options);
	return truth;
}

static bool is_of(const struct true_span *span, const struct family *f)
{
	return span->family == f - families;
}

static const char *quoted(const char *text)
{
	return text ? text_of("\"%s\"", text) : "null";
}

static struct rows measured(const struct family *f, const char *options)
{
	return sift_rows("%s --list --top 100000 %s", f->command, options);
}

/* Depth alone may be too low, where the trace lacks the issue of a request. */
static void assert_figure(const char *row, const char *name, int64_t value, bool may_be_null)
{
	const char *shown = field(row, name);

	if (!strcmp(name, "depth"))
		require(number(row, name) <= (uint64_t)value, "too deep, for %" PRId64 ": %s", value, row);
	else if (!may_be_null || strcmp(shown, "null") != 0)
		assert_fields(row, "%s=%s", name, value == NO_FIGURE ? "null" : text_of("%" PRId64, value));
}

/* A raise from before a gap may still be pending, and two tasks may have called for a futex's wakeup. */
static bool may_be_unknown(const struct true_span *span, const char *figure, const struct truth *truth)
{
	return span->lacks_past || (truth->has_gaps && !strcmp(figure, "wait_ns")) ||
	       (!truth->has_switches && !strcmp(figure, "releaser_tid"));
}

static void assert_true_span(const char *row, const struct true_span *span, const struct truth *truth)
{
	const struct family *f = &families[span->family];
	bool is_request = span->family == SPANS_OF_REQUESTS;

	assert_fields(row, "dur_ns=%" PRIu64 " cpu=%" PRIu32, span->end_ns - span->start_ns, span->cpu);
	if (!span->lacks_past || span->family != SPANS_OF_CALLS)
		assert_text(field(row, "name"), quoted(span->name));
	if (!span->lacks_past || !is_request)
		assert_fields(row, "tid=%" PRIu32, span->tid);
	for (size_t i = 0; i < COUNT(f->labels) && f->labels[i]; i++)
		assert_fields(row, "%s=%s", f->labels[i], quoted(span->labels[i]));
	for (size_t i = 0; i < COUNT(f->figures) && f->figures[i]; i++)
		if (!span->lacks_past || !is_request || !strcmp(f->figures[i], "queue_ns"))
			assert_figure(row, f->figures[i], span->figures[i],
			              may_be_unknown(span, f->figures[i], truth));
	if (is_request && !span->has_hidden_peers)
		assert_fields(row, "depth=%" PRId64, span->figures[2]);
}

/* Every row is true. Of the spans that the trace shows whole, only a few after gaps may be missing. */
static void assert_true_rows(struct rows rows, const struct truth *truth, const struct family *f)
{
	size_t whole = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct true_span *span = truth->spans;
		uint64_t start_ns = number(rows.at[i], "start_ns");

		while (span < truth->spans + truth->count && (span->start_ns != start_ns || !is_of(span, f)))
			span++;
		require(span < truth->spans + truth->count && !span->is_hidden, "no such span: %s",
		        rows.at[i]);
		assert_true_span(rows.at[i], span, truth);
	}
	for (size_t i = 0; i < truth->count; i++)
		whole += is_of(&truth->spans[i], f) && !truth->spans[i].is_hidden;
	require(rows.count && rows.count >= whole - (truth->has_gaps ? 1 + whole / 50 : 0), "%zu of %zu",
	        rows.count, whole);
}

static void for_each_seed(void (*check)(uint64_t seed), uint64_t usual)
{
	uint64_t first = test_setting("FIRST_SEED", 1);

	for (uint64_t seed = first; seed < first + test_setting("SEEDS", usual); seed++) {
		test_case("seed %" PRIu64, seed);
		check(seed);
		test_forget();
	}
}

static void check_lists(uint64_t seed)
{
	static const struct writer_options forms[] = {
		{ .form = FORM_FILE },
		{ .form = FORM_PIPE },
		{ .zstd = RECORD_COMPRESSED, .zstd_cut = 5000 },
		{ .big_endian = true },
		{ .form = FORM_DIRECTORY, .parts = 1 },
	};
	struct span_sim_options options = { seed, .has_switches = seed % 3, .has_stacks = seed % 7 == 0,
		                            .loss = seed / 4 % 2 ? 200 : 0,
		                            .file = forms[seed % COUNT(forms)] };
	struct truth truth;

	/* The writer calls a big-endian machine s390x, whose calls have other numbers. */
	options.families = options.file.big_endian ? ALL_SPANS & ~(1U << SPANS_OF_CALLS) : ALL_SPANS;
	truth = simulate(options);
	EACH_FAMILY(f)
	if (options.families >> (f - families) & 1)
		assert_true_rows(measured(f, options.file.form == FORM_PIPE ? "-i - | perf.data" : ""),
		                 &truth, f);
}

TEST(each_span_is_true_in_every_form)
{
	for_each_seed(check_lists, 16);
}

static int compare_lengths(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void assert_percentile(const char *row, const char *name, const uint64_t *lengths, size_t count,
                              unsigned percent)
{
	uint64_t expected = lengths[(count * percent + 99) / 100 - 1],
		 slack = count > 128 ? expected / 100 : 0;

	require(number(row, name) + slack >= expected && number(row, name) <= expected + slack,
	        "%s is not %" PRIu64 ": %s", name, expected, row);
}

/* Whether @row of the sums is the one for a span of the list. */
static bool agrees(const char *row, const char *span, const char *const *keys)
{
	for (; *keys; keys++)
		if (strcmp(field(row, *keys), field(span, *keys)) != 0)
			return false;
	return true;
}

static void assert_sums(struct rows sums, struct rows list, const char *const *keys)
{
	uint64_t *lengths = keep(must_calloc(list.count + 1, sizeof *lengths));

	assert_number(column_sum(sums, "count"), list.count, "count");
	for (const char **row = sums.at; row < sums.at + sums.count; row++) {
		uint64_t total = 0;
		size_t count = 0;

		for (size_t i = 0; i < list.count; i++)
			if (agrees(*row, list.at[i], keys))
				total += lengths[count++] = number(list.at[i], "dur_ns");
		assert_fields(*row, "count=%zu total_ns=%" PRIu64, count, total);
		if (!count)
			continue;
		qsort(lengths, count, sizeof *lengths, compare_lengths);
		assert_fields(*row, "min_ns=%" PRIu64 " max_ns=%" PRIu64 " avg_ns=%" PRIu64, *lengths,
		              lengths[count - 1], total / count);
		assert_percentile(*row, "p50_ns", lengths, count, 50);
		assert_percentile(*row, "p99_ns", lengths, count, 99);
	}
}

static void check_sums(uint64_t seed)
{
	static const char *const keys[][2] = {
		{ "name", "name" }, { "task", "task_id" }, { "comm", "comm" }, { "cpu", "cpu" }
	};

	simulate((struct span_sim_options){ seed, 1200, .has_switches = true, .loss = seed % 2 ? 0 : 300 });
	EACH_FAMILY(f)
	{
		struct rows list = measured(f, "");
		bool is_lock = f - families == SPANS_OF_LOCKS;

		/* Futexes of one address in two processes are apart, and so are conditions. */
		for (size_t i = is_lock; i < COUNT(keys); i++)
			assert_sums(sift_rows("%s --by %s", f->command, keys[i][0]), list,
			            (const char *[]){ keys[i][1], is_lock ? "purpose" : NULL, NULL });
		assert_number(column_sum(sift_rows("%s --hist", f->command), "count"), list.count, "buckets");
		assert_number(column_sum(sift_rows("%s --by process", f->command), "total_ns"),
		              column_sum(list, "dur_ns"), "processes");
		assert_number(column_sum(sift_rows("%s --comms web*", f->command), "count"),
		              rows_where(list, "comm=\"web\"").count +
		                      rows_where(list, "comm=\"web-worker\"").count,
		              "pattern");
	}
}

TEST(sums_are_those_of_the_spans)
{
	for_each_seed(check_sums, 2);
}

static void check_sql(uint64_t seed)
{
	struct truth truth = simulate((struct span_sim_options){
		seed, .has_switches = true, .has_stacks = true, .loss = seed % 2 ? 0 : 300 });

	sift_ok("export -o %" PRIu64 ".db", seed);
	EACH_FAMILY(f)
	{
		struct rows sums = sift_rows("%s", f->command),
			    stored = query(text_of("%" PRIu64 ".db", seed), "SELECT * FROM %s", f->sums);

		assert_true_rows(query(text_of("%" PRIu64 ".db", seed), "SELECT * FROM %s", f->table), &truth,
		                 f);
		assert_true_rows(sift_rows("sql 'SELECT * FROM %s'", f->table), &truth, f);
		assert_number(column_sum(sift_rows("sql 'SELECT * FROM %s'", f->sums), "total_ns"),
		              column_sum(sums, "total_ns"), "total_ns");
		assert_number(column_sum(stored, "p99_ns"), column_sum(sums, "p99_ns"), "p99_ns");
		assert_number(column_sum(stored, "unmeasured"), column_sum(sums, "unmeasured"), "unmeasured");
		assert_row(sift_rows("sql 'SELECT count(*) AS n FROM %s LEFT JOIN tasks t USING (task_id) "
		                     "WHERE task_id AND t.tid IS NULL'",
		                     f->table),
		           "n=0");
	}
}

TEST(sql_has_the_same_spans_and_sums)
{
	for_each_seed(check_sql, 2);
}

static void check_periods(uint64_t seed)
{
	const uint64_t length = 1000000;

	simulate((struct span_sim_options){ seed, .has_switches = true, .file.epoch_ns = EPOCH_NS + 123456 });
	EACH_FAMILY(f)
	{
		struct rows list = measured(f, ""),
			    periods = sift_rows("%s --interval 1ms %s", f->command, seed % 2 ? "--utc" : "");

		assert_number(column_sum(periods, "count"), list.count, "count");
		for (size_t i = 0; i < periods.count; i++) {
			uint64_t from = number(periods.at[i], "period_start_ns"), total = 0;

			for (size_t j = 0; j < list.count; j++)
				if (number(list.at[j], "start_ns") + number(list.at[j], "dur_ns") - from <
				    length)
					total += number(list.at[j], "dur_ns");
			assert_number(
				column_sum(rows_where(periods, "period_start_ns=%" PRIu64, from), "total_ns"),
				total, "total_ns");
			if (seed % 2)
				assert_text(field(periods.at[i], "period_start_utc"),
				            text_of("\"2023-11-14T22:13:21.%03" PRIu64 "000000Z\"",
				                    (from + 123456) / length % 1000));
		}
	}
}

TEST(a_span_counts_in_the_period_in_which_it_ends)
{
	for_each_seed(check_periods, 2);
}

/* Where the copy gives a figure, it is the original's. A restart at its start has its own name. */
static void assert_within(struct rows copy, struct rows original, const struct family *f)
{
	for (size_t i = 0; i < copy.count; i++) {
		const char *row = assert_row(original, "start_ns=%s dur_ns=%s", field(copy.at[i], "start_ns"),
		                             field(copy.at[i], "dur_ns"));

		if (strcmp(field(copy.at[i], "name"), "\"restart_syscall\"") != 0)
			assert_text(field(copy.at[i], "name"), field(row, "name"));
		for (size_t j = 0;
		     f - families != SPANS_OF_REQUESTS && j < COUNT(f->figures) && f->figures[j]; j++)
			if (strcmp(f->figures[j], "wait_ns") != 0 &&
			    strcmp(field(copy.at[i], f->figures[j]), "null") != 0)
				assert_text(field(copy.at[i], f->figures[j]), field(row, f->figures[j]));
	}
}

static void check_copies(uint64_t seed)
{
	static const char *const cuts[] = { "-C 0", "--tid 100,103,104,105", "--comms web*",
		                            "--time +0.5ms,+1.5ms" };
	struct rows originals[SPAN_FAMILIES];

	simulate((struct span_sim_options){ 4 * seed + 1, 1500, .has_switches = seed % 3,
	                                    .loss = seed % 2 ? 0 : 300 });
	EACH_FAMILY(f)
	originals[f - families] = measured(f, "");
	for (size_t i = 0; i < COUNT(cuts); i++) {
		sift_ok("inject -o copy.data %s", cuts[i]);
		sift_ok("inject -i copy.data -o again.data --time +0.2ms,");
		require(measured(families, "-i copy.data").count, "%s leaves no calls", cuts[i]);
		EACH_FAMILY(f)
		{
			assert_within(measured(f, "-i copy.data"), originals[f - families], f);
			assert_within(measured(f, "-i again.data"), originals[f - families], f);
		}
	}
	sift_ok("inject -o copy.data");
	EACH_FAMILY(f)
	assert_text(sift_ok("%s -i copy.data", f->command).out, sift_ok("%s", f->command).out);
}

TEST(a_copy_shows_no_span_that_the_original_lacks)
{
	for_each_seed(check_copies, 3);
}
