#!/usr/bin/env bash
# Stalls are planted in a guest, and `why` must not get one wrong.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"

# graded: at least nine in ten must be right, so that "unknown" does not pass.
graded() {
	local right unknown
	"$TESTS/stalls/grade" made >grades || fail "$(grep -v '^right' grades)"
	read -r right _ unknown _ < <(tail -1 grades)
	((right >= 9 * unknown)) || fail "$(grep -v '^right' grades)"
}

test_our_recordings() {
	install -D -t made "$(dirname "$(command -v perfsift)")/static/perfsift-record"
	"$TESTS/stalls/record-stalls" made ./perfsift-record record --why
	graded
}

test_perf_s_recordings() {
	command -v "${PERF:-perf}" || skip "there is no perf"
	"$TESTS/stalls/record-stalls" made
	graded
}

run_tests
