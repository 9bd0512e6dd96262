"""Metabolic models in SBML or JSON, as cobra reads them."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.parsers import expat

from countwalk.formats.source import Source

MAX_CAUSE_LENGTH = 200
MAX_XML_DEPTH = 500  # models have about ten levels, and libSBML overflows its stack on some thousands
# What cobra logs when it makes up part of the flux space.
_GUESSES = {
    "Missing flux bounds": "some reactions have no flux bounds, and got cobra's defaults",
    "Adding exchange reaction": "cobra added an exchange reaction for each boundary metabolite",
}


def read_model(source: Source, format: str) -> Any:
    """A `cobra.Model`."""
    text = source.text.lstrip()
    if format == "sbml" and ("<sbml" not in text or "<!ENTITY" in text):
        raise source.error(None, "this is not SBML: it should have an <sbml> element, and declare no entities")
    if format == "sbml":
        _check_depth(source)
    try:
        import cobra
    except ImportError:
        raise source.error(None, "a metabolic model needs cobra; run: pip install 'countwalk[cobra]'") from None
    with _kept_log() as messages:
        try:
            model = cobra.io.read_sbml_model(io.StringIO(text)) if format == "sbml" else cobra.io.from_json(text)
        except Exception as error:  # cobra validates nothing, so a malformed model can raise anything
            raise _refusal(source, format, error.__cause__ or error) from None
    for sign, note in _GUESSES.items():
        if any(sign in message for message in messages):
            source.note(None, note)
    if "UserDefinedConstraint" in text:
        raise source.error(None, "cobra drops the model's user-defined constraints; add them to the model in Python")
    return model


def _check_depth(source: Source) -> None:
    parser, depth = expat.ParserCreate(), 0

    def move(levels: int) -> None:
        nonlocal depth
        if (depth := depth + levels) > MAX_XML_DEPTH:
            raise source.error(parser.CurrentLineNumber, f"elements are nested more than {MAX_XML_DEPTH} deep")

    parser.StartElementHandler, parser.EndElementHandler = lambda *_: move(1), lambda _: move(-1)
    try:
        parser.Parse(source.text.lstrip(), True)
    except expat.ExpatError as error:
        raise _refusal(source, "sbml", error) from None


def _refusal(source: Source, format: str, error: BaseException) -> Exception:
    cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
    return source.error(
        getattr(error, "lineno", None),
        f"cobra cannot read this as a model in {format.upper()} ({cause[:MAX_CAUSE_LENGTH]}); "
        "check that the file is whole and valid",
    )


@contextmanager
def _kept_log() -> Iterator[list[str]]:
    """Collect what cobra logs, which for an old model is a line for each reaction, in place of printing it."""
    messages: list[str] = []
    logger = logging.getLogger("cobra.io.sbml")

    def keep(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    logger.addFilter(keep)
    try:
        yield messages
    finally:
        logger.removeFilter(keep)
