#include <inttypes.h>
#include <math.h>

#include "export/formats/plain.h"
#include "export/sched/timehist_text.h"

#define NAME_WIDTH SIFT_TIMEHIST_NAME_WIDTH
#define RULE_WIDTH 117

static void put_ms(struct sift_writer *w, uint64_t ns, int width, const char *after)
{
	sift_putf(w, "%*" PRIu64 ".%03" PRIu64 " %s", width, ns / SIFT_MS, ns % SIFT_MS / SIFT_US, after);
}

static void put_heading(struct sift_writer *w, bool by_state)
{
	sift_putf(w, "\n%s summary\n%*s  parent   sched-in     run-time%s\n",
	          by_state ? "Wait-time" : "Runtime", NAME_WIDTH, "comm",
	          by_state ? "      sleep      iowait     preempt       delay"
	                   : "    min-run     avg-run     max-run  stddev  migrations");
	sift_putf(w, "%*s       (msec)     (msec)      (msec)      (msec)       %s\n", NAME_WIDTH + 19,
	          "(count)", by_state ? "(msec)" : "%");
	sift_put_repeat(w, '-', RULE_WIDTH);
	sift_put_char(w, '\n');
}

/* What perf calls stddev is the standard error of the mean, as a share of it. */
static void put_runs(struct sift_writer *w, const struct sift_task_sums *task)
{
	put_ms(w, task->min_run_ns, 6, " ");
	put_ms(w, task->run_ns / sift_max(task->slices, 1), 6, " ");
	put_ms(w, task->max_run_ns, 6, "  ");
	sift_putf(w, "%5.2f   %5" PRIu64 "\n",
	          task->run_ns ? 100 * sift_run_deviation(task) / sqrt(task->slices) / task->mean_ns : 0,
	          task->migrations);
}

static void put_waits(struct sift_writer *w, const struct sift_task_sums *task)
{
	put_ms(w, task->sleep_ns, 6, " ");
	put_ms(w, task->iowait_ns, 6, " ");
	put_ms(w, task->preempt_ns, 6, " ");
	put_ms(w, task->delay_ns, 6, "\n");
}

static void put_task(struct sift_page *page, const struct sift_task_sums *task)
{
	struct sift_writer *w = page->out, *name = &page->draft;

	sift_timehist_draft_task(page, sift_timehist_name_of(task->task));
	sift_put_repeat(w, ' ', NAME_WIDTH - sift_min(name->len, NAME_WIDTH));
	sift_page_learn(page, (struct sift_page_key){ .owner = task });
	sift_putf(w, "   %5d  %9" PRIu64 " ", task->task->parent_tid, task->switch_outs);
	put_ms(w, task->run_ns, 8, "");
}

static void put_cpus(struct sift_writer *w, const struct sift_timehist_sums *sums, size_t count)
{
	uint64_t span_ns = sift_max(sums->end_ns - sums->start_ns, 1);

	sift_put_string(w, "\nIdle stats:\n");
	for (size_t cpu = 0; cpu < count; cpu++) {
		if (!sift_id_set_has(&sums->filter->cpus, cpu))
			continue;
		sift_putf(w, "    CPU %2zu ", cpu);
		if (cpu >= sums->cpus.len || !sums->cpus.at[cpu].switches) {
			sift_put_string(w, "made no switch\n");
			continue;
		}
		sift_put_string(w, "idle for ");
		put_ms(w, sums->cpus.at[cpu].idle_ns, 6, " msec");
		sift_putf(w, "  (%6.2f%%)\n", 100.0 * sums->cpus.at[cpu].idle_ns / span_ns);
	}
}

static void put_totals(struct sift_writer *w, const struct sift_timehist_sums *sums, size_t cpus)
{
	uint64_t switches = 0, run_ns = 0;

	sift_vec_each(task, &sums->tasks)
		run_ns += task->run_ns;
	sift_vec_each(cpu, &sums->cpus)
		switches += cpu->switches;
	sift_putf(w, "\n    Total number of unique tasks: %zu\n", sums->tasks.len);
	sift_putf(w, "Total number of context switches: %" PRIu64 "\n", switches);
	sift_put_string(w, "           Total run time (msec): ");
	put_ms(w, run_ns, 2, "\n    Total scheduling time (msec): ");
	put_ms(w, sums->end_ns - sums->start_ns, 2, "");
	sift_putf(w, " (x %zu)\n", cpus);
}

void sift_timehist_put_summary(struct sift_timehist_text *text, const struct sift_timehist_sums *sums)
{
	size_t cpus = sift_max(sift_timehist_cpus(text->header), sums->cpus.len);
	struct sift_writer *w = text->page.out;

	put_heading(w, text->state);
	sift_vec_each(task, &sums->tasks) {
		put_task(&text->page, task);
		(text->state ? put_waits : put_runs)(w, task);
	}
	/* What the CPUs did is no answer to a question about some tasks. */
	if (!sift_filter_picks_tasks(sums->filter)) {
		if (sums->has_idle)
			put_cpus(w, sums, cpus);
		put_totals(w, sums, cpus);
	}
	if (sums->broken)
		sift_putf(w, "\nLeft out of the sums: what missing records spoil in %s\n",
		          sift_counted(sums->broken, "row").text);
}
