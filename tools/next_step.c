#include "tools/next_step.h"

#include "export/formats/plain.h"

/* The options that say where the recording and its symbols are. */
static void put_inputs(struct sift_writer *w, const struct sift_args *args)
{
	sift_vec_each(arg, &args->given) {
		if (arg->member != &args->common.input && arg->member != &args->common.tracing_data &&
		    !(arg->option->value && sift_option_is_among(arg->option, sift_symbol_options)))
			continue;
		sift_putf(w, arg->member == &args->common.input ? " -i " : " --%s ", arg->option->name);
		sift_put_shell_word(w, arg->value, false);
	}
}

static void put_question(struct sift_writer *w, const struct sift_explainer *explainer)
{
	const struct sift_finding *finding = explainer->findings.at;
	const struct sift_blame *blame = &finding->row.blame;

	if (blame->cause == SIFT_WHY_CPU || blame->cause == SIFT_WHY_WAKEUP) {
		sift_putf(w, "sched why --tid %d --at %s", blame->task->tid,
		          sift_seconds(finding->row.longest_start_ns, 9).text);
		return;
	}
	if (blame->cause == SIFT_WHY_THROTTLED) {
		sift_putf(w, "sched latency --by %s", blame->detail ? "cgroup" : "process");
		return;
	}
	if (blame->evidence == SIFT_BY_COMPLETION)
		sift_put_string(w, "io --list");
	else if (blame->cause == SIFT_WHY_IRQ)
		sift_putf(w, finding->row.cpu < 0 ? "irq" : "irq --cpu %d", finding->row.cpu);
	else if (blame->cause == SIFT_WHY_RUNNING || blame->evidence == SIFT_BY_SAMPLES)
		sift_putf(w, "report --tid %d", blame->task->tid);
	else
		sift_putf(w, "offcpu --by stack --tid %d", blame->task->tid);
	if (blame->evidence != SIFT_LACKS_TRACE && blame->evidence != SIFT_LACKS_LIFE)
		sift_putf(w, " --time %s,%s", sift_seconds(explainer->window.start_ns, 9).text,
		          sift_seconds(explainer->window.end_ns, 9).text);
}

void sift_put_next_step(struct sift_session *session, const struct sift_explainer *explainer)
{
	const struct sift_finding *finding = explainer->findings.at;
	enum sift_evidence evidence = finding->row.blame.evidence;
	struct sift_writer *w = sift_session_text(session);

	sift_put_string(w, "\n   Next: perfsift ");
	if ((finding->row.blame.cause == SIFT_WHY_UNKNOWN &&
	     strstr(sift_lack_words(evidence), "record --why")) ||
	    (finding->row.blame.cause == SIFT_WHY_RUNNING && !explainer->history->sleeps.activity)) {
		sift_put_string(w, "record --why\n");
		return;
	}
	put_question(w, explainer);
	put_inputs(w, &session->args);
	sift_put_char(w, '\n');
}
