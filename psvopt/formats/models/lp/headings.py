"""The keywords that open a section. A variable or a constraint may have the name of one."""

from enum import Enum

from psvopt.formats.models.lp.tokens import Kind, Tokens


class Section(Enum):
    """Each with its spellings."""

    MINIMISE = ("min", "minimize", "minimise", "minimum")
    MAXIMISE = ("max", "maximize", "maximise", "maximum")
    CONSTRAINTS = ("subject to", "such that", "st", "s.t.", "st.", "s.t", "lazy constraints")
    BOUNDS = ("bounds", "bound")
    GENERAL = ("general", "generals", "gen", "integer", "integers", "int")
    BINARY = ("binary", "binaries", "bin")
    SEMI = ("semi - continuous", "semi-continuous", "semi", "semis")
    SOS = ("sos",)
    CUTS = ("user cuts",)
    GENERAL_CONSTRAINTS = ("general constraints", "general constraint", "gencons")
    PIECEWISE = ("pwlobj", "pwl")
    END = ("end",)


_SECTIONS = {tuple(words.split()): section for section in Section for words in section.value}
KEYWORDS = frozenset(words[0] for words in _SECTIONS)


def heading(tokens: Tokens) -> tuple[Section, int] | None:
    """The section that the next tokens open, if they do, and how many they are."""
    if tokens.next.text.lower() not in KEYWORDS or not tokens.may_be_heading:
        return None
    words = tuple(tokens.ahead(k).text.lower() for k in range(3))
    for count in (3, 2):
        if words[:count] in _SECTIONS:
            return _SECTIONS[words[:count]], count
    section, after = _SECTIONS.get(words[:1]), tokens.ahead(1)
    if section is None:
        return None
    if section in (Section.MINIMISE, Section.MAXIMISE):
        return (section, 1) if tokens.last is tokens.next else None  # only at the start
    if after.line == tokens.next.line:
        may_start_signed = section in (Section.CONSTRAINTS, Section.BOUNDS)
        is_term = after.kind is Kind.COMPARISON or (
            after.kind is Kind.SIGN and not may_start_signed
        )
        is_label = after.text == ":" and "." not in words[0]
        if is_term or is_label or words[1] == "free":
            return None
    return section, 1


def take_heading(tokens: Tokens) -> Section | None:
    found = heading(tokens)
    if found is None:
        return None
    for _ in range(found[1]):
        tokens.take()
    tokens.take_if(":")
    is_alone = not tokens.starts_line and tokens.ahead(1).line != tokens.next.line
    if tokens.last.text.lower() == "constraints" and tokens.next.kind is Kind.NUMBER and is_alone:
        tokens.take()  # Gurobi says how lazy they are
    return found[0]
