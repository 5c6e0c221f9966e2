"""The tree as plain dictionaries: what the server must do, with no segments, SQL or paging."""

from dataclasses import dataclass, field


@dataclass
class Item:
    parent: str | None
    turn: "Turn | None"
    step: list[str]
    status: str | None = None
    source: str | None = None
    compaction: str | None = None
    undoes: str | None = None


@dataclass(eq=False)
class Turn:
    last: str | None = None
    completed: bool = False


@dataclass(eq=False)
class Thread:
    id: str
    leaf: str
    ephemeral: bool = False
    heads: set[str] = field(default_factory=set)
    turn: Turn | None = None
    waiting: dict[str, str] = field(default_factory=dict)
    """The open calls' item ids, by call id."""


class Tree:
    def __init__(self, thread_id, root):
        self.items = {root: Item(None, None, [root])}
        self.threads = [Thread(thread_id, root)]
        self.root = root

    def path(self, leaf):
        ids = []
        while leaf:
            ids.append(leaf)
            leaf = self.items[leaf].parent
        return ids[::-1]

    def reach(self, threads):
        pending, reached = [start for thread in threads for start in (thread.leaf, *thread.heads)], set()
        while pending:
            if (item_id := pending.pop()) and item_id not in reached:
                reached.add(item_id)
                pending += [self.items[item_id].parent, self.items[item_id].source]
        return reached

    def beside(self, thread):
        """The threads in the same store, itself included."""
        return [other for other in self.threads if other.ephemeral == thread.ephemeral]

    def stored_with(self, thread):
        """In order of creation, so that a choice among them does not depend on random ids."""
        reached = self.reach(self.beside(thread))
        return [item_id for item_id in self.items if item_id in reached]

    def add(self, thread, ids, *, opens_turn=True, **fields):
        """Appends one step."""
        if opens_turn and not thread.turn:
            thread.turn = Turn()
        for item_id in ids:
            self.items[item_id] = Item(thread.leaf, thread.turn, ids, **fields)
            thread.leaf = item_id
        if thread.turn:
            thread.turn.last = thread.leaf

    def add_summary(self, thread, item_id, **fields):
        between_turns = not thread.turn
        self.add(thread, [item_id], **fields)
        if between_turns:
            self.complete(thread)

    def complete(self, thread):
        thread.turn.completed, thread.turn = True, None

    def abort(self, thread):
        aborted, thread.waiting = list(thread.waiting.values()), {}
        for item_id in aborted:
            self.items[item_id].status = "failed"
        return aborted

    def move(self, thread, target):
        if target == thread.leaf:
            return []
        thread.heads.add(thread.leaf)
        thread.leaf, thread.turn = target, None
        return self.abort(thread)

    def settled_at(self, item_id, mover=None):
        """Where a fork at this item stands. A thread that moves gives up its own open calls."""
        path = self.path(item_id)
        for thread in self.threads:
            if thread.waiting and thread is not mover:
                first = self.items[next(iter(thread.waiting.values()))].step[0]
                if first in path:
                    return self.items[first].parent
        return self.items[item_id].step[-1]

    def turns(self, thread):
        """The status and the item ids of each turn on the path."""
        members = {}
        for item_id in self.path(thread.leaf):
            if turn := self.items[item_id].turn:
                members.setdefault(turn, []).append(item_id)

        def status(turn):
            if turn is thread.turn:
                return "inProgress"
            return "completed" if turn.completed and turn.last in members[turn] else "interrupted"

        return [(status(turn), ids) for turn, ids in members.items()]

    def compaction_in_force(self, thread):
        path = self.path(thread.leaf)
        undone = {self.items[item_id].undoes for item_id in path}
        return next((each for each in reversed(path) if self.items[each].compaction and each not in undone), None)
