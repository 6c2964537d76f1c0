#!/usr/bin/env bash
# Programs that are rebuilt, deleted or moved in memory, and programs without frame pointers.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

RECORD=(perfsift record -q -e cpu-clock:u -c 1000000)
export PERF_BUILDID_DIR=/nonexistent
unset DEBUGINFOD_URLS

# build FILE NAME [FLAG]...: its hot function has that name.
build() {
	needs_event cpu-clock:u
	${CC:-cc} -O1 "-DHOT=$2" "${@:3}" -o "$1" "$TESTS/toolchains/busy.c"
}

# hottest [OPTION]...: the names that have a fifth of the samples or more.
hottest() {
	perfsift script -G -F ip,sym "$@" 2>err |
		awk '{ count[$2]++ } END { for (name in count) if (count[name] * 5 >= NR) print name }' | sort | xargs
}

# start COMMAND...: leaves its pid in $pid, once it has printed a line.
start() {
	mkfifo started
	"$@" >started &
	pid=$!
	# shellcheck disable=SC2064 # it is this pid that is meant
	trap "kill $pid 2>/dev/null || true" EXIT
	read -r _ <started
}

stop() {
	kill "$pid"
	wait "$pid" || true
	trap - EXIT
}

test_a_rebuilt_program_is_rejected_even_if_the_recording_is_newer() {
	build app first
	"${RECORD[@]}" -B ./app 50 >/dev/null
	same "$(hottest)" first
	build app never_ran
	touch perf.data
	same "$(hottest)" '[unknown]'
	holds err '/app .*the file has changed'
	same "$(hottest -i - < <(cat perf.data))" '[unknown]'
	same "$(hottest --symfs /) $(hottest --symbol-path app)" 'never_ran never_ran'
}

test_a_program_that_was_overwritten_in_place_is_rejected() {
	build older never_ran
	build app first
	"${RECORD[@]}" -B ./app 50 >/dev/null
	"${RECORD[@]}" -B -k perf -o undated.data ./app 50 >/dev/null
	same "$(hottest -i - < <(cat undated.data))" first
	sleep 1.1
	cp -p older app
	same "$(hottest) $(hottest -i undated.data)" '[unknown] [unknown]'
	same "$(hottest -i - < <(cat perf.data))" '[unknown]'
}

test_a_program_that_is_rebuilt_during_the_recording() {
	local script='./app 80; mv new app; ./app 80' perf
	build one first
	build two second
	cp one app
	cp two new
	"${RECORD[@]}" -B sh -c "$script" >/dev/null
	same "$(hottest)" '[unknown] second'
	expect 0 perfsift archive
	rm app
	same "$(hottest)" '[unknown] second'
	for perf in $(perfs); do
		rm -f app perf.data*
		cp one app
		cp two new
		"$perf" record -q -N -e cpu-clock:u -c 1000000 sh -c "$script" >/dev/null
		[[ $(hottest) =~ ^(\[unknown\]|first)\ second$ ]] || fail "with $perf: $(hottest)"
	done
}

test_a_link_in_the_cache_of_perf_is_no_change() {
	local perf
	for perf in $(perfs); do
		rm -rf app cache
		build app first
		"${RECORD[@]}" -B ./app 50 >/dev/null
		"$perf" --buildid-dir "$PWD/cache" buildid-cache -a app
		same "$(stat -c %h app)" 2
		same "$(PERF_BUILDID_DIR=$PWD/cache hottest)" first
	done
}

test_the_kernel_has_names_without_its_build_id() {
	local perf command=(dd if=/dev/urandom of=/dev/null bs=1M count=100 status=none)
	needs_event cpu-clock:k
	grep -q '^0*[1-9a-f].* _etext$' /proc/kallsyms || skip "the kernel's addresses are hidden"
	perfsift record -q -B -e cpu-clock:k "${command[@]}"
	[[ $(hottest) =~ ^[a-z_] ]] || fail "$(<err)"
	for perf in $(perfs); do
		"$perf" record -q -e cpu-clock:k -o - "${command[@]}" >perf.data
		[[ $(hottest) =~ ^[a-z_] ]] || fail "with $perf: $(<err)"
	done
	# Another build of the kernel: the size of the mapping is 16 bytes before its name.
	perfsift record -q -B -e cpu-clock:k "${command[@]}"
	printf '\1\1\0\20' | dd of=perf.data bs=1 conv=notrunc status=none \
		seek=$(($(grep -abo -m1 '\[kernel.kallsyms\]_' perf.data | head -1 | cut -d: -f1) - 16))
	same "$(hottest)" '[unknown]'
}

test_the_file_of_a_killed_perf_is_known_to_be_of_this_machine() {
	local perf
	needs_event cpu-clock:u
	cat >clock.c <<-'END'
		#include <time.h>
		int main(void) { for (time_t end = time(0) + 3; time(0) < end;) continue; }
	END
	${CC:-cc} -O1 clock.c -o clock
	for perf in $(perfs); do
		rm -f perf.data copy.data
		timeout -s KILL 2 "$perf" record -q -o perf.data -m 1 -e cpu-clock:u ./clock || true
		perfsift script -F ip,sym,dso >out 2>err
		holds out 'time \(\[vdso\]\)'
		cp perf.data copy.data
		perfsift script -F ip,sym,dso -i copy.data >out 2>err
		holds out '\[unknown\] \(\[vdso\]\)'
	done
}

test_a_reinstalled_program_is_found_by_its_build_id() {
	build app first
	start ./app 20000
	cp app new
	mv new app
	"${RECORD[@]}" -p "$pid" sleep 0.3
	stop
	same "$(hottest)" first
}

test_a_replaced_program_is_read_and_packed_from_its_process() {
	build app first
	start ./app 20000
	build new never_ran
	mv new app
	"${RECORD[@]}" -o later.data -p "$pid" sleep 0.3
	"${RECORD[@]}" -o bare.data -B -p "$pid" sleep 0.3
	same "$(hottest -i later.data) $(hottest -i bare.data)" 'first first'
	expect 0 perfsift archive -i later.data
	"${RECORD[@]}" --archive -p "$pid" sleep 0.3
	stop
	same "$(hottest) $(hottest -i later.data) $(hottest -i bare.data)" 'first first [unknown]'
}

test_programs_that_are_gone_before_the_recording_ends_are_packed() {
	local options
	for options in -q -B; do
		build app first
		build new second
		"${RECORD[@]}" "$options" --archive sh -c './app 400; mv new app; ./app 400; rm app' >/dev/null
		same "$(hottest)" 'first second'
	done
}

test_text_in_anonymous_memory() {
	build app first -fno-toplevel-reorder '-DPADDING="0x400000"'
	"${RECORD[@]}" ./app 100 >/dev/null
	same "$(hottest)" first
	"${RECORD[@]}" -d ./app 100 >/dev/null
	same "$(hottest)" first
	start ./app 20000
	"${RECORD[@]}" -p "$pid" sleep 0.3
	same "$(hottest)" first
}

test_broken_stacks_get_a_command_that_works() {
	local command
	[[ $(uname -m) == x86_64 ]] || skip "other processors keep frame pointers"
	build 'my app' first -fomit-frame-pointer
	"${RECORD[@]}" -g './my app' 100 >/dev/null
	for command in report script flamegraph 'export -o out.db' 'timeline -o out.html'; do
		# shellcheck disable=SC2086 # its words
		expect 0 perfsift $command
		holds err 'for lack of frame pointers' '/my app$' -fno-omit-frame-pointer
	done
	expect 0 sh -c "$(sed -n 's/.*record again with://p' err)"
	expect 0 perfsift flamegraph
	holds out 'main;middle;first '
	! grep 'frame pointers' err || fail "a false alarm"
}

test_whole_stacks_raise_no_alarm() {
	local flags
	for flags in -O0 -O2 '-O2 -static'; do
		# shellcheck disable=SC2086 # its words
		build app first -fno-omit-frame-pointer $flags
		"${RECORD[@]}" -g ./app 60 >/dev/null
		"${RECORD[@]}" -o short.data --call-graph fp,1 ./app 60 >/dev/null
		{ perfsift report && perfsift script --max-stack 1 && perfsift report -i short.data; } >out 2>err
		! grep 'frame pointers' err || fail "a false alarm with $flags"
	done
}

run_tests
