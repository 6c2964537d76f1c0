#!/usr/bin/env bash
# The recorder beside perf's: its own CPU time and its losses under a pipe ping-pong, and its time to start and end.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

ROUNDS=300000
EVENTS=sched:sched_switch,sched:sched_waking,sched:sched_stat_runtime

median() {
	sort -n | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# pingpong PROGRAM OPTION...
# Appends to PROGRAM's figures its CPU milliseconds without the workload's, and the records that it lost and kept.
pingpong() {
	local TIMEFORMAT='%3U %3S' user system
	rm -f pingpong.data
	{ time "$1" record -e $EVENTS "${@:2}" -o pingpong.data workload pingpong $ROUNDS >workload-us 2>stderr; } 2>seconds ||
		{ cat stderr >&2; exit 1; }
	read -r user system <seconds
	perfsift info --format json -i pingpong.data 2>/dev/null |
		jq -r "\"$(calc "($user + $system) * 1000 - $(<workload-us) / 1000") \(.lost_records + .lost_samples) \(.samples)\"" \
			>>"figures.${1##*/}"
}

# medians LABEL FILE: prints them, and leaves them in $cpu_ms and $lost.
medians() {
	cpu_ms=$(cut -d ' ' -f 1 "$2" | median)
	lost=$(cut -d ' ' -f 2 "$2" | median)
	printf '  %-32s %9.1f ms %9d lost %9d samples\n' "$1" "$cpu_ms" "$lost" "$(cut -d ' ' -f 3 "$2" | median)"
}

# contest OPTION...: the two take turns, so that they meet the same noise.
contest() {
	local run perf_ms perf_lost
	heading "record $*: $ROUNDS rounds of ping-pong; the recorder's own CPU time"
	rm -f figures.*
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		pingpong "$PERF" -N "$@"
		pingpong perfsift "$@"
	done
	medians "$("$PERF" --version)" "figures.${PERF##*/}"
	perf_ms=$cpu_ms perf_lost=$lost
	medians perfsift figures.perfsift
	target "share of perf's CPU time" "$(calc "$cpu_ms / $perf_ms")" '<=' 1
	target "records lost" "$lost" '<=' "$perf_lost"
}

contest -m 128
contest -m 128 -B
contest -m 1024 -g
contest -m 128 -z
rm -f pingpong.data

heading "record true"
race 5 record -N -e cpu-clock -o true.data true
