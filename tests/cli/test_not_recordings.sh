#!/usr/bin/env bash
# What is no recording gets one line that says what it is and what to do.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# refused_by_all INPUT PATTERN...
refused_by_all() {
	local command
	for command in info evlist dump "sched latency" "export -o trace.db"; do
		# shellcheck disable=SC2086 # the command is several words
		refused 1 "$1" "${as_user[@]}" perfsift $command -i "$1"
		holds err "${@:2}"
	done
	[[ ! -e trace.db ]] || fail "export left a file"
}
as_user=()

test_a_missing_file() {
	refused_by_all absent.data 'No such file|does not exist'
}

test_an_empty_file() {
	: >nothing.data
	refused_by_all nothing.data empty record
	refused 1 empty perfsift info -i - < <(:)
}

test_a_text_file() {
	echo '  bash  4569 [000]  1504.098252: sched:sched_switch: prev_comm=bash prev_pid=4569' >script.out
	refused_by_all script.out text 'perf\.data'
	refused 1 text perfsift info -i - < <(cat script.out)
}

test_a_program() {
	cp "$BASH" a.out
	refused_by_all a.out program 'perf\.data'
}

test_bytes_of_no_known_kind() {
	tail -c +9 fixtures/late-wakeup.data >headless
	refused_by_all headless 'not a .*(recording|perf\.data)'
}

test_a_folder_that_is_no_recording() {
	mkdir photos
	refused_by_all photos 'folder|directory' data
}

test_an_unreadable_file() {
	install -m 0 fixtures/late-wakeup.data private.data
	# Root can read anything, unless it gives that up.
	if ((EUID == 0)); then
		as_user=(setpriv "--bounding-set=-dac_override,-dac_read_search" "--inh-caps=-all")
		"${as_user[@]}" true || skip "root cannot drop its capabilities here"
	fi
	refused_by_all private.data '[Pp]ermission' 'sudo|chown|chmod'
}

test_a_gzip_file() {
	gzip <fixtures/late-wakeup.data >packed
	refused_by_all packed gzip 'gunzip|zcat|gzip -d'
	refused 1 gzip perfsift info -i - < <(cat packed)
	expect 0 perfsift info -i - < <(gzip -dc <packed)
}

test_a_zstd_file() {
	zstd -q <fixtures/late-wakeup.data >packed
	refused_by_all packed 'unzstd|zstdcat|zstd -d'
}

test_a_tar_archive() {
	tar cf packed -C fixtures late-wakeup.data
	refused_by_all packed 'tar -?x'
}

run_tests
