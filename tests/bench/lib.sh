# shellcheck shell=bash
# What the benchmark scripts share. They run in the folder of traces, with perfsift and the generators on
# PATH and the reference perf in $PERF.
set -euo pipefail

heading() {
	printf '\n%s\n' "$*"
}

# trace NAME GENERATOR OPTION...
# Leaves the trace in NAME.data and the generator's output in NAME.truth, unless they are there already.
trace() {
	local name=$1 recipe
	shift
	recipe="$* $(cksum <"$(command -v "$1")")"
	[[ -e $name.data && -e $name.recipe && $(<"$name.recipe") == "$recipe" ]] && return
	rm -rf "$name.recipe" "$name.data"
	"$@" "$name.data" >"$name.truth"
	# Or else the writeback would compete with the first measurements.
	sync "$name.data"
	echo "$recipe" >"$name.recipe"
}

# calc EXPRESSION: its value, to two decimals.
calc() {
	awk "BEGIN { printf \"%.2f\", $1 }"
}

measure_or_die() {
	measure "$@" >/dev/null 2>stderr || { cat stderr >&2; echo "failed: $*" >&2; exit 1; }
}

declare -A least_us=() most_kib=()

# time_once LABEL COMMAND...: adds a run to those of LABEL. A file that $FRESH names is removed before it.
time_once() {
	local label=$1 us kib
	shift
	[[ ! ${FRESH-} ]] || rm -f "$FRESH"
	measure_or_die figures "$@"
	read -r us kib _ <figures
	((us > ${least_us[$label]:-us})) || least_us[$label]=$us
	((kib < ${most_kib[$label]:-kib})) || most_kib[$label]=$kib
}

# sum_up LABEL
# Prints the least wall time and the highest peak RSS of its runs, leaves them in $best_us and $rss_mb, and
# forgets the runs.
sum_up() {
	best_us=${least_us[$1]}
	rss_mb=$(calc "${most_kib[$1]} * 1024 / 1e6")
	least_us[$1]='' most_kib[$1]=''
	printf '  %-32s %9.1f ms %9.1f MB\n' "$1" "$(calc "$best_us / 1000")" "$rss_mb"
}

# best_of LABEL COMMAND...: sums up $RUNS runs.
best_of() {
	local run
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		time_once "$@"
	done
	sum_up "$1"
}

# target LABEL VALUE OPERATOR BOUND: a verdict on, say, `12.5 >= 10`.
target() {
	local verdict=met
	awk "BEGIN { exit !($2 $3 $4) }" || verdict=MISSED
	printf '  %-32s %9.1f    target %-6s %s\n' "$1" "$2" "$3 $4" "$verdict"
	echo "$verdict" >>verdicts
}

# figure LABEL VALUE: one that has no target.
figure() {
	printf '  %-32s %9.1f\n' "$1" "$2"
}

# beside_limit LABEL COMMAND...: how far the last command timed is from COMMAND, which does only what it cannot avoid.
beside_limit() {
	local ours_us=$best_us ours_mb=$rss_mb

	best_of "the limit: $1" "${@:2}"
	figure "times as long as the limit" "$(calc "$ours_us / $best_us")"
	best_us=$ours_us rss_mb=$ours_mb
}

# beside_copying FILE ARGUMENT...: the same for a command whose limit is to scan FILE, and to copy its output once.
beside_copying() {
	perfsift "${@:2}" -i "$1" >output 2>/dev/null
	# shellcheck disable=SC2016 # for the inner shell
	beside_limit "scan and copy" sh -c 'bare-scan "$0" && cat output' "$1"
	rm output
}

# race RATIO ARGUMENT... [-- PERF-ARGUMENT...]
# Times perf and perfsift, which should be RATIO times as fast; - is no target. Without `--` they get the same arguments.
# They take turns, so that a busy spell of the machine cannot fall on all the runs of one.
race() {
	local ratio=$1 ours=() program run rival_us=0
	shift
	while (($#)) && [[ $1 != -- ]]; do
		ours+=("$1")
		shift
	done
	if (($#)); then shift; else set -- "${ours[@]}"; fi
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		for program in "$PERF" ${rival:+"$rival"}; do
			time_once "$("$program" --version)" "$program" "$@"
		done
		time_once perfsift perfsift "${ours[@]}"
	done
	for program in "$PERF" ${rival:+"$rival"}; do
		sum_up "$("$program" --version)"
		rival_us=$((rival_us == 0 || best_us < rival_us ? best_us : rival_us))
	done
	sum_up perfsift
	times_as_fast "$ratio" "$rival_us"
}

# times_as_fast RATIO MICROSECONDS: a verdict on the last command timed, beside a rival that took so long.
times_as_fast() {
	if [[ $1 == - ]]; then
		figure "times as fast" "$(calc "$2 / $best_us")"
	else
		target "times as fast" "$(calc "$2 / $best_us")" '>=' "$1"
	fi
}

# race_fastest RATIO ARGUMENT... [-- PERF-ARGUMENT...]
# The same, against the faster of the reference and the distribution's perf.
race_fastest() {
	local rival
	rival=$(command -v perf) || { echo "no perf on PATH: run make dev-deps" >&2; exit 1; }
	[[ $("$rival" --version) != "$("$PERF" --version)" ]] || rival=
	race "$@"
}

# samples_in NAME
samples_in() {
	perfsift info --format json -i "$1.data" 2>/dev/null | jq .samples
}

# compiler_profile NAME SAMPLES RECORD-OPTION...
# Leaves in NAME.data at least SAMPLES samples of the compiler building this project, unless they are there.
# The work is the same for any number, unless $HERTZ sets the rate. A small program runs last.
compiler_profile() {
	local name=$1 samples=$2 hertz=${HERTZ:-$(($2 / 20))} root
	shift 2
	root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
	[[ -e $name.data && -e $name.recipe && $(<"$name.recipe") == "$samples $*" ]] && return
	rm -f "$name.recipe"
	# The clock ticks only while the compiler runs, so its CPU time tells how many samples there are.
	# The distribution's perf records, since it may be unable to read what a newer one writes.
	rm -f "$name.data"
	perf record -q -e cpu-clock -c $((1000000000 / hertz)) -m 8M "$@" -o "$name.data" -- \
		"$root/tests/bench/compile-for" $((samples * 1100 / hertz)) "$root"
	(($(samples_in "$name") >= samples)) ||
		{ echo "the kernel gave fewer than $samples samples" >&2; exit 1; }
	sync "$name.data"
	echo "$samples $*" >"$name.recipe"
}

# ten_times_the_samples FEW MANY ARGUMENT...
# A verdict on the growth of perfsift's peak RSS from the recording FEW.data to MANY.data.
ten_times_the_samples() {
	local few_mb

	best_of "a tenth of the samples" perfsift "${@:3}" -i "$1.data"
	few_mb=$rss_mb
	best_of "all of them" perfsift "${@:3}" -i "$2.data"
	target "times the peak RSS" "$(calc "$rss_mb / $few_mb")" '<' 1.5
}

# rss_below MB: a verdict on the last command timed.
rss_below() {
	target "peak RSS, MB" "$rss_mb" '<' "$1"
}

# anonymous_below MB COMMAND...: a verdict on the memory that COMMAND holds apart from mapped files.
anonymous_below() {
	local bound=$1 kib
	shift
	measure_or_die --anon figures "$@"
	read -r _ _ kib <figures
	target "peak anonymous memory, MB" "$(calc "$kib * 1024 / 1e6")" '<' "$bound"
}

# agree LABEL FILE FILE: stops the benchmark unless the two hold the same lines, and some.
agree() {
	if [[ ! -s $2 ]] || ! diff <(sort "$2") <(sort "$3") >differences; then
		echo "  $1 DISAGREE: see $PWD/differences" >&2
		exit 1
	fi
	echo "  $1 agree on all $(wc -l <"$2") rows"
}
