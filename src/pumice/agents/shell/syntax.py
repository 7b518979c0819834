"""A command line cut into its commands."""

# Longest first, so that `&&` is not read as two of `&`.
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", ">&", "<&", "&>", ">|", "<", ">")
_OPERATORS = (*_REDIRECTIONS, "&&", "||", "|&", "|", "&", ";", "\n")
_SYNONYMS = {"\n": ";", "|&": "|"}
_SPECIAL = "<>&|;\n"
_OUTPUTS = (">", ">>", ">|", "&>", "&>>")
_MAX_WORDS = 5000
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")"}


class Command:
    """Words, and the operator that ends them: `;`, `&`, `&&`, `||` or `|`."""

    def __init__(self, words: list[str], operator: str, writes: list[str]) -> None:
        self.words = words
        self.operator = operator
        self.writes = writes
        """The files that its output is redirected to."""


def commands(line: str) -> list[Command]:
    """Return the commands, less redirections. A subshell reads as `sh -c`, and bad syntax as []."""
    found: list[Command] = []
    words: list[str] = []
    delimiters: list[str] = []
    writes: list[str] = []
    at, count, redirection = 0, 0, ""
    while at < len(line):
        if line[at] in " \t\r":
            at += 1
        elif line.startswith("\\\n", at):
            at += 2
        elif line[at] == "#":
            at = _line_end(line, at)
        elif line[at] in _SPECIAL:
            operator = next(o for o in _OPERATORS if line.startswith(o, at))
            at += len(operator)
            if operator in _REDIRECTIONS:
                redirection = operator
            elif words:
                found.append(Command(words, _SYNONYMS.get(operator, operator), writes))
                words, writes = [], []
            if operator == "\n":
                at, delimiters = _past_documents(line, at, delimiters), []
        else:
            start = at
            word, at = _word(line, at)
            if at > len(line) or (count := count + 1) > _MAX_WORDS:
                return []
            if redirection in _OUTPUTS and word not in ("/dev/null", "$null"):
                writes.append(word)
            if redirection in ("<<", "<<-"):
                delimiters.append(word)
            elif line[start] == "(" and not (words or redirection):
                words = ["sh", "-c", word[1:-1]]
            elif not (redirection or (word.isdigit() and line.startswith(("<", ">"), at))):
                words.append(word)
            redirection = ""
    return [*found, Command(words, ";", writes)] if words else found


def _word(line: str, at: int) -> tuple[str, int]:
    """Return the word that starts here and its end, which is past the line if a quote is open."""
    parts = []
    while at < len(line) and (character := line[at]) not in _SPECIAL and character not in " \t\r":
        end = at + 1
        if character in _CLOSERS:
            end = _closing(line, at) + 1
            if character == '"':
                parts.append(line[at + 1 : end - 1].replace('\\"', '"'))
            else:
                parts.append(line[at + 1 : end - 1] if character == "'" else line[at:end])
        elif character == "\\" and not _starts_name(line[end : end + 1]):
            parts.append(line[end : end + 1].strip("\n"))
            end += 1
        else:
            parts.append(character)
        at = end
    return "".join(parts), at


def _starts_name(character: str) -> bool:
    # Before a name, a backslash is far more often a Windows path than an escape.
    return character.isalnum() or character in "._"


def _closing(line: str, at: int) -> int:
    awaited = [_CLOSERS[line[at]]]
    while awaited and (at := at + 1) < len(line):
        if line[at] == awaited[-1]:
            awaited.pop()
        elif line[at] == "\\" and awaited[-1] != "'":
            at += 1
        elif line[at] in _CLOSERS and awaited[-1] == ")":
            awaited.append(_CLOSERS[line[at]])
    return at


def _past_documents(line: str, at: int, delimiters: list[str]) -> int:
    for delimiter in delimiters:
        while at < len(line):
            start, at = at, _line_end(line, at) + 1
            if line[start:at].strip() == delimiter:
                break
    return at


def _line_end(line: str, at: int) -> int:
    end = line.find("\n", at)
    return len(line) if end < 0 else end
