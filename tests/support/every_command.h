/* Every command, for the tests that cut each byte and fail each allocation. A new command adds its line here.
 */
#pragma once

static const char *const every_command[] = {
	"info",
	"evlist -v",
	"dump",
	"dump --sorted --format json",
	"report --sort comm,pid,dso,sym,srcline",
	"flamegraph",
	"script --header --show-task-events --show-lost-events",
	"script --format json -F +srcline",
	"sched latency",
	"sched latency -p --format csv --cpu 0-1 --comms alpha,beta --sort avg",
	"sched why",
	"sched why --blocked --top 3 --format json",
	"offcpu --by waker,state",
	"sched timehist -SwMnV --state --show-prio",
	"sched timehist -wM --format json",
	"sched hist --by cpu --comms alpha,beta",
	"export -o out.db",
	"export --format csv --tables tasks,sched_* -o out.db",
	"sql 'SELECT comm, percentile(dur_ns, 50) FROM sched_delays JOIN tasks USING (task_id) GROUP BY 1'",
};
