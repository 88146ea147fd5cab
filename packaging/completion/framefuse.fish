# The program knows its own commands, flags, filters and presets, so this only asks it.
function __framefuse_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l last (commandline --current-token --cut-at-cursor)
    for line in ($words[1] --complete $words[2..] (string trim --left --chars "'\"" -- "$last") 2>/dev/null)
        if test "$line" = files
            __fish_complete_path "$last"
        else
            echo $line
        end
    end
end
complete --command framefuse --no-files --arguments '(__framefuse_complete)'
