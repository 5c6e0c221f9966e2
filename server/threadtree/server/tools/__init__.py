"""The built-in tools, in the order in which a model is told of them."""

from threadtree.protocol.policy import Policy
from threadtree.server.tools import (
    archival,
    edit,
    file_search,
    grep,
    history,
    ls,
    memory,
    open_files,
    read,
    shell,
    write,
)
from threadtree.server.tools.action import Tool
from threadtree.server.tools.arguments import as_arguments

__all__ = ["BUILT_IN", "as_arguments", "offered"]

BUILT_IN: dict[str, Tool] = {
    tool.spec.name: tool
    for tool in (
        read.TOOL,
        grep.TOOL,
        ls.TOOL,
        write.TOOL,
        edit.TOOL,
        shell.TOOL,
        *history.TOOLS,
        *open_files.TOOLS,
        file_search.TOOL,
        *memory.TOOLS,
        *archival.TOOLS,
    )
}


def offered(policy: Policy) -> dict[str, Tool]:
    return {name: tool for name, tool in BUILT_IN.items() if tool.offered(policy)}
