# Bash completion for profile_ctl. Commands and options come from its --help.
# shellcheck shell=bash

_profile_ctl_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$word")
}

_profile_ctl_offer_files() {
    compopt -o filenames 2>/dev/null
    _profile_ctl_offer -f
}

# Bash splits --option=value into three words. Succeeds if the option takes a value.
_profile_ctl_offer_values() {
    case $1 in
    -m | --mode)
        local start=${word%"${word##*,}"}
        word=${word##*,}
        _profile_ctl_offer -P "$start" -W 'accum log stream paused'
        ;;
    -s | --sort) _profile_ctl_offer -W 'busy self rate avg p50 p99 max name' ;;
    --format) _profile_ctl_offer -W 'table csv json' ;;
    --buckets) _profile_ctl_offer -W '1 2 4 8 16' ;;
    -o | --output) _profile_ctl_offer_files ;;
    -d | --interval | -n | --count | -p | --port | --max-names) ;;
    *) return 1 ;;
    esac
}

_profile_ctl() {
    local tool=${COMP_WORDS[0]} command=${COMP_WORDS[1]}
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    COMPREPLY=()
    if [ "$word" = = ]; then
        word=
    elif [ "$previous" = = ]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if [ "$COMP_CWORD" = 1 ]; then
        _profile_ctl_offer -W "$("$tool" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ $previous != -- && " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        _profile_ctl_offer_files
    elif _profile_ctl_offer_values "$previous"; then
        return
    elif [[ $word == -* ]]; then
        _profile_ctl_offer -W "$("$tool" "$command" --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')"
    elif [ "$command" = run ]; then
        [[ $word == */* ]] || _profile_ctl_offer -c
        _profile_ctl_offer_files
    elif [ "$command" != list ]; then
        _profile_ctl_offer -W "$("$tool" list --format=csv 2>/dev/null | grep -oE '^[0-9]+')"
        [ ${#COMPREPLY[@]} -gt 0 ] || _profile_ctl_offer_files
    fi
}

complete -F _profile_ctl profile_ctl
