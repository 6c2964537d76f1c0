#!/usr/bin/env bash
# `sql` straight on a recording: against `perf sched latency`, and what a join and a LIMIT cost.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

EVENTS=2000000
BY_TID='SELECT tid, count(*) AS delays, sum(dur_ns) AS total, max(dur_ns) AS worst FROM sched_delays GROUP BY tid'
BY_NAME='SELECT comm, count(*), sum(dur_ns) FROM sched_delays JOIN tasks USING (task_id) GROUP BY comm'
JOINED='SELECT comm, count(*), sum(s.dur_ns) FROM sched_delays AS d JOIN tasks USING (task_id)
	JOIN sched_slices AS s ON s.task_id = d.task_id AND s.start_ns = d.start_ns + d.dur_ns GROUP BY comm'

for cpus in 4 64; do
	name=sched-${cpus}cpu
	trace "$name" gen-sched --samples $EVENTS --cpus $cpus --churn $((EVENTS / 2000))
	heading "sql: GROUP BY tid over sched_delays, $((EVENTS / 1000000)) million events, $cpus CPUs"
	perfsift sql --format json -i "$name.data" "$BY_TID" | jq -c '[.tid, .delays, .total, .worst]' >ours
	jq -sc 'map(select(.switches > 0)) | group_by(.tid)[] |
		[.[0].tid, (map(.switches) | add), (map(.total_delay_ns) | add), (map(.max_delay_ns) | max)]' "$name.truth" >theirs
	agree "perfsift and the simulator" ours theirs
	race 1 sql -i "$name.data" "$BY_TID" -- sched latency -i "$name.data"
	rss_below 128
done

heading "sql: other queries on the last of those"
best_of "LIMIT 10" perfsift sql -i "$name.data" 'SELECT * FROM sched_delays LIMIT 10'
perfsift sql --format json -i "$name.data" "$BY_NAME" | jq -c '[.[]]' >ours
jq -sc 'map(select(.switches > 0)) | group_by(.comm)[] | [.[0].comm, (map(.switches) | add), (map(.total_delay_ns) | add)]' \
	"$name.truth" >theirs
agree "the join and the simulator" ours theirs
best_of "sched latency" perfsift sched latency -i "$name.data"
latency_us=$best_us
best_of "delays and tasks joined" perfsift sql -i "$name.data" "$BY_NAME"
target "times as long" "$(calc "$best_us / $latency_us")" '<=' 4
perfsift export --tables tasks,sched_delays -i "$name.data" -o joined.db
beside_limit "SQLite alone" sqlite3 joined.db "$BY_NAME"
rm joined.db
best_of "delays, tasks and slices joined" perfsift sql -i "$name.data" "$JOINED"
target "times as long" "$(calc "$best_us / $latency_us")" '<=' 7.3
rss_below 128
