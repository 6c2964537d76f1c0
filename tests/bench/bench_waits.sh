#!/usr/bin/env bash
# `offcpu` and `sched why`: their time beside that of `sched latency`, and their memory on the long trace.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# beside_latency NAME EVENTS
beside_latency() {
	local command words latency_us
	trace "$1" gen-sched --samples "$2" --cpus 64 --churn $(($2 / 2000))
	heading "offcpu and sched why: $(($2 / 1000000)) million events, 64 CPUs"
	perfsift sched latency --format json -i "$1.data" | jq -s 'map(.max_delay_ns) | max' >theirs
	perfsift sched why --top 50 --format json -i "$1.data" | jq -s 'map(select(.kind == "delay").dur_ns) | max' >ours
	agree "sched why and sched latency" ours theirs
	best_of "sched latency" perfsift sched latency -i "$1.data"
	latency_us=$best_us
	for command in offcpu "sched why"; do
		read -ra words <<<"$command"
		best_of "$command" perfsift "${words[@]}" -i "$1.data"
		target "times as long" "$(calc "$best_us / $latency_us")" '<=' 3
		rss_below 128
	done
}

beside_latency sched-64cpu 2000000
RUNS=2 beside_latency sched-64cpu-long 20000000
