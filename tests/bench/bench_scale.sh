#!/usr/bin/env bash
# How time and memory grow when a recording is ten times as large, in each of six directions.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

RUNS=${RUNS:-3}

# grows TIME MEMORY ARGUMENT...
# Verdicts on the growth of a command's time and peak RSS from $small.data to $large.data.
grows() {
	local small_us small_mb

	echo "  perfsift ${*:3}"
	best_of "  a tenth" perfsift "${@:3}" -i "$small.data"
	small_us=$best_us small_mb=$rss_mb
	best_of "  all" perfsift "${@:3}" -i "$large.data"
	target "  times as long" "$(calc "$best_us / $small_us")" '<' "$1"
	target "  times the peak RSS" "$(calc "$rss_mb / $small_mb")" '<' "$2"
}

# instructions ARGUMENT...: how many perfsift executes.
instructions() {
	valgrind -q --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts perfsift "$@" --jobs 1 \
		>/dev/null 2>stderr || { cat stderr >&2; exit 1; }
	sed -n 's/^summary: //p' counts
}

# widens ARGUMENT...
# The same, where there is ten times as much to keep in memory. That no longer fits the caches, so it is the count of
# instructions which shows whether the work grows faster than the recording.
widens() {
	local few many

	grows 25 10 "$@"
	few=$(instructions "$@" -i "$small.data")
	many=$(instructions "$@" -i "$large.data")
	target "  times the instructions" "$(calc "$many / $few")" '<' 13
}

delays_agree() {
	local columns='select(.switches > 0) | [.tid, .switches, .total_delay_ns, .max_delay_ns]'

	perfsift sched latency -p --format json -i "$large.data" | jq -c "$columns" >ours
	jq -c "$columns" "$large.truth" >theirs
	agree "perfsift and the simulator" ours theirs
}

# rows_agree COUNT ARGUMENT...: `report` must have a row for each of the things that were generated.
rows_agree() {
	perfsift report --no-children -g none --format csv "${@:2}" -i "$large.data" 2>/dev/null |
		awk 'END { print NR - 1 }' >ours
	echo "$1" >theirs
	agree "the counts of perfsift and the generator" ours theirs
}

# generated KIND COUNT
generated() {
	small=scale-$1-tenth large=scale-$1
	trace "$small" gen-scale "$1" $(($2 / 10))
	trace "$large" gen-scale "$1" "$2"
}

length() {
	local events=44000000

	small=scale-length-tenth large=scale-length
	trap 'rm -f scale-length*' EXIT
	trace $small gen-sched --samples $((events / 10)) --cpus 64 --churn $((events / 20000))
	trace $large gen-sched --samples $events --cpus 64 --churn $((events / 2000))
	heading "scale: a file of $(du -m $large.data | cut -f1) MiB"
	target "its size, GiB" "$(calc "$(wc -c <$large.data) / 2 ^ 30")" '>' 4
	delays_agree
	grows 13 2 sched latency
	grows 13 2 sched timehist
	grows 13 2 offcpu
	grows 13 2 script
	rm -f scale-length*
}

# Each CPU is as busy in both, and has as many tasks.
cpus() {
	small=scale-cpus-tenth large=scale-cpus
	trace $small gen-sched --samples 400000 --cpus 102 --churn 2000 --round-kb 3200
	trace $large gen-sched --samples 4000000 --cpus 1024 --churn 2000 --round-kb 32000
	heading "scale: 1,024 CPUs"
	delays_agree
	widens sched latency
	widens sched timehist
	widens sched why
	widens offcpu
}

tasks() {
	generated tasks 200000
	heading "scale: 200,000 short-lived tasks"
	perfsift sched latency --comms child --format json -i "$large.data" | jq .switches >ours
	echo 400000 >theirs
	agree "the counts of perfsift and the generator" ours theirs
	widens sched latency
	widens sched latency -p
	widens sched timehist -S
	widens sched why
	widens offcpu
	widens report
	widens script
	trace scale-tasks-half gen-scale tasks 100000
	best_of "offcpu, with half of them" perfsift offcpu -i scale-tasks-half.data
	rss_below 48
}

mappings() {
	generated mappings 100000
	heading "scale: 100,000 mappings in one process"
	rows_agree 100000 --sort dso
	widens report
	widens script
}

jit() {
	local path=(--symbol-path perf-100000.map --symbol-path perf-1000000.map)

	generated jit 1000000
	heading "scale: a million JIT symbols"
	rows_agree 1000000 --sort sym "${path[@]}"
	widens report "${path[@]}"
	widens script "${path[@]}"
}

stacks() {
	local path=(--symbol-path perf-12000.map --symbol-path perf-120000.map)

	generated stacks 120000
	heading "scale: 120,000 distinct stacks of 100 frames, $(du -m "$large.data" | cut -f1) MiB"
	perfsift flamegraph --format folded "${path[@]}" -i "$large.data" | wc -l >ours
	echo 120000 >theirs
	agree "the counts of perfsift and the generator" ours theirs
	widens flamegraph "${path[@]}" -o scale.svg
	target "  peak RSS over the file's size" "$(calc "$rss_mb * 1e6 / $(wc -c <"$large.data")")" '<=' 4
}

for direction in ${DIRECTIONS:-length cpus tasks mappings jit stacks}; do
	$direction
done
