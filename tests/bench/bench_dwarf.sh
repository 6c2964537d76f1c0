#!/usr/bin/env bash
# `script` on DWARF stacks: its speed against perf's, with and without inlined frames.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

STACKS=20000
PATIENCE=20

# A line of addresses for each stack. Where the copy of a stack ends, perf adds some that are not code.
addresses() {
	awk '/^\t/ && $NF !~ /^\(\[(unknown|stack|heap)\]\)$/ { printf " %s", $1 } !NF { print "" }'
}

# same_stacks PERCENT ARGUMENT...
# At least PERCENT of the stacks must be equal. Nearly all others must be ones that perf got only part of.
same_stacks() {
	perfsift script "${@:2}" 2>/dev/null | addresses >ours
	"$PERF" script "${@:2}" 2>/dev/null | addresses >theirs
	paste ours theirs | awk -F '\t' -v least="$1" '
		$1 == $2 { equal++; next }
		{
			count = split($1, ours, " ")
			wanted = split($2, theirs, " ")
			for (i = next_one = 1; i <= count; i++)
				next_one += ours[i] "" == theirs[next_one] ""
			partial += next_one > wanted
		}
		END {
			other = NR - equal - partial
			printf "  of %d stacks %d are equal, perf has part of %d, and %d differ\n", NR, equal, partial, other
			exit !NR || 100 * equal < least * NR || 100 * other > NR
		}' || { echo "  perfsift and perf DISAGREE: compare $PWD/ours and theirs" >&2; exit 1; }
	rm ours theirs
}

races() {
	echo "  without inlined frames:"
	race_fastest 5 script --no-inline -i "$1"
	echo "  with them:"
	# A perf that asks addr2line about a large, stripped binary can take many minutes.
	if timeout $PATIENCE perf script --inline -i "$1" >/dev/null 2>&1; then
		race_fastest 3 script --inline -i "$1"
	else
		echo "  $(perf --version) is left out: it did not finish in $PATIENCE s"
		race 3 script --inline -i "$1"
	fi
}

# An older perf cannot read a newer one's recordings.
recorder=$(command -v perf)

PERF=$recorder compiler_profile compiler-dwarf $STACKS --call-graph dwarf
heading "script: the compiler, $(perfsift info --format json -i compiler-dwarf.data | jq .samples) DWARF stacks"
# perf loses its way in a library that was mapped at another address before an exec, so it has less to do here.
same_stacks 0 --no-inline -i compiler-dwarf.data
races compiler-dwarf.data

# One process, with debug information and much inlining. It is recorded anew, since its binary changes.
trace sched-small gen-sched --samples 1000000 --cpus 4
"$recorder" record -q -e cpu-clock -c 100000 -m 8M --call-graph dwarf,4096 -o own-dwarf.data -- \
	perfsift export --jobs 1 -i sched-small.data -o own.db
rm -f own.db own-dwarf.data.old
heading "script: perfsift itself, $(perfsift info --format json -i own-dwarf.data | jq .samples) DWARF stacks"
same_stacks 99 --no-inline -i own-dwarf.data
races own-dwarf.data
