"""Bringing conversations in from files, and writing them out."""

from typing import Literal

from pydantic import Field
from typing_extensions import TypeAliasType

from threadtree.protocol.base import Model, Sent, optional
from threadtree.protocol.threads import Thread

ImportFormat = TypeAliasType("ImportFormat", Literal["pi", "claude-code", "codex", "threadtree"])


class ThreadImportParams(Model):
    path: str = Field(description="A transcript file on the server's machine. It is only read.")
    format: ImportFormat | None = optional("The file's format. Recognised by its content if absent.")


class ThreadImportResponse(Sent):
    threads: list[Thread] = Field(description="The threads in the file, the main one first.")
    warnings: list[str] = Field(description="What could not be read as it stood, with line numbers.")
    added_items: int = Field(description="How many items were new. The same file again adds none.")
