#!/usr/bin/env bash
# Archives of real recordings, of children that live in containers of their own.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

built=$(mktemp -d)
trap 'rm -r "$built"' EXIT
${CC:-cc} -O1 -g -o "$built/spinner" "$TESTS/cli/spinner.c" || exit 1

# The spinner runs with a pid and a /tmp of its own, from a file that is nowhere else. It takes ms of CPU time.
# shellcheck disable=SC2016 # for the inner shell
CONTAINED=(unshare -Urpfm sh -c 'exec 3<"$0" && mount -t tmpfs none /tmp && cat <&3 >/tmp/inside &&
	chmod +x /tmp/inside && exec /tmp/inside "$@"' "$built/spinner")
RECORD=(perfsift record -e cpu-clock:u -c 1000000)

require_container() {
	"${RECORD[@]}" true 2>said || skip "no perf events: $(<said)"
	"${CONTAINED[@]}" 1 >/dev/null 2>said || skip "no container may be made: $(<said)"
}

names() {
	perfsift script -F ip,sym "$@" 2>/dev/null | awk '{ print $2 }' | sort -u
}

require_names_from() {
	! names | grep spin_in || fail "the names were at hand without the archive"
	names --symbol-path "$1" >found
	holds found '^spin_in_file$' '^spin_in_memory$'
}

test_a_container_that_has_ended() {
	require_container
	expect 0 "${RECORD[@]}" --archive "${CONTAINED[@]}" 200
	holds err 'keep perf.data.symbols.tar beside'
	mv perf.data.symbols.tar elsewhere.tar
	require_names_from elsewhere.tar
}

# record_build NAME [OPTION]...: records a build of ./app whose hot function has that name.
record_build() {
	${CC:-cc} -O1 "-Dspin_in_file=$1" -o app "$TESTS/cli/spinner.c"
	expect 0 "${RECORD[@]}" "${@:2}" ./app 30
	rm app
}

# has_name NAME RECORDING
has_name() {
	names -i "$2" >found
	holds found "^$1$"
}

test_an_archive_stays_with_its_recording() {
	"${RECORD[@]}" true 2>said || skip "no perf events: $(<said)"
	record_build first --archive
	record_build second --archive
	has_name first perf.data.old
	has_name second perf.data
	mv perf.data.old kept.data
	record_build third --archive
	record_build fourth --archive
	record_build fifth
	has_name first kept.data
	has_name fourth perf.data.old
	same "$(echo *.tar)" "perf.data.old.1.symbols.tar perf.data.old.symbols.tar"
	expect 0 perfsift archive -i perf.data.old
	has_name fourth perf.data.old
}

test_a_container_that_still_runs() {
	require_container
	mkfifo started
	"${CONTAINED[@]}" 20 again >started &
	local outer=$! pid
	read -r _ <started
	for pid in /proc/[0-9]*; do
		! grep -qsP "^PPid:\t$outer$" "$pid/status" || break
	done
	pid=${pid#/proc/}
	grep -qP "^PPid:\t$outer$" "/proc/$pid/status" || fail "the container is gone"
	# shellcheck disable=SC2064 # it is this pid that is meant
	trap "kill -KILL $pid" EXIT
	expect 0 "${RECORD[@]}" -p "$pid" sleep 1
	expect 0 perfsift archive -o by-name.tar
	perfsift archive -o - 2>/dev/null | cmp - by-name.tar
	trap - EXIT
	kill -KILL "$pid"
	wait "$outer" || true
	require_names_from by-name.tar
}

test_the_status_is_still_the_commands() {
	"${RECORD[@]}" true 2>said || skip "no perf events: $(<said)"
	expect 1 "${RECORD[@]}" -q -o other.data --archive=other.tar false
	tar tf other.tar >listed
	holds listed index
	refused 2 'give -o a file' "${RECORD[@]}" -o - --archive true
}

run_tests
