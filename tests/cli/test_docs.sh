#!/usr/bin/env bash
# The manual tells the truth: its examples run, its transcripts are exact, its links lead somewhere, and each
# command's page describes its options.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

root=$(dirname "$TESTS")

pages=("$root"/README.md "$root"/doc/{,contributing/}*.md)

# A page's console blocks hold commands after `$ `, each followed by its output. A command that ends in `|` goes on in
# the next line. Prints the page with fresh output.
replay() {
	local line command in_block=false
	while IFS= read -r line; do
		if $in_block && [[ $line == '$ '* ]]; then
			echo "$line"
			command=${line#$ }
			while [[ $line == *'|' ]] && IFS= read -r line; do
				echo "$line"
				command+=${line#>}
			done
			eval "$command" 2>/dev/null </dev/null
		elif ! $in_block || [[ $line == '```' ]]; then
			echo "$line"
			[[ $line == '```console' ]] && in_block=true || in_block=false
		fi
	done <"$1"
}

test_transcripts_are_exact() {
	local page transcripts
	ln -s "$TESTS" tests
	mapfile -t transcripts < <(grep -l '^```console' "${pages[@]}")
	((${#transcripts[@]})) || fail "no page has a transcript"
	for page in "${transcripts[@]}"; do
		replay "$page" >fresh
		[[ ! ${UPDATE-} ]] || cp fresh "$page"
		diff -u "$page" fresh || fail "if this is meant, run: make check ONLY=docs UPDATE=1"
	done
}

test_examples_on_fixtures_run() {
	local example examples
	ln -s "$TESTS" tests
	mapfile -t examples < <(sed -n 's/^    \(perfsift .*tests\/fixtures.*\)/\1/p' "$root"/doc/*.md)
	((${#examples[@]})) || fail "no page has an example"
	for example in "${examples[@]}"; do
		expect 0 eval "$example"
	done
}

# The anchors that GitHub makes of a page's headings.
anchors() {
	sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

test_links_lead_to_a_page_and_a_heading() {
	local page link file
	grep -HoP '\]\(\K[^)]+' "${pages[@]}" "$root"/CHANGELOG.md >links
	while IFS=: read -r page link; do
		file=${page%/*}/${link%#*}
		[[ $link != '#'* ]] || file=$page
		if [[ ! -f $file ]] || { [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <(anchors "$file"); }; then
			echo "${page#"$root"/} leads to $link"
		fi
	done <links >broken
	[[ ! -s broken ]] || fail "$(<broken)"
}

test_every_command_and_option_is_documented() {
	local command words option missing=
	while read -r command; do
		read -ra words <<<"$command"
		grep -qE "(\`|perfsift )$command\b" "$root"/doc/*.md || missing+=" '$command'"
		while read -r option; do
			grep -qE -- "$option([^a-z-]|$)" "$root"/doc/*.md || missing+=" '$command $option'"
		done < <(perfsift "${words[@]}" --help | sed -n 's/^  .... *\(--[a-zA-Z-]*\).*/\1/p')
	done < <(perfsift --help | sed -n '/^commands:/,/^$/ s/^  \([a-z]*\( [a-z]\+\)\?\)  .*/\1/p')
	[[ ! $missing ]] || fail "doc/ does not mention$missing"
}

run_tests
