#!/usr/bin/env bash
# The flight recorder between dumps: its own CPU time and memory, and what it costs the workload beside perf's.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

ROUNDS=10000
# The scheduler's part of --why, which a benchmark can have without recording the whole machine.
EVENTS=(-e 'sched:sched_switch/call-graph=fp/,sched:sched_waking/call-graph=fp/,sched:sched_wakeup,sched:sched_stat_runtime'
	--all-cgroups -m 8M)
CONDITIONS=(--dump-on 'delay>10s')

# pingpong LABEL COMMAND...: keeps the least CPU time that the workload has taken under COMMAND.
pingpong() {
	local us
	us=$("${@:2}" taskset -c 0 workload pingpong $ROUNDS 2>stderr) || { cat stderr >&2; exit 1; }
	((us > ${least_us[$1]:-us})) || least_us[$1]=$us
}

heading "record --overwrite: the CPU time of $ROUNDS rounds of ping-pong"
labels=(alone "$("$PERF" --version)" perfsift "perfsift ${CONDITIONS[*]}")
for ((run = 0; run < ${RUNS:-15}; run++)); do
	pingpong "${labels[0]}" env
	pingpong "${labels[1]}" "$PERF" record -N -B --overwrite "${EVENTS[@]}" -o flight.data
	pingpong "${labels[2]}" perfsift record --overwrite "${EVENTS[@]}" -o flight.data
	pingpong "${labels[3]}" perfsift record "${CONDITIONS[@]}" "${EVENTS[@]}" -o flight.data
done
for label in "${labels[@]}"; do
	printf '  %-32s %9.1f ms\n' "$label" "$(calc "${least_us[$label]} / 1000")"
done
target "% of the time under perf" "$(calc "100 * ${least_us[perfsift]} / ${least_us[${labels[1]}]}")" '<=' 102
target "the same with a condition" "$(calc "100 * ${least_us[${labels[3]}]} / ${least_us[${labels[1]}]}")" '<=' 100

# Leaves the recorder's nanoseconds on a CPU in $cpu_ns, and its anonymous memory in $kib.
look() {
	read -r cpu_ns _ <"/proc/$recorder/schedstat"
	kib=$(awk '/^RssAnon/ { print $2 }' "/proc/$recorder/status")
}

# watch SECONDS STEP...: leaves in $ppm the recorder's share of a CPU while the steps are repeated, and in $early_kib
# and $late_kib its most memory in each half of that time.
watch() {
	local before second
	# shellcheck disable=SC2016 # for the inner shell
	perfsift record -q "${CONDITIONS[@]}" "${EVENTS[@]}" -o flight.data sh -c 'while troubles "$@"; do :; done' sh "${@:2}" &
	recorder=$! early_kib=0 late_kib=0
	sleep 3
	look
	before=$cpu_ns
	for ((second = 0; second < $1; second++)); do
		sleep 1
		look
		((second >= $1 / 2 || kib < early_kib)) || early_kib=$kib
		((second < $1 / 2 || kib < late_kib)) || late_kib=$kib
	done
	kill $recorder
	wait $recorder || true
	ppm=$(((cpu_ns - before) / $1 / 1000))
	printf '  %-32s %9.3f %% %9.1f MB, then %.1f\n' "the recorder" "${ppm}e-4" "${early_kib}e-3" "${late_kib}e-3"
}

heading "between dumps: a task that wakes 500 times a second, and starts 20 programs"
watch 20 programs=2 potter=100
target "millionths of a CPU" "$ppm" '<' 1000

heading "between dumps: a storm of forks, and a JIT that maps code at ever new addresses"
watch 120 programs=100 churn=4000
target "% of the earlier memory" "$(calc "100 * $late_kib / $early_kib")" '<' 120
rm -f flight.data*
