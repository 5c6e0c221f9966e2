-- The tables of sqlite/format_1.sql, which says what each is for, with their columns in the same order.
-- JSON is stored as text, since jsonb reorders keys and refuses NUL.

CREATE TABLE formats (format INTEGER PRIMARY KEY);

CREATE TABLE threads (
    id TEXT COLLATE "C" PRIMARY KEY,
    tree_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    leaf_id TEXT NOT NULL,
    leaf_segment BIGINT NOT NULL,
    leaf_depth BIGINT NOT NULL,
    open_depth BIGINT,
    open_turn_id TEXT,
    lease_owner TEXT,
    lease_epoch BIGINT NOT NULL,
    lease_until_ms BIGINT NOT NULL,
    usage TEXT,
    name TEXT,
    archived INTEGER NOT NULL,
    cwd TEXT NOT NULL,
    approval_policy TEXT NOT NULL,
    sandbox TEXT NOT NULL,
    forked_from_id TEXT,
    forked_at_item_id TEXT,
    parent_thread_id TEXT COLLATE "C",
    task_turn_id TEXT,
    owes_result INTEGER NOT NULL,
    bounds TEXT,
    imported_records BIGINT NOT NULL,
    created_at_us BIGINT NOT NULL,
    updated_at_us BIGINT NOT NULL,

    preview TEXT NOT NULL,
    model TEXT,
    model_provider TEXT,
    effort TEXT
);
CREATE INDEX threads_by_tree ON threads (tree_id, leaf_segment);
CREATE INDEX threads_by_parent ON threads (parent_thread_id) WHERE parent_thread_id IS NOT NULL;
CREATE INDEX threads_by_creation ON threads (archived, created_at_us, id);
CREATE INDEX threads_by_update ON threads (archived, updated_at_us, id);

CREATE TABLE segments (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    parent BIGINT,
    first_depth BIGINT NOT NULL,
    last_depth BIGINT NOT NULL,
    owner_id TEXT NOT NULL,
    PRIMARY KEY (tree_id, segment)
);

CREATE TABLE items (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    step_depth BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    parent_id TEXT,
    turn_id TEXT,
    type TEXT NOT NULL,
    started_at_ms BIGINT NOT NULL,
    completed_at_ms BIGINT,
    size BIGINT NOT NULL,
    refs TEXT,
    body TEXT NOT NULL,
    native TEXT,
    PRIMARY KEY (tree_id, segment, depth)
);
-- With the tree first, a planner that has no statistics yet could take this index for a read by position.
CREATE UNIQUE INDEX items_by_id ON items (id, tree_id);
CREATE INDEX items_with_blobs ON items (tree_id) WHERE refs IS NOT NULL;

CREATE TABLE blobs (
    tree_id BIGINT NOT NULL,
    hash TEXT COLLATE "C" NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (tree_id, hash)
);

CREATE TABLE marks (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    depth BIGINT NOT NULL,
    reaches_id TEXT,
    PRIMARY KEY (tree_id, segment, key, depth)
);
CREATE INDEX marks_that_reach ON marks (tree_id) WHERE reaches_id IS NOT NULL;

CREATE TABLE turns (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    last_segment BIGINT NOT NULL,
    last_depth BIGINT NOT NULL,
    answer_depth BIGINT,
    status TEXT NOT NULL,
    error TEXT,
    started_at_ms BIGINT NOT NULL,
    completed_at_ms BIGINT,
    PRIMARY KEY (tree_id, segment, depth)
);
CREATE UNIQUE INDEX turns_by_id ON turns (id, tree_id);

CREATE TABLE heads (
    tree_id BIGINT NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    PRIMARY KEY (tree_id, thread_id, segment)
);

CREATE TABLE labels (
    tree_id BIGINT NOT NULL,
    item_id TEXT COLLATE "C" NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (tree_id, item_id)
);

CREATE TABLE commits (
    tree_id BIGINT NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    revision BIGINT NOT NULL,
    events TEXT NOT NULL,
    PRIMARY KEY (tree_id, thread_id, revision)
);

CREATE TABLE receipts (
    scope TEXT COLLATE "C" NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    tree_id BIGINT NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    fingerprint TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX receipts_by_thread ON receipts (thread_id);

CREATE TABLE mail (
    tree_id BIGINT NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    lease_epoch BIGINT NOT NULL,
    steer TEXT,
    PRIMARY KEY (tree_id, thread_id, id)
);

CREATE TABLE unindexed (
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    PRIMARY KEY (tree_id, segment, depth)
);
CREATE FUNCTION note_unindexed() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN INSERT INTO threadtree.unindexed VALUES (new.tree_id, new.segment, new.depth); RETURN NULL; END';
CREATE TRIGGER item_added AFTER INSERT ON items
FOR EACH ROW WHEN (new.completed_at_ms IS NOT NULL) EXECUTE FUNCTION note_unindexed();
CREATE TRIGGER item_settled AFTER UPDATE ON items
FOR EACH ROW WHEN (old.completed_at_ms IS NULL AND new.completed_at_ms IS NOT NULL) EXECUTE FUNCTION note_unindexed();

CREATE SEQUENCE passage_numbers;
CREATE TABLE passages (
    id BIGINT NOT NULL,
    tree_id BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    source TEXT NOT NULL,
    field TEXT NOT NULL,
    start BIGINT NOT NULL,
    length BIGINT NOT NULL,
    PRIMARY KEY (id, tree_id)
);
CREATE INDEX passages_by_position ON passages (tree_id, segment, depth);
CREATE INDEX passages_by_age ON passages (tree_id, id);

-- English stems with no stop words, since a phrase may be made of nothing else.
CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION stems (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION stems ALTER MAPPING FOR asciiword WITH stems;
CREATE TABLE words (
    tree_id BIGINT NOT NULL,
    passage_id BIGINT NOT NULL,
    lexemes TSVECTOR NOT NULL,
    PRIMARY KEY (passage_id, tree_id),
    FOREIGN KEY (passage_id, tree_id) REFERENCES passages (id, tree_id) ON DELETE CASCADE
);
CREATE INDEX words_by_lexeme ON words USING gin (lexemes);

CREATE TABLE vectors (
    passage_id BIGINT NOT NULL,
    model TEXT NOT NULL,
    tree_id BIGINT NOT NULL,
    sketch BYTEA NOT NULL,
    vector BYTEA NOT NULL,
    PRIMARY KEY (passage_id, model, tree_id)
);
