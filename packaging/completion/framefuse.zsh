#compdef framefuse
# The program knows its own commands, flags, filters and presets, so this only asks it.
local line result=1
local -a described
for line in ${(f)"$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
  if [[ $line == files ]]; then
    _files && result=0
  else
    described+=("${${line/$'\t'/:}%:}")
  fi
done
_describe framefuse described && result=0
return result
