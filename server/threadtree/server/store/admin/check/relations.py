"""The rules between rows. Each is a query for the rows that break it, so the database does the work."""

from typing import get_args

from pydantic import TypeAdapter

from threadtree.protocol.threads import TurnStatus
from threadtree.server.store import checkpoints
from threadtree.server.store.admin.check.report import CheckReport, Kind
from threadtree.server.store.search import sketches
from threadtree.server.store.sqlite.owned_words import OwnedWords
from threadtree.server.store.sqlite.transaction import SqliteTx
from threadtree.server.store.sqlite.words import Fts5Words, can_be_opened, shard_table
from threadtree.server.store.transaction import Tx

Rule = tuple[Kind, str, str]
"""A kind, a message, and a query that selects a tree and the message's values."""
_HERE = "i.segment = r.segment AND i.depth = r.depth"


def _no_item(condition: str = _HERE) -> str:
    return f"NOT EXISTS (SELECT 1 FROM items i WHERE i.tree_id = r.tree_id AND {condition})"


_NO_THREAD = "NOT EXISTS (SELECT 1 FROM threads t WHERE t.id = r.thread_id AND t.tree_id = r.tree_id)"
_STATUSES = ", ".join(f"'{status}'" for status in TypeAdapter(TurnStatus).json_schema()["enum"])
_CHECKPOINT_KINDS = ", ".join(f"'{kind}'" for kind in get_args(checkpoints.Kind))

# fmt: off
_RULES: list[Rule] = [
    ("segment", "segment {} does not have an item at every depth from {} to {}",
     """SELECT tree_id, segment, first_depth, last_depth FROM segments r WHERE last_depth < first_depth
        OR last_depth - first_depth + 1 != (SELECT count(*) FROM items i WHERE i.tree_id = r.tree_id
            AND i.segment = r.segment AND i.depth BETWEEN r.first_depth AND r.last_depth)"""),
    ("segment", "item {} is at depth {}, outside its segment {}",
     """SELECT tree_id, id, depth, segment FROM items r WHERE NOT EXISTS (SELECT 1 FROM segments s WHERE
        s.tree_id = r.tree_id AND s.segment = r.segment AND r.depth BETWEEN s.first_depth AND s.last_depth)"""),
    ("segment", "segment {} does not grow from an item of an earlier segment",
     f"""SELECT tree_id, segment FROM segments r WHERE (parent IS NULL AND first_depth != 0) OR parent >= segment
         OR (parent IS NOT NULL AND {_no_item("i.segment = r.parent AND i.depth = r.first_depth - 1")})"""),
    ("segment", "item {} names the parent {}, but follows {}",
     """SELECT r.tree_id, r.id, coalesce(r.parent_id, 'none'), coalesce(p.id, 'nothing') FROM items r
        JOIN segments s ON s.tree_id = r.tree_id AND s.segment = r.segment
        LEFT JOIN items p ON p.tree_id = r.tree_id AND p.depth = r.depth - 1
            AND p.segment = CASE WHEN r.depth = s.first_depth THEN s.parent ELSE r.segment END
        WHERE coalesce(r.parent_id, '') != coalesce(p.id, '')"""),
    ("step", "item {} is in a step that does not begin at depth {}",
     f"""SELECT tree_id, id, step_depth FROM items r WHERE step_depth > depth OR (step_depth < depth
         AND {_no_item("i.segment = r.segment AND i.depth = r.step_depth AND i.step_depth = i.depth")})"""),
    ("step", "thread {} has an unsettled step at depth {}, where none begins",
     f"""SELECT tree_id, id, open_depth FROM threads r WHERE open_depth IS NOT NULL AND (open_depth > leaf_depth
         OR {_no_item("i.segment = r.leaf_segment AND i.depth = r.open_depth AND i.step_depth = i.depth")})"""),
    ("turn", "item {} is in the turn {}, which is missing",
     """SELECT tree_id, id, turn_id FROM items r WHERE turn_id IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM turns t WHERE t.tree_id = r.tree_id AND t.id = r.turn_id)"""),
    ("turn", "turn {} does not begin at an item of its own",
     f"SELECT tree_id, id FROM turns r WHERE {_no_item(f'{_HERE} AND i.turn_id = r.id')}"),
    # Segment 0 stands for an end that was deleted, or not copied.
    ("turn", "turn {} does not end at an item of its own",
     f"""SELECT tree_id, id FROM turns r WHERE last_segment != 0
         AND {_no_item("i.segment = r.last_segment AND i.depth = r.last_depth AND i.turn_id = r.id")}"""),
    ("turn", "turn {} has the unknown status {}",
     f"SELECT tree_id, id, status FROM turns WHERE status NOT IN ({_STATUSES})"),
    ("turn", "thread {} has the open turn {}, which is missing or has ended",
     """SELECT tree_id, id, open_turn_id FROM threads r WHERE open_turn_id IS NOT NULL AND NOT EXISTS (SELECT 1
        FROM turns t WHERE t.tree_id = r.tree_id AND t.id = r.open_turn_id AND t.status = 'inProgress')"""),
    ("mark", "the mark {} is on no item, at segment {} and depth {}",
     f"SELECT tree_id, key, segment, depth FROM marks r WHERE {_no_item()}"),
    ("leaf", "the leaf of thread {} should be item {}, at segment {} and depth {}",
     f"""SELECT tree_id, id, leaf_id, leaf_segment, leaf_depth FROM threads r
         WHERE {_no_item("i.segment = r.leaf_segment AND i.depth = r.leaf_depth AND i.id = r.leaf_id")}"""),
    ("head", "a head of thread {} is on no item, at segment {} and depth {}",
     f"SELECT tree_id, thread_id, segment, depth FROM heads r WHERE {_no_item()}"),
    ("label", "a label is on item {}, which is missing",
     f"SELECT tree_id, item_id FROM labels r WHERE {_no_item('i.id = r.item_id')}"),
    # A thread that came from an export begins at the revision that it had there.
    ("journal", "the commits of thread {} do not run without a gap to its revision, {}",
     """SELECT tree_id, id, revision FROM threads r WHERE NOT EXISTS (
            SELECT 1 FROM commits c WHERE c.tree_id = r.tree_id AND c.thread_id = r.id GROUP BY c.thread_id
            HAVING max(c.revision) = r.revision AND count(*) = r.revision - min(c.revision) + 1)"""),
    ("search", "passage {} is of no item, at segment {} and depth {}",
     f"SELECT tree_id, id, segment, depth FROM passages r WHERE {_no_item()}"),
    ("search", "an embedding is of passage {}, which is missing",
     """SELECT tree_id, passage_id FROM vectors r
        WHERE NOT EXISTS (SELECT 1 FROM passages p WHERE p.id = r.passage_id AND p.tree_id = r.tree_id)"""),
    *(("unreachable", f"{table} has rows of thread {{}}, which is gone",
       f"SELECT DISTINCT tree_id, thread_id FROM {table} r WHERE {_NO_THREAD}")
      for table in ("heads", "commits", "mail")),
    # A delete's idempotency record outlives the thread, so that a repeat gets the same answer.
    ("unreachable", "the request key {} is of thread {}, which is gone",
     f"""SELECT tree_id, key, thread_id FROM receipts r
         WHERE {_NO_THREAD} AND replace(result, '"freedItems":', '') = result"""),
]

# A checkpoint or a worktree may outlive its thread, since a fork can still reach the item.
_CHECKPOINT_RULES: list[Rule] = [
    # A sub-agent's change is stored before the item of its result.
    ("checkpoint", "checkpoint {} is of item {}, which is missing",
     f"SELECT tree_id, id, item_id FROM checkpoints r WHERE kind != 'subagent' AND {_no_item('i.id = r.item_id')}"),
    ("checkpoint", "checkpoint {} has the unknown kind {}",
     f"SELECT tree_id, id, kind FROM checkpoints WHERE kind NOT IN ({_CHECKPOINT_KINDS})"),
    ("checkpoint", "checkpoint {} covers the calls after depth {}, but has no base or no item that deep",
     f"""SELECT tree_id, id, since_depth FROM checkpoints r WHERE since_depth IS NOT NULL
         AND (base IS NULL OR {_no_item("i.id = r.item_id AND i.depth >= r.since_depth")})"""),
    ("checkpoint", "thread {} has {} checkpoints of a running step",
     """SELECT tree_id, thread_id, count(*) FROM checkpoints WHERE is_open = 1
        GROUP BY tree_id, thread_id HAVING count(*) > 1"""),
    ("checkpoint", "the folder {} holds the change of checkpoint {}, which is missing or changed nothing",
     """SELECT tree_id, folder, checkpoint_id FROM applied_changes r WHERE NOT EXISTS (SELECT 1 FROM checkpoints c
        WHERE c.id = r.checkpoint_id AND c.tree_id = r.tree_id AND c.base != c.snapshot)"""),
    ("checkpoint", "the folder {} lies outside its worktree {}",
     "SELECT tree_id, folder, root FROM worktrees WHERE substr(folder || '/', 1, length(root) + 1) != root || '/'"),
    *(("unreachable", f"{table} has rows of a tree that is gone",
       f"SELECT DISTINCT tree_id FROM {table} r WHERE NOT EXISTS (SELECT 1 FROM threads t WHERE t.tree_id = r.tree_id)")
      for table in ("checkpoints", "applied_changes", "worktrees", "usage_reports")),
]


_METADATA_RULE: Rule = ("unreachable", "thread_metadata has rows of thread {}, which is gone",
                        f"SELECT DISTINCT tree_id, thread_id FROM thread_metadata r WHERE {_NO_THREAD}")


_OWNER_RULES: list[Rule] = [
    ("owner", "the tree has {} owners",
     "SELECT tree_id, count(DISTINCT owner) FROM threads GROUP BY tree_id HAVING count(DISTINCT owner) > 1"),
    ("owner", "sub-agent {} has another owner than its parent {}",
     """SELECT r.tree_id, r.id, p.id FROM threads r JOIN threads p ON p.id = r.parent_thread_id
        WHERE p.owner != r.owner"""),
]


def _index_rules(tx: Tx, *, is_format_1: bool) -> list[Rule]:
    if isinstance(tx, SqliteTx):
        words, number = ("words_docsize", "w.id") if is_format_1 else ("shard_passages", "w.passage_id")
    else:
        words, number = "words" if is_format_1 else "passage_words", "w.passage_id"
    return [
        ("search", "segment {} has no settled item at depth {}, yet one waits to be indexed",
         f"""SELECT tree_id, segment, depth FROM {"unindexed" if is_format_1 else "index_queue"} r
             WHERE {_no_item(f"{_HERE} AND i.completed_at_ms IS NOT NULL")}"""),
        ("search", "passage {} is not in the word index",
         f"SELECT tree_id, id FROM passages p WHERE NOT EXISTS (SELECT 1 FROM {words} w WHERE {number} = p.id)"),
        ("search", "the word index has passage {}, which is missing",
         f"SELECT NULL, {number} FROM {words} w WHERE NOT EXISTS (SELECT 1 FROM passages p WHERE p.id = {number})"),
    ]


async def _shard_rules(tx: Tx, suffix: str) -> list[Rule]:
    """The rules for the shards of a word table on SQLite. FTS5 keeps one row of sizes for each text that it has."""
    tables = {name for (name,) in await tx.rows("SELECT name FROM sqlite_master")}
    shards, passages, trees = (name + suffix for name in ("shards", "shard_passages", "shard_trees"))
    index = "the owners' word index" if suffix else "the word index"
    rules: list[Rule] = [
        ("search", f"shard {{}} of {index} does not have the size of its passages",
         f"""SELECT NULL, shard FROM (SELECT shard, passages, words FROM {shards}
                UNION ALL SELECT shard, -1, -words FROM {passages})
            GROUP BY shard HAVING sum(passages) != 0 OR sum(words) != 0"""),
        ("search", f"passage {{}} is not where {index} looks for its tree",
         f"""SELECT tree_id, id FROM passages p JOIN {passages} w ON w.passage_id = p.id WHERE NOT EXISTS (
            SELECT 1 FROM {trees} t WHERE t.tree_id = p.tree_id AND t.shard = w.shard
            AND id BETWEEN first_id AND last_id)"""),
    ]
    for (shard,) in await tx.rows(f"SELECT shard FROM {shards}"):
        if (sizes := f"{shard_table(shard, suffix)}_docsize") not in tables:
            rules.append(("search", f"shard {{}} of {index} is missing", f"SELECT NULL, {shard}"))
            continue
        if not await can_be_opened(tx, shard_table(shard, suffix)):
            rules.append(("search", f"shard {{}} of {index} cannot be opened", f"SELECT NULL, {shard}"))
        rules.append(("search", f"{index} has passage {{}}, which is missing",
                      f"""SELECT NULL, id FROM {sizes}
                          WHERE NOT EXISTS (SELECT 1 FROM {passages} WHERE passage_id = id AND shard = {shard})"""))
        rules.append(("search", f"shard {{}} of {index} lacks some of its passages",
                      f"""SELECT NULL, shard FROM {shards}
                          WHERE shard = {shard} AND passages > (SELECT count(*) FROM {sizes})"""))
    return rules


async def _word_table_rules(tx: Tx) -> list[Rule]:
    """The rules that format 2 adds to `_index_rules`."""
    words = "shard_passages_owned" if isinstance(tx, SqliteTx) else "owned_words"
    rules: list[Rule] = [
        ("search", "passage {} has another owner than its tree",
         """SELECT tree_id, id FROM passages p
            WHERE owner != (SELECT t.owner FROM threads t WHERE t.tree_id = p.tree_id LIMIT 1)"""),
        ("search", "passage {} is not in the owners' word index",
         f"""SELECT tree_id, id FROM passages p
             WHERE owner != '' AND NOT EXISTS (SELECT 1 FROM {words} w WHERE w.passage_id = p.id)"""),
        ("search", "the owners' word index has passage {}, which is missing",
         f"""SELECT NULL, passage_id FROM {words} w
             WHERE NOT EXISTS (SELECT 1 FROM passages p WHERE p.id = w.passage_id)"""),
    ]
    if not isinstance(tx, SqliteTx):
        return rules
    seats: Rule = ("search", "a seat in shard {} of the owners' word index does not have the size of its passages",
                   f"""SELECT NULL, shard FROM (SELECT owner, shard, passages, words FROM shard_seats
                           UNION ALL SELECT owner, shard, -1, -words FROM {words} JOIN passages ON id = passage_id)
                       GROUP BY owner, shard HAVING sum(passages) != 0 OR sum(words) != 0""")
    return [*rules, seats, *await _shard_rules(tx, Fts5Words.suffix), *await _shard_rules(tx, OwnedWords.suffix)]
# fmt: on


async def check(tx: Tx, report: CheckReport, *, is_format_1: bool) -> None:
    rules = [*_RULES, *_index_rules(tx, is_format_1=is_format_1)]
    if not is_format_1:
        rules += [_METADATA_RULE, *_OWNER_RULES, *_CHECKPOINT_RULES, *await _word_table_rules(tx)]
    for rule in rules:
        await report.add_rows(tx, *rule)
    if not is_format_1:
        await _check_sketches(tx, report)


async def _check_sketches(tx: Tx, report: CheckReport) -> None:
    """Each vector's sketch is either queued or in one block of its owner's, and a block has nothing else."""
    sql = "SELECT digest, owner, model, width, passages, first_id, last_id FROM sketch_blocks"
    stored = """SELECT p.id, v.sketch FROM passages p CROSS JOIN vectors v
                WHERE v.passage_id = p.id AND p.owner = ? AND v.model = ? AND p.id IN"""
    for digest, owner, model, *shape in await tx.rows(sql):
        block = (await sketches.read(tx, [digest]))[digest]
        if is_sound := bool(block.ids) and block.digest(model) == digest:
            entries = dict(block.entries())
            is_sound = shape == [len(block.sketches) // block.passages, block.passages, min(entries), max(entries)]
            is_sound &= entries == dict(await tx.rows_among(stored, (owner, model), entries))
        if not is_sound:
            report.add("search", f"the block of sketches {digest} does not match the embeddings")
    await report.add_rows(
        tx,
        "search",
        "the embeddings of model {} are not each once in a block of sketches or in its queue",
        """SELECT NULL, model FROM (
               SELECT owner, model, passages FROM sketch_blocks
               UNION ALL SELECT owner, model, -1 FROM vectors v JOIN passages p ON p.id = v.passage_id
               WHERE NOT EXISTS (
                   SELECT 1 FROM sketch_queue q WHERE q.owner = p.owner AND q.passage_id = p.id AND q.model = v.model)
           ) AS counted GROUP BY owner, model HAVING sum(passages) != 0""",
    )
