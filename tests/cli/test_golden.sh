#!/usr/bin/env bash
# Each line of tests/golden/commands still prints what its golden file holds. UPDATE=1 rewrites the files.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

golden=$TESTS/golden

# Standard output, then any warnings and any exit status but 0.
transcript() {
	local status=0
	eval "$1" 2>err || status=$?
	sed 's/^/[stderr] /' err
	((status == 0)) || echo "[exit status $status]"
}

compare() {
	[[ $1 != annotate || ${ZYDIS-} != no ]] || skip "the build has no Zydis"
	transcript "$2" >out
	if [[ ${UPDATE-} ]]; then
		cp out "$golden/$1.txt"
	fi
	diff -u "$golden/$1.txt" out || fail "if this is meant, run: make check ONLY=golden UPDATE=1"
}

no_file_is_left_over() {
	local file
	for file in "$golden"/*.txt; do
		grep -q "^$(basename "$file" .txt) " "$golden/commands" || fail "no command makes $file"
	done
}

mapfile -t rows < <(grep '^[a-z]' "$golden/commands")
echo "1..$((${#rows[@]} + 1))"
for i in "${!rows[@]}"; do
	read -r name line <<<"${rows[i]}"
	run_test $((i + 1)) "$name" compare "$name" "$line"
done
run_test $((${#rows[@]} + 1)) no_file_is_left_over no_file_is_left_over
