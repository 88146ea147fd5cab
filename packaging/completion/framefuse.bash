# shellcheck shell=bash
# The program knows its own commands, flags, filters and presets, so this only asks it.
_framefuse() {
  local word last=$2 program=${1/#\~\//$HOME/}
  COMPREPLY=()
  while IFS= read -r word; do
    if [[ $word == files ]]; then
      compopt -o filenames 2>/dev/null
      mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$last")
    else
      COMPREPLY+=("${word%%$'\t'*}")
    fi
  done < <("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$last" 2>/dev/null)
}
complete -F _framefuse framefuse
