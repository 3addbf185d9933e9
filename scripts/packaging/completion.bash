# bash completion for @PROGRAM@, which works out the candidates from its own option tables.

_@FUNCTION@() {
	local words reply word value found=()
	# Not COMP_WORDS, which is also split at = and :. The letter keeps a last word that is empty.
	# shellcheck disable=SC2162 # a backslash quotes
	read -a words <<<"${COMP_LINE:0:COMP_POINT}x"
	words[-1]=${words[-1]%x}
	word=${words[-1]} value=${words[-1]#--*=}

	local program=${words[0]/#\~\//$HOME/}
	mapfile -t reply < <("$program" --complete -- "${words[@]:1}" 2>/dev/null)
	case ${reply[0]-} in
	files)
		compopt -o filenames
		mapfile -t found < <(compgen -f -P "${word%"$value"}" -- "${value#[\"\']}")
		;;
	programs)
		[[ $word != */* ]] || compopt -o filenames
		mapfile -t found < <(compgen -c -- "$word")
		;;
	events)
		value=${value##*[,\{]}
		mapfile -t found < <("$program" list --raw-dump 2>/dev/null | tr -s ' ' '\n' |
			awk -v typed="$value" -v before="${word%"$value"}" 'substr($0, 1, length(typed)) == typed { print before $0 }')
		;;
	esac
	reply=("${reply[@]:1}")
	found+=("${reply[@]%%$'\t'*}")

	# Readline replaces only $2, the part after the last = or :.
	local kept=
	[[ $word != *[=:]* || $word != *"$2" ]] || kept=${word%"$2"}
	COMPREPLY=("${found[@]#"$kept"}")
}

complete -F _@FUNCTION@ @PROGRAM@
