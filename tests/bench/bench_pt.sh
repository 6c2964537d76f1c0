#!/usr/bin/env bash
# Intel PT against the distribution's perf, which decodes it faster than the reference does.
# perf takes so long that it is timed once for each row. PT_MB sets the size of the trace.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

megabytes=${PT_MB:-50}
# What `perf record -e intel_pt//u` turns on by default, and samples for the virtual LBR.
recipe=(gen-pt program=busy count_only psb_bytes=16384 mtc_period=6 interrupt_every=4000000 sample_every=1000000)

# duel RATIO ARGUMENT...: leaves perf's time in $perf_us.
duel() {
	RUNS=1 best_of "$(perf --version)" perf "${@:2}"
	perf_us=$best_us
	RUNS=${RUNS:-2} best_of "perfsift --jobs 1" perfsift "${@:2}" --jobs 1
	times_as_fast "$1" "$perf_us"
}

# also_on_two_cores RATIO ARGUMENT...
also_on_two_cores() {
	duel "$@"
	RUNS=${RUNS:-2} best_of "perfsift --jobs 2" perfsift "${@:2}" --jobs 2
	times_as_fast "$(calc "($1 > 7.5 ? $1 : 7.5)")" "$perf_us"
}

# same_lines LABEL PATTERN ARGUMENT...: both must print the same lines that match, on a short trace.
same_lines() {
	local program
	for program in "$PERF" perfsift; do
		"$program" "${@:3}" -i pt-short.data | grep -E "$2" | tr -s ' ' >"${program##*/}.lines"
	done
	agree "$1" "${PERF##*/}.lines" perfsift.lines
}

check_totals() {
	local instructions branches

	read -r _ _ instructions _ branches _ <"$1.truth"
	heading "Intel PT: $1.data, $(du -m "$1.data" | cut -f1) MiB, $instructions instructions, $branches branches"
	perfsift pt stats --format json -i "$1.data" |
		jq -rs '[map(.instructions), map(.branches), map(.errors) | add] | join(" ")' >totals
	echo "$instructions $branches 0" >true-totals
	agree "totals and the truth" totals true-totals
}

# last_branches_agree NAME
last_branches_agree() {
	local program
	for program in "$PERF" perfsift; do
		"$program" script --itrace=eL -F tid,time,ip,brstack -i "$1.data" | tr -s ' ' >"${program##*/}.lines"
	done
	agree "last branches" "${PERF##*/}.lines" perfsift.lines
}

if [[ $(uname -m) != x86_64 ]]; then
	heading "Intel PT: skipped, since its traces are made by single-stepping x86-64 programs"
	exit
fi
trace pt-short "${recipe[@]}" min_bytes=300000
trace pt "${recipe[@]}" min_bytes=$((megabytes * 1000000))
check_totals pt
same_lines branches . script --itrace=b -F tid,event,flags,ip,addr,sym
same_lines "last branches" . script --itrace=L -F tid,time,ip,brstack
same_lines calls . script --call-trace
same_lines packets '^\.  [0-9a-f]{8}:  ' script -D

heading "Intel PT: script --itrace=e"
also_on_two_cores 5 script --itrace=e -i pt.data
heading "Intel PT: script --itrace=L"
also_on_two_cores 12 script --itrace=L -F tid,time,ip,brstack -i pt.data

for option in --itrace=b --call-trace -D; do
	heading "Intel PT: script $option"
	duel 10 script "$option" -i pt.data
done

trace pt-cyc "${recipe[@]}" cyc min_bytes=$((megabytes * 200000))
heading "Intel PT: script --itrace=e, on $((megabytes / 5)) MB with cyc"
last_branches_agree pt-cyc
duel 8 script --itrace=e -i pt-cyc.data

trace pt-sprawl "${recipe[@]}" program=sprawl min_bytes=$((megabytes * 200000))
check_totals pt-sprawl
last_branches_agree pt-sprawl
for option in --itrace=e --itrace=L; do
	echo "  2 MB of hot code, $option:"
	duel - script "$option" -F tid,time,ip,brstack -i pt-sprawl.data
done

heading "Intel PT: ten times the trace"
trace pt-long "${recipe[@]}" min_bytes=$((megabytes * 10000000))
RUNS=1 best_of "script --itrace=L" perfsift script --itrace=L -F tid,time,ip,brstack -i pt-long.data
rss_below 256
