"""The keywords that open a section. A variable or a constraint may have the name of one."""

from psvopt.formats.models.lp.tokens import Kind, Tokens

# Each section with its spellings. Those in capitals are refused, and have their names in MPS.
_SPELLINGS = {
    "minimise": ("min", "minimize", "minimise", "minimum"),
    "maximise": ("max", "maximize", "maximise", "maximum"),
    "rows": ("subject to", "such that", "st", "s.t.", "st.", "s.t", "lazy constraints"),
    "bounds": ("bounds", "bound"),
    "integer": ("general", "generals", "gen", "integer", "integers", "int"),
    "binary": ("binary", "binaries", "bin"),
    "semi-continuous": ("semi - continuous", "semi-continuous", "semi", "semis"),
    "SOS": ("sos",),
    "USERCUTS": ("user cuts",),
    "GENCONS": ("general constraints", "general constraint", "gencons"),
    "PWLOBJ": ("pwlobj", "pwl"),
    "end": ("end",),
}
_SECTIONS = {tuple(it.split()): section for section, each in _SPELLINGS.items() for it in each}
KEYWORDS = frozenset(words[0] for words in _SECTIONS)


def heading(tokens: Tokens) -> tuple[str, int] | None:
    """The section that the next tokens open, if they do, and how many they are."""
    if tokens.next.text.lower() not in KEYWORDS or not tokens.may_be_heading:
        return None
    words = tuple(tokens.ahead(k).text.lower() for k in range(3))
    for count in (3, 2):
        if words[:count] in _SECTIONS:
            return _SECTIONS[words[:count]], count
    section, after = _SECTIONS.get(words[:1]), tokens.ahead(1)
    if section in ("minimise", "maximise"):
        return (section, 1) if tokens.last is tokens.next else None  # only at the start
    is_signed = after.kind is Kind.SIGN and section not in ("rows", "bounds")
    is_label = after.text == ":" and "." not in words[0]
    is_name = is_signed or is_label or after.kind is Kind.COMPARISON or words[1] == "free"
    return (section, 1) if section and not (is_name and after.line == tokens.next.line) else None


def take_heading(tokens: Tokens) -> str | None:
    section, count = heading(tokens) or (None, 0)
    for _ in range(count):
        tokens.take()
    is_alone = not tokens.starts_line and tokens.ahead(1).line != tokens.next.line
    is_level = count == 2 and is_alone and tokens.next.kind is Kind.NUMBER  # Lazy Constraints 2
    if section and (is_level or tokens.next.text == ":"):
        tokens.take()
    return section
