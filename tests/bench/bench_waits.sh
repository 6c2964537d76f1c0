#!/usr/bin/env bash
# `offcpu`, `sched why` and `why`: their time beside that of `sched latency`, and their memory on a long trace.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# The longest wait, which lasts nearly the whole trace, must be accounted for exactly.
check_answers() {
	perfsift sched latency --format json -i waits.data | jq -s 'map(.max_delay_ns) | max' >theirs
	perfsift sched why --top 50 --format json -i waits.data | jq -s 'map(select(.kind == "delay").dur_ns) | max' >ours
	agree "sched why and sched latency" ours theirs
	perfsift offcpu --list --top 1000 --format json -i waits.data | jq -s 'map(.total_ns) | max' >theirs
	perfsift why --causes all --top 1000 --table stalls --format json -i waits.data >ranked
	jq -s --argjson ns "$(cat theirs)" 'map(select(.dur_ns == $ns))[0].rank' ranked >rank
	perfsift why --causes all --top "$(cat rank)" --format json -i waits.data |
		jq -s --argjson rank "$(cat rank)" 'map(select(.rank == $rank).dur_ns) | add' >ours
	agree "the causes and the longest wait" ours theirs
}

# beside_latency EVENTS
beside_latency() {
	local command words latency_us one_us
	gen-sched --samples "$1" --cpus 64 --churn $(($1 / 2000)) --long-sleep waits.data >/dev/null
	heading "offcpu, sched why and why: $(($1 / 1000000)) million events, 64 CPUs"
	check_answers
	best_of "sched latency" perfsift sched latency -i waits.data
	latency_us=$best_us
	for command in offcpu "sched why" why "why --top 1"; do
		read -ra words <<<"$command"
		best_of "$command" perfsift "${words[@]}" -i waits.data
		target "times as long" "$(calc "$best_us / $latency_us")" '<=' 3
		rss_below 128
	done
	one_us=$best_us
	best_of "why --top 1000" perfsift why --top 1000 -i waits.data
	target "times as long as --top 1" "$(calc "$best_us / $one_us")" '<=' 3
	rss_below 128
	best_of "why() of 10,000 delays" perfsift sql -i waits.data 'SELECT cause, sum(why.dur_ns)
		FROM (SELECT tid AS t, start_ns AS s, dur_ns AS d FROM sched_delays LIMIT 10000), why(t, s, d) GROUP BY 1'
	target "times as long as --top 1" "$(calc "$best_us / $one_us")" '<=' 3
	rm waits.data
}

beside_latency 2000000
RUNS=2 beside_latency 20000000
