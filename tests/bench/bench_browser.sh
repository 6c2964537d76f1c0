#!/usr/bin/env bash
# The terminal browser on a million samples: its first screen against perf's, and its slowest key.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# Unfold; page; expand all, and collapse; self time and back; zoom into the thread and the kernel, and out; sort twice;
# search, callers, and back; the flame graph; all of time as a range.
KEYS=$'\r, ,E,C,\eOH,c,c,t,t,k,k,o,3,o,1,/,a,\r,b,q,/,\r,f,q,T,\r,\eOF,\r'

# first_screen LABEL PROGRAM KEYS: leaves the least time of each step in the file `steps`, and of the first in $best_us.
first_screen() {
	local run
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		type-keys Children "$3" "$2" report --no-inline -i million.data | nl -ba
	done | sort -k1,1n -k2,2n | awk '$1 != last { last = $1; print $2 }' >steps
	read -r best_us <steps
	printf '  %-32s %9.1f ms\n' "$1" "$(calc "$best_us / 1000")"
}

compiler_profile million 1000000 -g
heading "the browser: the compiler, $(samples_in million) samples with call chains"
# The reference perf is built without its browser.
RUNS=1 first_screen "$(perf --version)" perf ''
perf_us=$best_us
first_screen perfsift perfsift "$KEYS"
target "times as soon" "$(calc "$perf_us / $best_us")" '>=' 10
target "slowest key, ms" "$(awk 'NR > 1 && $1 > most { most = $1 } END { print most / 1000 }' steps)" '<' 100
