# Completes kuntur and the condor_* commands. The build puts the tables that this reads above it.
local command=${(k)links[(r)$service]} first=2 name dashes=-
local -a choices

[[ -z $command ]] && command=$words[2] first=3
[[ $PREFIX == --* ]] && dashes=--
if (( CURRENT < first )) || [[ $command == help ]]; then
    for name in ${(k)summaries}; do
        choices+=("$name:$summaries[$name]")
    done
    (( CURRENT < first )) && choices+=("help:Show a command's examples and usual flags")
    _describe -t commands command choices
elif (( ${words[(i)--]} < CURRENT )); then
    _files
elif [[ $PREFIX == -* ]]; then
    choices=($dashes${(f)^flags[$command]})
    _describe -t flags flag choices
elif (( CURRENT == first )) && [[ -n $verbs[$command] ]]; then
    compadd -- ${=verbs[$command]}
else
    _files
fi
