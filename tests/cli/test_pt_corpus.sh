#!/usr/bin/env bash
# Intel PT from real processors, in the folder $CORPUS.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# lists_as_perf FILE CHECKSUM SIZE: the last two are what cksum says of those lines from perf 6.12.
lists_as_perf() {
	[[ -e ${CORPUS-}/$1 ]] || skip "no CORPUS= with $1 was given"
	expect 0 perfsift script -D -i "$CORPUS/$1"
	same "$1: $(grep -aE '^\.(  [0-9a-f]{8}:  | \.\.\. Intel)' out | cksum)" "$1: $2 $3"
}

test_packets_are_listed_as_perf_lists_them() {
	lists_as_perf pt-loopy.data 1604645650 38566
	lists_as_perf pt-loopy-snapshot.data 3214841302 6614
	lists_as_perf pt-aux-sample-ptwrite.data 1360803669 42016501
	lists_as_perf quipper-intel_pt-4.14.data 347485380 6579339
}

# The counts are those of perf 6.12.
test_aux_samples_give_as_many_events_as_in_perf() {
	local file=pt-aux-sample-ptwrite.data
	[[ -e ${CORPUS-}/$file ]] || skip "no CORPUS= with $file was given"
	expect 0 perfsift script -i "$CORPUS/$file"
	same "$(grep -c ' cbr: ' out) $(grep -c ' psb: ' out) $(grep -c ' ptwrite: ' out)" '22 683 85859'
	same "$(grep -c ' instructions:u: ' out)" 0
	expect 0 perfsift script -i "$CORPUS/$file" --itrace=qi
	same "$(grep -c ' instructions:u: ' out)" 85859
}

run_tests
