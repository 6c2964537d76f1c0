#!/usr/bin/env bash
# Every command on recordings of a few kilobytes that ask for as much time and memory as they can.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# worst_of_all FILE: tries every command, and prints the slowest and the largest. A refusal is an answer.
worst_of_all() {
	local line words us kib

	ln -sf "$1" perf.data
	while read -r line; do
		mapfile -t words < <(xargs printf '%s\n' <<<"$line")
		rm -rf out.*
		measure figures perfsift "${words[@]}" >/dev/null 2>stderr </dev/null || (($? == 1)) ||
			{ cat stderr >&2; echo "failed: $line" >&2; exit 1; }
		read -r us kib _ <figures
		printf '%s\t%s\t%s\n' "$us" "$kib" "$line"
	done <commands >all-figures
	IFS=$'\t' read -r us _ line < <(sort -k1,1nr all-figures)
	target "${line:0:26}, ms" "$(calc "$us / 1000")" '<' 1000
	IFS=$'\t' read -r _ kib line < <(sort -k2,2nr all-figures)
	target "${line:0:26}, MB" "$(calc "$kib * 1024 / 1e6")" '<' 256
}

fixtures=$(realpath "$(dirname "$0")/../fixtures")
rm -rf extremes
mkdir extremes
cd extremes
ln -s "$fixtures" fixtures
ln -s ../verdicts verdicts
gen-extremes >commands
for file in *.data; do
	heading "limits: ${file%.data}, $(wc -c <"$file") bytes"
	worst_of_all "$file"
done
