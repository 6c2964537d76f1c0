/* `why`: the root cause of a stall. */
#include <sys/stat.h>

#include "export/formats/plain.h"
#include "export/waits/why_text.h"
#include "export/waits/words.h"
#include "offcpu/why/sums.h"
#include "sched/review.h"
#include "tools/commands/forward.h"
#include "tools/inputs.h"
#include "tools/next_step.h"

#define MOST_TOP 100000
/* So many of the stalls before one are searched for the same cause. */
#define MOST_COMPARED 64
#define SUMS_IN_TEXT 25

struct options {
	const char *top, *by;
	struct sift_values causes;
};

struct why {
	struct sift_session *session;
	struct sift_stall_options wanted;
	struct sift_inputs inputs;
	struct sift_harm_sums *result, merged; /* the former may be the latter */
	bool sums;
	enum sift_harm_key by;
	uint64_t top; /* 0 unless given */
	struct told {
		struct sift_blame blame;
		size_t rank;
	} told[MOST_COMPARED];
	size_t told_count;
};

static int parse_options(struct why *why)
{
	struct sift_session *session = why->session;
	const struct options *options = session->args.own;
	struct sift_items items = { .values = &options->causes };
	int by = SIFT_HARM_BY_CAUSE;

	if (sift_option_by(session, options->by, "cause task process cgroup", &by) < 0 ||
	    sift_option_number("top", options->top, 1, MOST_TOP, &why->top, &session->err) < 0)
		return -1;
	for (struct sift_text item; sift_items_next(&items, &item);) {
		int choice = sift_choose("causes", item, SIFT_WHY_NAMES " all", &session->err);

		if (choice < 0)
			return -1;
		why->wanted.causes |= choice + 1 < SIFT_WHYS ? 2U << choice : (1U << SIFT_WHYS) - 2;
	}
	why->by = by;
	why->sums = options->by || session->table == &sift_harm_table;
	if (why->sums && session->args.common.table && session->table != &sift_harm_table)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--by means --table sums, so it cannot go with --table %s",
		                 sift_table_short_name(session->table));
	why->wanted.most = why->sums ? 0 : why->top ? why->top : SIFT_DEFAULT_STALLS;
	why->wanted.of_command = session->args.operands.len;
	return 0;
}

/* Without `--`, a word is more likely to be a recording's name or a thread's than a program to run. */
static int check_command(struct sift_session *session)
{
	const char *first = session->args.operands.at[0];
	char **word = session->argv;

	while (*word != first)
		word++;
	if (strcmp(word[-1], "--") != 0)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "unexpected argument '%s'; name a recording with -i, a thread with --tid, "
		                 "or a command "
		                 "to record after --",
		                 first);
	if (session->args.common.input)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "with a command, why makes perf.data itself, so it cannot go with -i");
	return 0;
}

static int record(struct sift_session *session)
{
	char *head[] = { session->argv[0], "record", "--why", "--" };
	const char *path = sift_session_input(session);
	size_t count = session->args.operands.len;
	struct stat before = { 0 }, after;
	char **argv;

	if (check_command(session) < 0)
		return -1;
	if (!(argv = sift_arena_alloc(&session->arena, SIFT_COUNT(head) + count + 1, sizeof *argv)))
		return sift_no_memory(&session->err);
	memcpy(argv, head, sizeof head);
	memcpy(argv + SIFT_COUNT(head), session->args.operands.at, count * sizeof *argv);
	stat(path, &before);
	if (sift_run_recorder(session, argv, &session->workload_status) < 0)
		return -1;
	if (stat(path, &after) < 0 || after.st_ino == before.st_ino)
		return sift_fail(&session->err, SIFT_IO,
		                 "nothing was recorded, so there is nothing to explain");
	return 0;
}

static int show_sums(struct why *why)
{
	static const char *const hidden_columns[][6] = {
		[SIFT_HARM_BY_CAUSE] = { "comm", "tid", "pid", "cgroup", "detail" },
		[SIFT_HARM_BY_TASK] = { "pid", "cgroup" },
		[SIFT_HARM_BY_PROCESS] = { "tid", "cgroup" },
		[SIFT_HARM_BY_CGROUP] = { "comm", "tid", "pid" },
	};
	bool is_text = why->session->style.format == SIFT_FORMAT_TEXT;
	const struct sift_table *table = &sift_harm_table;
	struct sift_sink *sink;
	uint64_t hidden = 0;

	for (size_t i = 0; i < table->width; i++) {
		struct sift_text name = sift_text_of(table->columns[i].name);

		sift_text_skip(&name, "culprit_");
		for (const char *const *each = hidden_columns[why->by]; *each; each++)
			hidden |= (uint64_t)sift_text_is(name, *each) << i;
	}
	if (!(sink = sift_session_table_without(why->session, table, hidden)))
		return -1;
	return sift_harm_put_sums(why->result,
	                          why->top  ? why->top
	                          : is_text ? SUMS_IN_TEXT
	                                    : SIZE_MAX,
	                          sink, &why->session->err);
}

/* Many threads wait for one holder, and its story need be told only once. Returns 0 if it is new. */
static size_t told_before(struct why *why, const struct sift_explainer *explainer, size_t rank)
{
	struct told now = { explainer->findings.at->row.blame, rank };

	for (size_t i = 0; i < why->told_count; i++)
		if (!memcmp(&why->told[i].blame, &now.blame, sizeof now.blame))
			return why->told[i].rank;
	if (why->told_count < MOST_COMPARED)
		why->told[why->told_count++] = now;
	return 0;
}

static int tell(struct why *why, struct sift_stalls *stalls, size_t index)
{
	struct sift_explainer *explainer = stalls->meter.explainer;
	const struct sift_stall *stall = &stalls->all.at[index];
	struct sift_writer *w = sift_session_text(why->session);
	bool color = why->session->style.color;
	size_t earlier;

	if (sift_explain(explainer, stall->window) < 0)
		return -1;
	sift_putf(w, "%s%s", index ? "\n" : "", color ? SIFT_BOLD : "");
	if (stalls->all.len > 1)
		sift_putf(w, "%zu. ", index + 1);
	sift_put_task(w, stall->window.task);
	sift_put_string(w, stall->is_given ? " took " : stall->is_open ? " waited at least " : " waited ");
	sift_putf(w, "%s, from ", sift_duration(stall->window.end_ns - stall->window.start_ns).text);
	sift_session_put_time(why->session, stall->window.start_ns, NULL);
	if (!index && stalls->trigger) {
		sift_put_string(w, ", which set off ");
		sift_put_plain(w, sift_string(stalls->trigger->condition));
	}
	sift_put_string(w, ":\n   ");
	if (sift_put_answer(w, explainer, ";\n   ") < 0)
		return -1;
	sift_put_string(w, color ? "." SIFT_RESET "\n" : ".\n");
	if (!stall->is_given && (earlier = told_before(why, explainer, index + 1))) {
		sift_putf(w, "   Its largest cause is that of number %zu.\n", earlier);
		return 0;
	}
	sift_put_char(w, '\n');
	if (sift_put_findings(w, explainer) < 0)
		return -1;
	sift_put_next_step(why->session, explainer);
	return 0;
}

static int show(struct why *why, struct sift_pass *pass)
{
	struct sift_stalls *stalls = sift_pass_state(pass, &sift_stalls_analysis);

	if (!sift_session_wants_prose(why->session))
		return sift_pass_put(pass, sift_session_table(why->session, why->session->table));
	for (size_t i = 0; i < stalls->all.len; i++)
		if (tell(why, stalls, i) < 0)
			return -1;
	return 0;
}

static int read_one(const void *context, struct sift_pass *pass, void *sums)
{
	const struct why *why = context;
	struct sift_stalls *stalls;

	pass->ignores_trace = true;
	sift_pass_add(pass, &sift_stalls_analysis, &why->wanted);
	if (sift_pass_run(pass) < 0 || sift_require_tids(pass, why->session->has_many) < 0)
		return -1;
	if (!why->sums)
		return 0;
	if (why->by == SIFT_HARM_BY_CGROUP && sift_require_cgroups(pass->header, pass->err) < 0)
		return -1;
	stalls = sift_pass_state(pass, &sift_stalls_analysis);
	return sift_harm_sum(sums, &stalls->meter, why->by);
}

static int take_one(void *context, struct sift_pass *pass SIFT_UNUSED, void *sums)
{
	struct why *why = context;

	why->result = why->session->has_many ? &why->merged : sums;
	if (why->session->has_many)
		sift_harm_merge(&why->merged, sums, &why->inputs.pool);
	return 0;
}

static int answer(struct why *why)
{
	struct sift_session *session = why->session;
	struct sift_side *side;

	if (parse_options(why) < 0 || (why->wanted.of_command && record(session) < 0) ||
	    !(side = sift_inputs_add_option(&why->inputs, &session->args.common.input)))
		return -1;
	if (session->has_many && !why->sums)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a stall is on a single time line; to sum those of many recordings, give "
		                 "--by cause, cgroup or host");
	if (why->by == SIFT_HARM_BY_TASK || why->by == SIFT_HARM_BY_PROCESS)
		sift_inputs_keep_apart(&why->inputs);
	if (sift_side_read(side, why) < 0)
		return -1;
	return why->sums ? show_sums(why) : show(why, &side->pass);
}

static int run(struct sift_session *session)
{
	static const struct sift_steps steps = { NULL, sizeof(struct sift_harm_sums), read_one, take_one,
		                                 .free = sift_harm_sums_free };
	struct why why = { session, .inputs = { session, .steps = &steps } };
	int rc = answer(&why);

	sift_harm_sums_free(&why.merged);
	return sift_inputs_close(&why.inputs, rc);
}

const struct sift_command sift_why_command = {
	.name = "why",
	.summary = "the root cause of the worst stalls, or of any thread in any window",
	.operands = "[-- COMMAND...]",
	.example = "--tid 4212 --time +1.2s,+1.7s -i perf.data",
	.options = { SIFT_OPTIONS({ "top", 0, "N", "explain the N worst stalls (default 10), or show N sums",
	                            SIFT_OWN(top) },
	                          { "causes", 0, "LIST",
	                            "count only these, or all; by default, all but running, timer, network, "
	                            "device and unknown",
	                            SIFT_OWN(causes) },
	                          { "by", 0, "WHAT",
	                            "sum all stalls by cause, task, process or cgroup; add host or recording",
	                            SIFT_OWN(by) },
	                          { "utc", 0, NULL, "show times of day", SIFT_COMMON(utc) }),
	             sift_many_input_options, sift_input_options, sift_filter_options, sift_symbol_options,
	             sift_stack_options, sift_table_options },
	.tables = { &sift_causes_table, &sift_stalls_table, &sift_harm_table },
	.runs_workload = true,
	.run = run,
	.suits = sift_sched_has_switches,
};
