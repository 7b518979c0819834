"""`pumice completion`: a script for each shell, and the answers that it asks for."""

from contextlib import suppress

import click
from click.shell_completion import ShellComplete, split_arg_string

from pumice.cli.invocation import Invocation, command

# Click's own scripts break `path::Symbol` apart in bash, cut a title at a comma in fish, and put
# a space after a folder. These pass the line up to the cursor, and get a row for each candidate:
# the whole word, the part that is not typed yet, and a description.
_SCRIPTS = {
    "bash": r"""_pumice() {
    local word rest about described=()
    COMPREPLY=()
    while IFS=$'\x1f' read -r word rest about; do
        [[ $rest ]] && printf -v rest %q "$rest"
        COMPREPLY+=("$2$rest")
        described+=("$2$rest${about:+  $about}")
        [[ $word == */ || $word == *:: ]] && compopt -o nospace 2>/dev/null
    done < <(command pumice completion bash --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
    # Bash has no descriptions, but a second Tab only lists the words, and inserts none.
    if ((${#COMPREPLY[@]} > 1 && COMP_TYPE == 63)); then COMPREPLY=("${described[@]}"); fi
}
complete -F _pumice pumice
""",
    "zsh": r"""#compdef pumice
_pumice() {
    local word rest about line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX"
    local -a whole partial
    command pumice completion zsh --line="$line" 2>/dev/null |
        while IFS=$'\x1f' read -r word rest about; do
            if [[ $word == */ || $word == *:: ]]; then
                partial+=("$word")
            else
                whole+=("${${word//\\/\\\\}//:/\\:}${about:+:$about}")
            fi
        done
    compadd -S '' -a partial
    _describe -V pumice whole
    ((compstate[nmatches]))
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _pumice; else compdef _pumice pumice; fi
""",
    "fish": r"""function __pumice_complete
    set -l line (commandline -cp | string collect)
    for row in (command pumice completion fish --line="$line" 2>/dev/null)
        set -l parts (string split -- \x1f $row)
        printf '%s\t%s\n' $parts[1] $parts[3]
    end
end
complete --command pumice --no-files --keep-order --arguments '(__pumice_complete)'
""",
}


@command()
@click.argument("shell", type=click.Choice(list(_SCRIPTS)), metavar="SHELL")
@click.option("--line", hidden=True)
def completion(call: Invocation, shell: str, line: str | None) -> None:
    """Print the script that completes commands in bash, zsh or fish.

    It also completes options, ids, settings and anchors. Add one line to the shell's settings:

    \b
      ~/.bashrc                   eval "$(pumice completion bash)"
      ~/.zshrc, after compinit    eval "$(pumice completion zsh)"
      ~/.config/fish/config.fish  pumice completion fish | source
    """
    if line is None:
        script = _SCRIPTS[shell]
        call.answer({"shell": shell, "script": script}, lambda _: click.echo(script, nl=False))
        return
    # Whatever is wrong, the command itself will say so. Here it would garble the prompt.
    with suppress(Exception):
        click.echo("".join(_rows(line)), nl=False)


def _rows(line: str) -> list[str]:
    # Without a letter added, splitting would drop a last word that is still empty.
    _, *before, word = split_arg_string(f"{line}x")
    word = word[:-1]
    option = word[: word.find("=") + 1] if word.startswith("--") else ""
    root = click.get_current_context().find_root().command
    rows = []
    for item in ShellComplete(root, {}, "pumice", "").get_completions(before, word):
        whole = f"{option}{item.value}"
        about = "".join(c if c.isprintable() else " " for c in item.help or "")
        if whole.isprintable() and whole.startswith(word):
            rows.append(f"{whole}\x1f{whole[len(word) :]}\x1f{about}\n")
    return rows
