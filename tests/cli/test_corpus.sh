#!/usr/bin/env bash
# Recordings from other machines, in the folder $CORPUS. Its MANIFEST.tsv gives each file and its samples.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# each_file FUNCTION: calls it with a path and its number of samples.
each_file() {
	local file samples count=0
	[[ ${CORPUS-} ]] || skip "no CORPUS= was given"
	while IFS=$'\t' read -r -u 3 file samples _; do
		"$1" "$CORPUS/$file" "$samples"
		count=$((count + 1))
	done 3< <(tail -n +2 "$CORPUS/MANIFEST.tsv")
	((count)) || fail "$CORPUS/MANIFEST.tsv lists no files"
}

count_with_info() {
	expect 0 perfsift info -i "$1" --format json
	same "$1: $(jq .samples out)" "$1: $2"
	expect 0 perfsift info -i - --format json < <(cat "$1")
	same "$1: $(jq .samples out)" "$1: $2"
}

count_with_dump() {
	expect 0 perfsift dump -i "$1" --format json
	same "$1: $(grep -c '"type":"SAMPLE"' out)" "$1: $2"
	expect 0 perfsift dump -i "$1" --format json --sorted
	same "$1: $(jq -n '[inputs | select(.type == "SAMPLE") | 1] | length' out)" "$1: $2"
}

list_events() {
	expect 0 perfsift evlist -v -i "$1"
	holds out sample_type
}

export_soundly() {
	expect 0 perfsift export --no-itrace -i "$1" -o trace.db
	same "$1: $(sqlite3 trace.db 'PRAGMA integrity_check')" "$1: ok"
	same "$1: $(sqlite3 trace.db 'SELECT count(*) > 0 FROM samples WHERE id')" "$1: $(($2 > 0))"
}

test_info_counts_the_samples() {
	each_file count_with_info
}

test_dump_shows_the_samples_in_either_order() {
	each_file count_with_dump
}

test_evlist_shows_the_attrs() {
	each_file list_events
}

test_export_makes_a_sound_database() {
	each_file export_soundly
}

run_tests
