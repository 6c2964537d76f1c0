#!/usr/bin/env bash
# `go tool pprof` shows what `report`, `flamegraph` and the source say.
# shellcheck source=tests/readers/lib.sh
. "$(dirname "$0")/lib.sh"

export_profile() {
	command -v go >/dev/null || skip "there is no go"
	expect 0 perfsift export --format pprof -o profile.pb.gz "$@"
}

pprof() {
	go tool pprof -symbolize=none -unit=ns -nodefraction=0 "$@" profile.pb.gz
}

# top OPTION...: prints "name|flat|cumulative" for each function.
top() {
	pprof -top "$@" | sed -nE 's/^ *([0-9]+)(ns)? +\S+% +\S+% +([0-9]+)(ns)? +\S+%  ([^[<].*)/\5|\1|\3/p' |
		sed -E 's/ \((partial-)?inline\)\|/|/' | sort
}

total() {
	pprof -top "$@" | sed -nE 's/^Showing nodes accounting for ([0-9]+).*/\1/p'
}

# pprof sums the functions of one name, where report keeps them apart.
has_the_shares_of_report() {
	export_profile "$@"
	perfsift report --sort sym --no-inline --format json "$@" 2>/dev/null |
		jq -rs 'map(select(.sym)) | group_by(.sym)[] |
			"\(.[0].sym)|\(map(.period) | add)|\(map(.children_period) | add)"' | sort >wanted
	(($(wc -l <wanted) > 50)) || fail "too few functions: $(<wanted)"
	top -noinlines | diff wanted -
	same "$(total)" "$(perfsift script --format json -F period "$@" 2>/dev/null | jq -s 'map(.period) | add')"
}

test_the_shares_of_unwound_stacks() {
	has_the_shares_of_report -i fixtures/dwarf.data --symbol-path fixtures/load --kallsyms fixtures/kallsyms.zst
}

test_the_shares_of_call_chains() {
	has_the_shares_of_report -i fixtures/switch-events.data --symbol-path fixtures/load --kallsyms fixtures/kallsyms.zst
}

# has_the_stacks_of_flamegraph OPTION...: with the same time under each thread and function.
has_the_stacks_of_flamegraph() {
	export_profile --no-inline "$@"
	perfsift flamegraph --no-inline --format json "$@" 2>/dev/null >stacks
	same "$(total)" "$(jq -s 'map(.period) | add' stacks)"
	jq -rs 'map({period, name: (.stack | map(.sym) | unique[] | select(startswith("[") | not))}) | group_by(.name)[] |
		"\(.[0].name)|\(map(.period) | add)"' stacks | sort >wanted
	holds wanted '^schedule\|'
	top | cut -d'|' -f1,3 | sort | diff wanted -
	same "$(total -tagfocus "thread=^$THREAD$")" "$(jq -s "map(select(.comm == \"$THREAD\").period) | add" stacks)"
}

test_time_off_the_cpu() {
	THREAD='chain B' has_the_stacks_of_flamegraph --off-cpu -i fixtures/sched-8cpu-callchains.data --kallsyms fixtures/kallsyms.zst
	THREAD=flusher has_the_stacks_of_flamegraph --off-cpu --states D -i fixtures/stalls/request.data
	holds <(pprof -top) '^Type: off_cpu$'
}

# A damaged record makes the pass over a file start again. That over standard input never does.
test_a_pass_that_starts_again_gives_the_same_profile() {
	local first_samples_id=30424 options=(--format pprof --off-cpu --kallsyms fixtures/kallsyms.zst)
	cat fixtures/sched-8cpu-callchains.data >perf.data
	printf damaged! | dd of=perf.data bs=1 seek=$first_samples_id conv=notrunc status=none
	expect 0 perfsift export "${options[@]}" -o file.pb.gz
	holds err 'skipped the SAMPLE record'
	expect 0 perfsift export "${options[@]}" -o stream.pb.gz -i - <perf.data
	cmp file.pb.gz stream.pb.gz
}

test_wall_clock_time_and_its_labels() {
	local input=(-i fixtures/stalls/request.data)
	THREAD=worker has_the_stacks_of_flamegraph --wall "${input[@]}"
	holds <(pprof -top) '^Type: wall$'
	same "$(total -tagfocus host=guest)" "$(total)"
	same "$(total -tagfocus cgroup=/thumbnails -tagignore state=running)" \
		"$(perfsift offcpu "${input[@]}" --by cgroup --format json 2>/dev/null | jq 'select(.cgroup == "/thumbnails").at_least_ns')"
	same "$(total -tagfocus tid=184 -tagignore state=running)" \
		"$(perfsift offcpu "${input[@]}" --format json 2>/dev/null | jq 'select(.tid == 184).at_least_ns')"
}

# Each return address is on the line after its call.
test_lines_inlined_functions_and_mappings_of_a_real_program() {
	local mode address start offset
	needs_event cpu-clock:u
	cat >app.c <<-'END'
		static volatile long sink;
		__attribute__((noinline)) static void spin(long n) { while (n--) sink++; __asm__("" :: "r"(__builtin_frame_address(0))); }
		static inline __attribute__((always_inline)) void twice(void) {
			spin(30000000);
			spin(30000001);
		}
		int main(void) {
			twice();
			spin(30000002);
			return 0;
		}
	END
	gcc -O1 -g -fPIE -pie -fno-omit-frame-pointer -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 app.c -o app
	for mode in fp dwarf; do
		expect 0 perfsift record -q -e cpu-clock:u -F 4999 --call-graph $mode ./app
		export_profile
		same "$(pprof -top -lines -focus '^spin$' | sed -nE 's|.*%  (\w+) \S*app.c:([0-9]+)|\1:\2|p' | sort | xargs)" \
			'main:8 main:9 spin:2 twice:4 (inline) twice:5 (inline)'
	done
	holds <(pprof -top) '^File: app$'
	holds <(pprof -top) '^Build ID: 0123456789abcdef0123456789abcdef01234567$'
	pprof -raw >raw
	address=$(sed -nE 's/^ +[0-9]+: (0x\w+) M=1 twice \S+:5 .*/\1/p' raw)
	IFS='/ ' read -r _ start _ offset _ < <(grep -A 1 '^Mappings' raw | tail -n 1)
	holds <(addr2line -e app "$(printf %x $((address - start + offset)))") 'app.c:5$'
}

# As with a precise event, whose chain is taken a little later. Here nothing is mapped at the ip.
test_time_goes_to_the_ip_though_the_chain_begins_elsewhere() {
	gen-fields 100 1 fields.data
	export_profile -i fields.data
	pprof -top >top
	holds top '^ +100ns +100% .* <unknown>$' '^ +0 +0% .*program\]$'
}

test_names_that_are_not_text_and_a_pipe() {
	export_profile -i fixtures/dwarf.data
	perfsift export -i - --format pprof <fixtures/dwarf.data 2>/dev/null | cmp - profile.pb.gz
	pprof -tags >tags
	holds tags $'bad \xef\xbf\xbd\xef\xbf\xbd'
}

run_tests
