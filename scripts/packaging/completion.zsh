#compdef @PROGRAM@
# zsh completion for @PROGRAM@, which works out the candidates from its own option tables.

local program=${${(Q)words[1]}/#\~\//$HOME/} result=1 expl
local -a reply offers events

reply=("${(@f)$($program --complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
offers=("${(@)${(@)reply[2,-1]}/$'\t'/:}")
_describe -t words '@PROGRAM@' offers && result=0

compset -P 1 '--*='
case $reply[1] in
files)
	_files && result=0
	;;
programs)
	_command_names -e && result=0
	;;
events)
	compset -P '*[,{]'
	events=(${=$($program list --raw-dump 2>/dev/null)})
	_wanted events expl event compadd -a events && result=0
	;;
esac
return result
