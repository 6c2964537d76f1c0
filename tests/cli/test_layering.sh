#!/usr/bin/env bash
# The rules of doc/contributing/architecture.md, held against the sources and against what they compile to.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

LAYERS=(reader decode sched offcpu export tools)
root=$(dirname "$TESTS")
built=$(dirname "$(command -v perfsift)")

# none WHAT: fails with its input, if there is any.
none() {
	local found
	found=$(cat)
	[[ ! $found ]] || fail "$1:"$'\n'"$found"
}

# objects FOLDER...: those of today's sources, relative to the build.
objects() {
	local object
	(cd "$root" && find "$@" -name '*.c') | sed 's/c$/o/' | while read -r object; do
		[[ ! -e $built/$object ]] || echo "$object"
	done
}

# symbols FOLDER...: prints "object type name" for the global symbols that they define or use.
symbols() {
	objects "$@" | (cd "$built" && xargs nm -A -g -P) | awk '{ print $1, $3, $2 }'
}

# Gives awk rank(path), which grows from layer to layer.
RANK='function rank(path) { sub(/\/.*/, "", path); return index(" '"${LAYERS[*]}"' tests ", " " path " ") }'

test_a_folder_includes_only_from_itself_and_below() {
	(cd "$root" && grep -r --include='*.[ch]' '^# *include *"' "${LAYERS[@]}") >includes
	awk -F'"' "$RANK"' rank($2) > rank($1) || $2 ~ /\.\.\//' includes | none "includes that go upwards"
}

test_a_folder_uses_only_symbols_from_itself_and_below() {
	symbols "${LAYERS[@]}" >all
	holds all ' T sift_recording_open$'
	awk "$RANK"' NR == FNR { if ($2 != "U") home[$3] = $1; next }
		$2 == "U" && $3 in home && rank(home[$3]) > rank($1)' all all | none "uses that go upwards"
}

test_no_subfolders_include_each_other_in_a_cycle() {
	(cd "$root" && grep -r --include='*.[ch]' '^# *include *"' "${LAYERS[@]}") |
		sed -nE 's|^(.*)/[^/]*:# *include *"(.*)/[^/]*".*|\1 \2|p' | sort -u >edges
	holds edges '^sched decode/pass$'
	expect 0 tsort edges
}

# mentions PATTERN FOLDER...: the source files there that match.
mentions() {
	(cd "$root" && grep -rlE --include='*.[ch]' "$@") || true
}

test_only_the_pass_loops_over_events_and_steers_the_compiler() {
	mentions 'sift_(recording|sampler)_(next|step)' "${LAYERS[@]:1}" >loops
	holds loops '^decode/pass/sampler.c$'
	# The recorder takes an inventory, and cannot link the pass without libdw and libipt.
	awk '!/^decode\/(pass\/|symbols\/inventory\.c$)/' loops | none "these read events themselves"
	mentions 'sift_synth|pt/synth/' sched offcpu export tools | none "these reach into the maker of samples"
	mentions 'SIFT_(HOT_LOOP|APART|OUT_OF_ORDER)' "${LAYERS[@]}" >steering
	holds steering '^decode/pass/loop.c$'
	awk '!/^(reader|decode\/pass)\//' steering | none "these are outside the reader and the pass"
}

# The exceptions hand each event to an output as it comes, and work nothing out.
test_export_and_tools_define_no_analyses() {
	mentions 'struct sift_analysis( +\w+ *=|\) *\{)' export tools >defining
	holds defining '^export/inject/rewriter.c$'
	awk '!/^(export\/(inject\/rewriter|lib\/recording)|tools\/commands\/(dump|script|sched_timehist))\.c$/' defining |
		none "these belong in decode/, sched/ or offcpu/"
}

test_only_tools_prints_handles_signals_or_exits() {
	local banned='std(in|out|err)|(__)?v?printf(_chk)?|puts|putchar|perror|v?(err|warn)x?|error|_?exit|_Exit|abort'
	symbols "${LAYERS[@]:0:5}" | awk '$2 == "U" && $3 ~ /^('"$banned"'|signal|sigaction|raise|kill)$/' |
		none "only tools/ may use these"
}

test_no_shell_is_run() {
	symbols "${LAYERS[@]}" | awk '$2 == "U" && $3 ~ /^(system|popen|wordexp)$/' | none "these run a shell"
}

test_memory_comes_from_sift_realloc() {
	symbols "${LAYERS[@]}" | awk '$1 != "reader/base/alloc.o:" && $2 == "U" &&
		$3 ~ /^(malloc|calloc|realloc|reallocarray|strn?dup|(__)?v?asprintf(_chk)?)$/' | none "these bypass it"
}

test_no_mutable_globals_below_tools() {
	objects "${LAYERS[@]:0:5}" | (cd "$built" && xargs objdump -t) |
		awk '/file format/ { object = $1 }
			/ O \.t?(data|bss)/ && !/\.data\.rel\.ro/ && $NF !~ /^(__|\.)/ { print object, $NF }' |
		none "these can be written"
}

test_the_generators_share_nothing_with_the_product() {
	(cd "$root" && grep -r '^# *include *"' tests/gen) | awk -F'"' '$2 !~ /^tests\//' | none "these come from it"
}

run_tests
