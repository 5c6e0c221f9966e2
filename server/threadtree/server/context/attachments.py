"""What a compaction carries beside its summary."""

from threadtree.protocol.items import Attachment, CallItem, ContextCompactionItem
from threadtree.protocol.policy import Policy
from threadtree.server.context import clipping, facts
from threadtree.server.context.planning import Cut
from threadtree.server.tokens import Counter

_MOST_FILES = 500


def attachments_for(
    cut: Cut, previous: ContextCompactionItem | None, policy: Policy, counter: Counter, digest: str = ""
) -> list[Attachment]:
    """A file that the `digest` lists is not shown a second time."""
    if not policy.list_files:
        return []
    files = facts.Files()
    for earlier in previous.attachments if previous else ():
        if earlier.kind == "files":
            files.note(earlier.data["read"], changed=False)
            files.note(earlier.data["changed"], changed=True)
    for step in cut.steps:
        for shown in step:
            if isinstance(shown.entry.item, CallItem) and not shown.omitted:
                files.note_call(shown.entry.item)
    data = {"read": list(files.read)[-_MOST_FILES:], "changed": list(files.changed)[-_MOST_FILES:]}
    if not any(data.values()):
        return []

    listed = {line.removeprefix("- ") for line in digest.split("\n")}
    unlisted = {kind: [path for path in paths if path not in listed] for kind, paths in data.items()}

    def listing(most: int) -> str:
        shown = {kind: sorted(paths[-most:]) for kind, paths in unlisted.items() if paths and most}
        return "\n\n".join("\n".join([f"<files-{k}>", *paths, f"</files-{k}>"]) for k, paths in shown.items())

    return [
        Attachment(kind="files", text=clipping.fit(listing, _MOST_FILES, cut.summary_tokens // 4, counter), data=data)
    ]
