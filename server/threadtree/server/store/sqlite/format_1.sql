-- Every row carries its tree, and only `threads` is ever read across trees.

CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    tree_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    leaf_id TEXT NOT NULL,
    leaf_segment BIGINT NOT NULL,
    leaf_depth BIGINT NOT NULL,
    open_depth BIGINT,  -- where its unsettled step begins, on the leaf's segment
    open_turn_id TEXT,
    lease_owner TEXT,  -- set while a server runs the open turn
    lease_epoch BIGINT NOT NULL,  -- rises each time that a lease is taken or taken away
    lease_until_ms BIGINT NOT NULL,
    usage TEXT,
    name TEXT,
    archived INTEGER NOT NULL,
    cwd TEXT NOT NULL,
    approval_policy TEXT NOT NULL,
    sandbox TEXT NOT NULL,
    forked_from_id TEXT,
    forked_at_item_id TEXT,
    parent_thread_id TEXT,  -- set on a sub-agent
    task_turn_id TEXT,  -- the turn that holds its task
    owes_result INTEGER NOT NULL,  -- whether that turn's result has yet to be appended to the parent
    bounds TEXT,  -- the most that it may do, which its forks inherit
    imported_records BIGINT NOT NULL,  -- how many records of its source file have been read
    created_at_us BIGINT NOT NULL,
    updated_at_us BIGINT NOT NULL,
    -- Copied from the path, so that listing and resuming read no items.
    preview TEXT NOT NULL,
    model TEXT,
    model_provider TEXT,
    effort TEXT
);
CREATE INDEX threads_by_tree ON threads (tree_id, leaf_segment);
CREATE INDEX threads_by_parent ON threads (parent_thread_id) WHERE parent_thread_id IS NOT NULL;
CREATE INDEX threads_by_creation ON threads (archived, created_at_us, id);
CREATE INDEX threads_by_update ON threads (archived, updated_at_us, id);

-- A linear run of items. It grew from the item at `first_depth - 1` of its parent, whose number is always lower.
CREATE TABLE segments (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    parent BIGINT,
    first_depth BIGINT NOT NULL,
    last_depth BIGINT NOT NULL,
    owner_id TEXT NOT NULL,
    PRIMARY KEY (tree_id, segment)
) WITHOUT ROWID;

CREATE TABLE items (
    serial INTEGER PRIMARY KEY,
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    step_depth BIGINT NOT NULL,
    id TEXT NOT NULL,
    parent_id TEXT,
    turn_id TEXT,
    type TEXT NOT NULL,
    started_at_ms BIGINT NOT NULL,
    completed_at_ms BIGINT,
    size BIGINT NOT NULL,  -- bytes of its whole JSON
    refs TEXT,             -- what of that JSON is in `blobs`
    body TEXT NOT NULL,
    native TEXT
);
CREATE UNIQUE INDEX items_by_position ON items (tree_id, segment, depth);
CREATE UNIQUE INDEX items_by_id ON items (tree_id, id);
CREATE INDEX items_with_blobs ON items (tree_id) WHERE refs IS NOT NULL;

CREATE TABLE blobs (
    tree_id BIGINT NOT NULL,
    hash TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (tree_id, hash)
);

-- Finds the items that act from afar (settings, edits, compactions, state) without scanning a path.
CREATE TABLE marks (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    key TEXT NOT NULL,
    depth BIGINT NOT NULL,
    reaches_id TEXT,  -- an item that this one keeps alive
    PRIMARY KEY (tree_id, segment, key, depth)
) WITHOUT ROWID;
CREATE INDEX marks_that_reach ON marks (tree_id) WHERE reaches_id IS NOT NULL;

CREATE TABLE turns (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    id TEXT NOT NULL,
    last_segment BIGINT NOT NULL,
    last_depth BIGINT NOT NULL,
    answer_depth BIGINT,
    status TEXT NOT NULL,
    error TEXT,
    started_at_ms BIGINT NOT NULL,
    completed_at_ms BIGINT,
    PRIMARY KEY (tree_id, segment, depth)
) WITHOUT ROWID;
CREATE UNIQUE INDEX turns_by_id ON turns (tree_id, id);

-- The leaves that a thread has left: the deepest one on each segment.
CREATE TABLE heads (
    tree_id BIGINT NOT NULL,
    thread_id TEXT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    PRIMARY KEY (tree_id, thread_id, segment)
) WITHOUT ROWID;

CREATE TABLE labels (
    tree_id BIGINT NOT NULL,
    item_id TEXT NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (tree_id, item_id)
) WITHOUT ROWID;

-- What each commit did, by id, for telling those who were not there.
CREATE TABLE commits (
    tree_id BIGINT NOT NULL,
    thread_id TEXT NOT NULL,
    revision BIGINT NOT NULL,
    events TEXT NOT NULL,
    PRIMARY KEY (tree_id, thread_id, revision)
);

-- The first answer to each request key. `scope` is the thread that the request named, if any.
CREATE TABLE receipts (
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    tree_id BIGINT NOT NULL,
    thread_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX receipts_by_thread ON receipts (thread_id);

-- Steers and interrupts on their way to the server that runs a turn.
CREATE TABLE mail (
    tree_id BIGINT NOT NULL,
    thread_id TEXT NOT NULL,
    id TEXT NOT NULL,
    lease_epoch BIGINT NOT NULL,
    steer TEXT,
    PRIMARY KEY (tree_id, thread_id, id)
);

-- Settled items that are not yet searchable. Indexing them in the same commit would make appends several times slower.
CREATE TABLE unindexed (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    PRIMARY KEY (tree_id, segment, depth)
) WITHOUT ROWID;
CREATE TRIGGER item_added AFTER INSERT ON items WHEN new.completed_at_ms IS NOT NULL
BEGIN INSERT INTO unindexed VALUES (new.tree_id, new.segment, new.depth); END;
CREATE TRIGGER item_settled AFTER UPDATE ON items WHEN old.completed_at_ms IS NULL AND new.completed_at_ms IS NOT NULL
BEGIN INSERT INTO unindexed VALUES (new.tree_id, new.segment, new.depth); END;

-- A stretch of an item's text. `words` indexes it under the same number, and keeps no copy.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    source TEXT NOT NULL,
    field TEXT NOT NULL,
    start BIGINT NOT NULL,
    length BIGINT NOT NULL
);
CREATE INDEX passages_by_position ON passages (tree_id, segment, depth);
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');

-- A passage's embedding by one model: little-endian half floats of unit length, and their signs as bits.
CREATE TABLE vectors (
    passage_id BIGINT NOT NULL,
    model TEXT NOT NULL,
    tree_id BIGINT NOT NULL,
    sketch BLOB NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (passage_id, model)
);
CREATE INDEX vector_sketches ON vectors (passage_id, model, sketch);
CREATE INDEX passages_by_age ON passages (tree_id, id);
