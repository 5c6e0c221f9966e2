"""Puts anyone's text into Markdown so that it stays text: it opens no HTML, loads nothing, and ends where it should."""

import re

_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_FENCE = re.compile(r"( *)(`{3,}|~{3,})([^`]*)")
_LANGUAGE = re.compile(r"[\w+#.-]*")
# Renderers disagree on where a code span ends, so one is left alone only if it would be harmless outside a span.
_ACTIVE = re.compile(r"(?P<span>(?<!`)`(?:(?!\][(:])[^`<])+`(?!`))|[\\`<&]|~(?=~~)|(?<=\])[(:]")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}


def inline(text: str) -> str:
    """On one line, without HTML, links, images or fences. Emphasis and plain code spans still work."""
    line = _LINE_BREAK.sub(" ", text)
    return _ACTIVE.sub(lambda found: found["span"] or _ENTITIES.get(found[0], "\\" + found[0]), line)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *_LINE_BREAK.split(text), fence])


def quoted(text: str) -> str:
    """A message as a quotation, so that its headings cannot pass for ours. Its code blocks are fenced anew."""
    written, lines = [], iter(_LINE_BREAK.split(text))
    for line in lines:
        if not (opening := _FENCE.fullmatch(line)):
            written.append(inline(line))
            continue
        indent, fence, info = opening.groups()
        code = []
        for inner in lines:
            if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            code.append(inner.removeprefix(indent))
        language = info.strip() if _LANGUAGE.fullmatch(info.strip()) else ""
        written += fenced("\n".join(code), language).split("\n")
    return "\n".join(f"> {line}" if line else ">" for line in written)
