#!/usr/bin/env bash
# `report` with call graphs: its speed against perf's, and its memory as samples grow.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# The named entries of a report, with their shares. The two tools tell unknown addresses apart differently,
# and perf misses the names of some PLT stubs.
entries() {
	awk '/^ +[0-9.]+% +[0-9.]+% / && !/\] (0x?[0-9a-f]+|\[unknown\])$|@plt$/ { $1 = $1; print }'
}

# The few chains that perf drops for a stray marker can add to a caller's share, by its last digit at most.
rounded_as_in() {
	awk '{ key = $0; sub(/^[^ ]* /, "", key) }
	     NR == FNR { children[key] = $1; same[$0]; next }
	     $0 in same { print; next }
	     (key in children) && ($1 - children[key]) ^ 2 < 0.011 ^ 2 { $1 = children[key] }
	     (key in children) || $1 + 0 > 0' "$1" -
}

compiler_profile compiler 200000 -g
compiler_profile compiler-tenth 20000 -g
heading "report: the compiler, $(samples_in compiler) samples with call chains"
# With inlined frames, perf would spend most of its time waiting for addr2line.
"$PERF" report --stdio --no-inline -g none -w 8,8,20,80,100000 -i compiler.data 2>/dev/null | entries >theirs
perfsift report --stdio --no-inline -g none -i compiler.data 2>/dev/null | entries | rounded_as_in theirs >ours
agree "perfsift and perf" ours theirs
race_fastest 8 report --stdio --no-inline -i compiler.data
ten_times_the_samples compiler-tenth compiler report --stdio --no-inline
