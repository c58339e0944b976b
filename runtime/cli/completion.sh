# shellcheck shell=bash
# Completes `troupe` from its own --help, so it is never out of date.
_troupe() {
  local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} choices='' listed=''
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n 's/^  troupe \([a-z][a-z]*\).*/\1/p')
  elif ((COMP_CWORD == 2)) && [[ $command == run || $command == crds || $command == rbac ]]; then
    [[ $word != *,* ]] || listed=${word%,*},
    choices=$("$program" --help | sed -n '/^Families:/,$s/^  \([a-z]*\) .*/\1/p')
  elif ((COMP_CWORD == 2)) && [[ $word != -* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | sed -n "s/.*troupe $command \([a-z][a-z|]*\).*/\1/p" | tr '|' ' ')
  elif [[ $word == -* ]]; then
    local asked=("$command")
    if ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[2]} != -* ]]; then asked+=("${COMP_WORDS[2]}"); fi
    choices=$("$program" "${asked[@]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z0-9.-]*[a-z0-9]' | sort -u)
  fi
  # shellcheck disable=SC2207 # zsh has no mapfile, and no choice holds a space.
  COMPREPLY=($(compgen -P "$listed" -W "$choices" -- "${word#"$listed"}"))
}
complete -o default -F _troupe troupe
