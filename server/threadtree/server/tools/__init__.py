"""The built-in tools, in the order in which a model is told of them."""

from threadtree.server.tools import edit, grep, ls, read, shell, write
from threadtree.server.tools.action import Tool
from threadtree.server.tools.arguments import as_arguments

__all__ = ["BUILT_IN", "as_arguments"]

BUILT_IN: dict[str, Tool] = {
    tool.spec.name: tool for tool in (read.TOOL, grep.TOOL, ls.TOOL, write.TOOL, edit.TOOL, shell.TOOL)
}
