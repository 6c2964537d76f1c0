#!/usr/bin/env bash
# `sched latency`: its speed against perf's, and its time and memory as traces grow.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

EVENTS=2000000
MAX_MB=64

# The columns that the simulator knows, from JSON rows.
exact_rows() {
	jq -c 'select(.switches + .unmeasured > 0 or .runtime_ns > 0) |
	       [.tid, .pid, .comm, .runtime_ns // 0, .switches, .unmeasured, .total_delay_ns // 0,
		.max_delay_ns, .max_start_ns]'
}

# JSON rows as perf would put them: it rounds to microseconds, and counts an unmeasured delay as one of zero.
rounded_rows() {
	jq -r 'select(.switches > 0) |
	       [.tid, .runtime_ns // 0, .switches + .unmeasured, .total_delay_ns, .max_delay_ns] | @tsv' |
		awk '{ printf "%d %.3f %d %.3f %.3f\n", $1, $2 / 1e6, $3, int($4 / $3) / 1e6, $5 / 1e6 }'
}

# The same from perf's table: tid, run time, count, average and maximum.
perf_rows() {
	awk -F '|' '/avg:/ { for (i = 1; i <= 5; i++) sub(/.*:/, "", $i) }
		    /max start:/ && $6 !~ / 0\.0+ s/ { printf "%d %.3f %d %.3f %.3f\n", $1, $2, $3, $4, $5 }'
}

check_against_simulator() {
	perfsift sched latency -p --format json -i "$1.data" >ours.json
	exact_rows <ours.json >ours
	exact_rows <"$1.truth" >theirs
	agree "perfsift and the simulator" ours theirs
}

# check_against_perf NAME [FIELDS [FILE]]: FILE lists tids to leave out.
check_against_perf() {
	perfsift sched latency -p --format json -i "$1.data" | rounded_rows | cut -d' ' -f"${2:-1-}" >ours
	"$PERF" sched latency -p -i "$1.data" | perf_rows | cut -d' ' -f"${2:-1-}" >theirs
	[[ ! ${3-} ]] || sed -i "$(sed 's|.*|/^& /d|' "$3")" ours theirs
	agree "perfsift and perf" ours theirs
}

# sched_trace NAME EVENTS CPUS OPTION...
# Every length of trace has about as many tasks, since memory is allowed to follow their number.
sched_trace() {
	trace "$1" gen-sched --samples "$2" --cpus "$3" --churn $(($2 / 2000)) "${@:4}"
	heading "sched latency: $(($2 / 1000000)) million events, $3 CPUs, $(du -m "$1.data" | cut -f1) MiB" "${@:4}"
	check_against_simulator "$1"
}

# against_perf CPUS RATIO
against_perf() {
	sched_trace "sched-$1cpu" $EVENTS "$1"
	check_against_perf "sched-$1cpu"
	race "$2" sched latency -i "sched-$1cpu.data"
	beside_limit "a bare scan" bare-scan "sched-$1cpu.data"
	rss_below $MAX_MB
}

# A whole machine is recorded in a guest, so that the host stays out of it.
real() {
	if [[ ! -e sched-real.data ]]; then
		if ! command -v qemu-system-x86_64 >/dev/null; then
			heading "sched latency: no real recording, which needs make guest-deps"
			return
		fi
		mkdir -p guest
		cp "$PERF" guest/perf
		HOME=$USER_HOME GUEST_TIMEOUT=900 "$(dirname "$0")/../guest/guest-run" -c 4 guest sh -c \
			'./perf sched record -q -m 32M -o /tmp/perf.data -- ./perf bench sched messaging -p -g 2 -l 1000 && cp /tmp/perf.data .' >/dev/null
		# perf measures across a gap, and we do not.
		perfsift info --strict -i guest/perf.data >/dev/null || { echo "record it on an idle machine" >&2; exit 1; }
		mv guest/perf.data sched-real.data
	fi
	heading "sched latency: a real recording, $(samples_in sched-real) events, $(du -m sched-real.data | cut -f1) MiB"
	# Where a wakeup overtakes its switch-out, perf counts nothing and we count an unmeasured delay. And it has no
	# run time for the migration threads. That leaves each task's longest delay to compare.
	# perf also measures from a wakeup for a CPU whose recording had yet to begin, so those tasks are left out.
	perfsift sql --format json -i sched-real.data 'SELECT DISTINCT pid FROM tp_sched_waking WHERE time_ns <
		(SELECT max(first) FROM (SELECT min(start_ns) AS first FROM sched_slices GROUP BY cpu))' | jq .pid >early
	check_against_perf sched-real 1,5 early
	race - sched latency -i sched-real.data
	beside_limit "a bare scan" bare-scan sched-real.data
	echo "  sched timehist:"
	race - sched timehist -i sched-real.data
}

# alone NAME EVENTS OPTION...
alone() {
	sched_trace "$1" "$2" 64 "${@:3}"
	best_of perfsift perfsift sched latency -i "$1.data"
	rss_below $MAX_MB
}

# ten_times_as_long NAME OPTION...
ten_times_as_long() {
	local short_us

	alone "$1" $EVENTS "${@:2}"
	short_us=$best_us
	alone "$1-long" $((10 * EVENTS)) "${@:2}"
	target "times as long" "$(calc "$best_us / $short_us")" '<' 13
}

# The same records, compressed at the same level, are only inflated.
beside_zstd() {
	local ours_us=$best_us

	zstd -qf -1 --no-check sched-64cpu.data -o sched-64cpu.zst
	best_of "zstd -t" zstd -qt sched-64cpu.zst
	target "times as long" "$(calc "$ours_us / $best_us")" '<=' 1.3
}

# huge_rounds NAME OPTION...
huge_rounds() {
	sched_trace "$1" $((5 * EVENTS)) 64 --round-kb $((300 * 1024)) "${@:2}"
	best_of perfsift perfsift sched latency -i "$1.data"
	anonymous_below $MAX_MB perfsift sched latency -i "$1.data"
}

against_perf 4 16
against_perf 64 10
real
ten_times_as_long sched-64cpu
ten_times_as_long sched-unmarked --no-markers
alone sched-pipe $EVENTS --pipe
alone sched-zstd $EVENTS --zstd 83
beside_zstd
alone sched-directory $EVENTS --parts 16
huge_rounds sched-rounds
huge_rounds sched-rounds-zstd --zstd 81
