#!/usr/bin/env bash
# `sched timehist`: its speed against perf's, and its memory as traces grow.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

EVENTS=2000000
MAX_MB=64

# The traces of bench_sched.sh.
sched_trace() {
	trace "$1" gen-sched --samples "$2" --cpus "$3" --churn $(($2 / 2000))
	heading "sched timehist: $(($2 / 1000000)) million events, $3 CPUs, $(du -m "$1.data" | cut -f1) MiB"
}

# perf forgets a task at its EXIT record, and from then on calls it by a colon and its tid. Those lines are
# left out on both sides. It also prints 0.000 for a figure that it does not know.
check_against_perf() {
	perfsift sched timehist -i "$1" | sed 's/    - /0.000 /g' >ours.all
	"$PERF" sched timehist -i "$1" >theirs.all 2>stderr
	paste -d '\n' theirs.all ours.all |
		awk '{ getline mine } !/\]  :[0-9]+\[/ { print >"theirs"; print mine >"ours" }'
	agree "perfsift and perf" ours theirs
}

# against_perf CPUS RATIO
against_perf() {
	sched_trace "sched-$1cpu" $EVENTS "$1"
	check_against_perf "sched-$1cpu.data"
	race "$2" sched timehist -i "sched-$1cpu.data"
	beside_copying "sched-$1cpu.data" sched timehist
	rss_below $MAX_MB
}

against_perf 4 16
against_perf 64 10
sched_trace sched-64cpu-long $((10 * EVENTS)) 64
best_of perfsift perfsift sched timehist -S -i sched-64cpu-long.data
rss_below $MAX_MB
