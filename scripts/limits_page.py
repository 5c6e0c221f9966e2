"""The text of docs/limits.md, with each value taken from the code that enforces it."""

from typing import Any

from pydantic import BaseModel, TypeAdapter

from threadtree.protocol import limits
from threadtree.protocol.policy import ContextWindow, Policy
from threadtree.server.agent import loop, requests
from threadtree.server.agent.calls import scheduler
from threadtree.server.config import Config, McpServer
from threadtree.server.fitting import summaries
from threadtree.server.mcp_client import session
from threadtree.server.providers import repairs, reply
from threadtree.server.providers.endpoints import descriptions, model_lists, resolution, services
from threadtree.server.providers.transport import exchange
from threadtree.server.rpc import budget, connection, outbox, rates
from threadtree.server.rpc.websocket import frames, sockets
from threadtree.server.snapshots import folders, texts
from threadtree.server.tools.files import changes, grep, ls
from threadtree.server.tools.shell import command
from threadtree.server.tools.thread import archival
from threadtree.server.transcripts import jsonl
from threadtree.server.transfer import exporting

WINDOW = TypeAdapter(ContextWindow).json_schema()


def mib(size: int) -> str:
    return f"{size / limits.MIB:g} MiB"


def chars(count: int) -> str:
    return f"{count:,} characters"


def seconds(count: float) -> str:
    return f"{count:,g} seconds"


def default(settings: type[BaseModel], name: str) -> Any:
    return settings.model_fields[name].default


def limits_page() -> str:
    return f"""\
# Limits

<!-- Written by `make generate`. Edit scripts/limits_page.py. -->

These are the sizes and times that a client, a model or a file can run into. The server goes on after each of them. A
`tooLarge` error has the limit in `data.limit`. A name in brackets is a setting, and the value is its default.

Budgets for what the model sees belong to the policy: see [policies](policies.md), [read limits](tools.md#read-limits)
and [memory blocks](memory.md).

## Messages

| Limit | Value | Past it |
|---|---|---|
| A message to the server | {mib(limits.MESSAGE_BYTES)} | `tooLarge`, under the request's id if that came before `params`. The same on stdio, WebSocket and ACP. |
| Nesting in a message | {limits.NESTING_LEVELS} levels; {limits.WINDOWS_NESTING_LEVELS} on Windows | The same |
| JSON values in a message | {limits.JSON_VALUES:,} | The same. An empty array or object counts twice. The `arguments` texts of appended calls may hold as many again between them. |
| Requests in a batch | {limits.BATCH_REQUESTS:,} | `tooLarge`, and none is run |
| The replies to a batch | {mib(limits.BATCH_REPLY_BYTES)} | Each remaining request gets `tooLarge` and is not run |
| Messages or items in one append | {limits.APPENDED_ITEMS:,} | `tooLarge`, and none is stored |
| Messages that a connection [streams](guides/own-loop.md#4-stream-the-reply) at once | {limits.STREAMED_MESSAGES:,} | `tooLarge` |
| Characters streamed of one such message | {limits.STREAMED_CHARS:,} | A warning. The append is not limited by it. |
| Requests in flight on a connection | {connection.MAX_IN_FLIGHT:,} | The server reads on when one ends |

## Fields and pages

| Limit | Value | Past it |
|---|---|---|
| An id, a thread's key or a request key | {chars(limits.ID_CHARS)} | `invalidParams`, naming the field |
| A name, label or block description | {chars(limits.NAME_CHARS)} | The same. An import from another agent cuts it. |
| A thread's metadata | {limits.METADATA_ENTRIES} entries | `invalidParams`, naming the field |
| A name in metadata | {chars(limits.METADATA_NAME_CHARS)} | The same |
| A value in metadata | {chars(limits.METADATA_VALUE_CHARS)} | The same |
| `tools` on `thread/start` | {limits.ALLOWED_TOOLS} names | The same |
| A search query | {chars(limits.QUERY_CHARS)} | `invalidParams`, naming the field |
| `contextWindow` | {WINDOW["minimum"]:,} to {WINDOW["maximum"]:,} tokens | The same |
| A `localImage` file | {mib(limits.MESSAGE_BYTES // 2)} | `tooLarge` |
| Entries in a page, by default | {limits.PAGE_DEFAULT_ENTRIES:,} | `nextCursor` leads to the rest |
| Entries in a page | {limits.PAGE_MAX_ENTRIES:,} | The same; a higher `limit` is lowered |
| The size of a page | {mib(limits.PAGE_BYTES)} | The same; a page has at least one entry |
| An item in a page or notification | {mib(limits.PAGE_ITEM_BYTES)} | It comes `truncated`, with `totalLength`; `item/read` gives all of it |
| The text of a `truncated` item | {chars(limits.TRUNCATED_CHARS)} | `item/read` gives the rest |
| Hits of a search | {limits.SEARCH_HITS:,} | A higher `limit` is lowered |
| Folders, tools or models from `thread/facets/read` | {limits.FACET_VALUES:,} of each | The last used are given |

## Attached files and notes

| Limit | Value | Past it |
|---|---|---|
| An attached file | {mib(limits.ATTACHED_BYTES)} | `tooLarge` |
| The text of an attached file | {chars(limits.ATTACHED_CHARS)} | `tooLarge` |
| Attached files on a branch | {limits.ATTACHED_FILES:,} | `tooLarge` |
| The text of a branch's attached files | {chars(limits.ATTACHED_TOTAL_CHARS)} | `tooLarge` |
| An archival note | {chars(archival.MAX_NOTE_CHARS)} | The call fails, naming the limit |

## Import and export

| Limit | Value | Past it |
|---|---|---|
| A line of an import | {mib(limits.MESSAGE_BYTES)} | Skipped, with a warning that names the line. An export warns when it writes such a line. |
| JSON values in a line of an import | {limits.JSON_VALUES:,} | The same |
| Warnings for an imported file | {jsonl.MAX_WARNINGS:,} | The others are counted |
| An export without `path` | {mib(exporting.MAX_CONTENT_BYTES)} | `tooLarge`; with `path` there is no limit |

## Replies from a model

| Limit | Value | Past it |
|---|---|---|
| An event of a reply | {mib(exchange.MAX_EVENT_BYTES)} | The turn fails with `badRequest` |
| All events of a reply | {mib(exchange.MAX_REPLY_CHARS)} | The same |
| JSON values in an event | {limits.JSON_VALUES:,} | The request is retried, and then the turn fails, naming the limit |
| A `Retry-After` wait | {seconds(reply.MAX_RETRY_AFTER_SECONDS)} | The turn fails with `rateLimitExceeded` |
| Silence from the model (`idle_timeout`) | {seconds(default(Config, "idle_timeout"))} | The request is retried, and then the turn fails, naming the setting. Comments, pings and blank deltas are silence, so raise it for a model that thinks for longer without showing it. |
| Replies in a turn (`max_steps`) | {default(Config, "max_steps"):,} | The turn fails, naming the setting |
| Replies in a row with no usable call | {loop.MAX_USELESS_REPLIES:,} | The turn fails at the last of them |
| Replies in a row that are cut off inside a call | {loop.MAX_CUT_OFF_REPLIES} | The same |
| Unusable answers or overflows in writing one summary | {summaries.MAX_SETBACKS} | The server makes a digest without a model, and warns |

### How a reply ends

The server's stop reason decides, in any of the three APIs. `providers/streaming.py` lists the spellings.

| Stop reason | The reply is |
|---|---|
| `stop`, `end_turn`, `tool_calls`, `eos` and the like | Whole |
| `pause_turn`, `compaction` | Kept, and the model is asked to go on |
| `length`, `max_tokens`, `max_output_tokens` | Cut off. With no output, and no usage that shows reasoning, it is an overflow. |
| `model_context_window_exceeded`, `model_length` | An overflow: the context is compacted, and the request sent again. If the reply was longer than the request, it is cut off. |
| `refusal`, `content_filter` and other filters | A refusal, with the provider's explanation |
| Any other, such as `schema_enforcement_failed` or `network_error` | Discarded. No call runs, the request is retried, and then the turn fails, naming the reason. |

llama.cpp's Responses API says `completed` at a limit too. So a Responses reply is also cut off if its usage equals the
request's `max_output_tokens`, or fills the model's window. A limit that is set only on that server cannot be seen.

## Requests to a model

[Model failures](models.md#failures) says which requests are retried, and which are repaired.

| Limit | Value | Past it |
|---|---|---|
| Connecting to the endpoint | {seconds(exchange.CONNECT_SECONDS)} | The request is retried; sooner if `idle_timeout` is lower |
| Retries of a request (`retries`) | {default(Config, "retries")} | The turn fails |
| The first wait before a retry (`retry_seconds`) | {seconds(default(Config, "retry_seconds"))} | Each wait doubles. Waits are {reply.BUSY_FACTOR} times as long after a 429, 503 or 529 that names none. |
| Any wait before a retry | {seconds(reply.MAX_BACKOFF_SECONDS)} | It grows no further, unless the endpoint asks for longer. Each wait varies at random by up to a quarter. |
| Repairs of one request | {requests.MAX_REPAIRS} | The turn fails with the provider's refusal |
| Short requests to find a refused tool | {repairs.MAX_PROBES} | A group of tools that holds the refused one is withheld whole |
| A request for the endpoint's model list | {seconds(model_lists.REQUEST_SECONDS)} | The turn goes ahead with the [next source of the window](models.md) |
| Ollama's loading of a model, to learn its window | {seconds(model_lists.LOAD_SECONDS)} | The same |
| The age of a model list from Ollama, vLLM or llama.cpp | {seconds(descriptions.SELF_HOSTED_SECONDS)} | The endpoint is asked again |
| The window of a model that no source knows | {resolution.DEFAULT_WINDOW:,} tokens | The context is compacted to fit. Set `context_window` to use more. |
| The same on Ollama | {services.SERVICES["ollama"].assumed_window:,} tokens | The same |
| Room for the reply of a model with no known output limit | {resolution.DEFAULT_OUTPUT_TOKENS:,} tokens | The model may use more, except on Anthropic's API. The room is at most a quarter of the window. |

## Tools, sub-agents, hooks and MCP

| Limit | Value | Past it |
|---|---|---|
| Calls of one reply that run at once | {scheduler.MAX_CALLS_AT_ONCE:,} | The others wait |
| A command's time (`command_timeout`) | {seconds(default(Config, "command_timeout"))} | Its process group is killed, and the output so far is kept |
| The `timeout` that a command may ask for | {seconds(command.MAX_SECONDS)} | It is lowered to this, or to `command_timeout` if that is higher |
| A command's output | {chars(command.MAX_OUTPUT_CHARS)} | Streaming stops. The item keeps half that many from each end, and counts the rest. |
| A file that `write` or `edit` changes | {mib(changes.MAX_FILE_BYTES)} | The call fails, naming the limit |
| Matches of `grep` | {grep.MAX_MATCHES:,} | The result says that there are more |
| What `grep` searches of a line | {mib(grep.SEARCHED_BYTES)} | The rest of the line is not searched |
| The time of `grep` | {seconds(grep.MAX_SECONDS)} | It stops and says so; sooner if `command_timeout` is lower |
| Entries of `ls` | {ls.MAX_ENTRIES:,} | The result gives the next `offset` |
| Levels of sub-agents (`spawnMaxDepth`) | {Policy().spawn_max_depth:,} | `thread/spawn` is `invalidParams` |
| Running sub-agents of a thread (`spawnMaxRunning`) | {Policy().spawn_max_running:,} | `thread/spawn` is `busy`; a model's calls queue |
| [Project instructions](instructions.md#size) (`projectInstructionsChars`) | {default(Policy, "project_instructions_chars"):,} characters | The longest files lose their middle, with a warning |
| A hook's time (`hook_timeout`) | {seconds(default(Config, "hook_timeout"))} | The call goes ahead, with a warning |
| An MCP server's start (`startup_timeout`) | {seconds(default(McpServer, "startup_timeout"))} | The turn goes ahead, with a warning |
| An MCP call (`call_timeout`) | {seconds(default(McpServer, "call_timeout"))} | The call fails, naming the time |
| An event from an MCP server at a URL | {mib(session.MAX_EVENT_BYTES)} | The call fails |

## Checkpoints

| Limit | Value | Past it |
|---|---|---|
| Files in a folder, without the ignored ones (`checkpoints_max_files`) | {default(Config, "checkpoints_max_files"):,} | Turns go on without checkpoints, with a warning |
| The size of those files (`checkpoints_max_folder_bytes`) | {default(Config, "checkpoints_max_folder_bytes") // limits.MIB:,} MiB | The same |
| One file (`checkpoints_max_file_bytes`) | {mib(default(Config, "checkpoints_max_file_bytes"))} | It is left out, and no restore replaces it |
| Levels of folders | {folders.MAX_DEPTH} | The same for what lies deeper |
| All checkpoints on disk (`checkpoints_max_store_bytes`) | {default(Config, "checkpoints_max_store_bytes") // limits.MIB:,} MiB | The oldest are removed |
| The diff of one file | {chars(texts.MAX_FILE_DIFF_CHARS)} | The file is listed, and its diff says that the rest is left out |
| The diffs of one call | {chars(texts.MAX_DIFF_CHARS)} | The same |
| A text file that a diff compares | {mib(texts.MAX_COMPARED_FILE_BYTES)} | The same |
| All text that one call compares | {mib(texts.MAX_COMPARED_BYTES)} | The same |

## Slow clients and WebSocket

| Limit | Value | Past it |
|---|---|---|
| Unsent to a client, with deltas apart | {mib(outbox.MERGE_ABOVE_BYTES)} | Deltas of the same text are joined. `offset` says where each begins. |
| Unsent to a client, with commits queued | {mib(connection.CONGESTED_BYTES)} | Commits are no longer queued. When the client reads again, it gets them from the database, in order. |
| Further deltas, warnings and notifications to everyone | {mib(limits.UNREAD_BYTES)} | The client is dropped, with close code 1013 if it can still take one. It can resume with `afterRevision`. |
| Unsent to a client, with requests running | {mib(connection.UNREAD_REPLY_BYTES)} | Its requests wait until it reads |
| A WebSocket frame | {mib(frames.MAX_FRAME_BYTES)} | The connection ends with code 1009 |
| An unanswered WebSocket ping | {seconds(limits.SILENT_SECONDS)} | The connection ends |

## Memory for messages

These hold for a server as a whole: see [large messages](server.md#large-messages).

| Limit | Value | Past it |
|---|---|---|
| Small requests, and as many small replies, of one connection | {mib(budget.ALLOWANCE_BYTES)} | They count as large. Within it they wait for no other connection. |
| Large requests that are being read or run | {mib(budget.BUDGET_BYTES)}, and one message more | The server stops reading large messages, and reads on in order of arrival |
| Large replies that are not yet sent | {mib(budget.BUDGET_BYTES)}, and one message more | A read with a large reply waits its turn |
| The same, for a resume or fork with turns, `prepare`, a diff or an export | {mib(2 * budget.BUDGET_BYTES)} | The request waits its turn before it runs |
| Requests of one method whose replies have no pages, running at once | {budget.PLACES}, and {budget.PLACES_A_CONNECTION} of a connection | The others wait. Connections whose last such reply was small have {budget.PLACES} more places. |
| The speed of a client that holds memory for which another waits | {sockets.SLOWEST_BYTES_A_SECOND // 1024} KiB a second | After {seconds(sockets.SLOW_SECONDS)} below it, the client is dropped with close code 1013 |
| Requests that wait for an approval, a hook or a model's reply | {mib(budget.PARKED_BYTES_AN_OWNER)} for an owner or the operator, {mib(budget.PARKED_BYTES)} in all | A further large request gets `busy` |

## Each owner

Each server counts for each [owner](owners.md), over all of that owner's connections. The operator's connections,
requests and own threads have no such limits.

| Limit | Value | Past it |
|---|---|---|
| Open connections (`owner_connections`) | {default(Config, "owner_connections"):,} | The handshake gets 429, with `Retry-After`. A closed connection counts until its requests are done. |
| Running turns (`owner_turns`) | {default(Config, "owner_turns"):,} | `busy`, and nothing is stored; try again when one has ended. A model's `spawn_agent` fails with that message. |
| Requests at once (`owner_request_burst`) | {default(Config, "owner_request_burst"):,} | `busy`, with `data.retryAfterMs`, and the request is not run |
| Requests a second, after a burst (`owner_requests_per_second`) | {default(Config, "owner_requests_per_second"):,} | The same |
| A token's `sub` | {chars(limits.ID_CHARS)} | 401 |
| A token's `tools` | {limits.ALLOWED_TOOLS} names | 401 |

- A sub-agent counts as a turn, and so does a summary that a model writes outside a turn, such as for `thread/compact`,
  `thread/context/prepare` or a branch summary.
- Every message counts as a request, and so does each member of a batch. `initialize`, `turn/interrupt` and answers to
  the server's requests are never refused.
- A connection that is past the rate is also read more slowly: an owner gets about {rates.REFUSALS_PER_SECOND} refusals a second at most.
- A refused request does not hold back later ones. Where order matters, wait for each reply or give `expectedRevision`.
- Nothing limits an owner's disk space, its model tokens or the memory that its ephemeral threads take, and a large
  request counts the same as a small one.

## Waiting for others

While one client's large request runs, the server aims to answer another's read within 100 ms and its small append
within 500 ms. [Performance](evidence/performance.md#beside-a-heavy-request) has the figures. These can take longer:

| During | Who waits |
|---|---|
| A migration | Everyone |
| The restore of a `threadtree` export, or a delete of well over 50,000 items: each is one commit | Every write on SQLite; that tree's writes on PostgreSQL |
| A large append to a thread that another request changes meanwhile, which is then done again under the lock | The same |
| The end of `owner/delete` on SQLite, which rewrites the whole file | Every write |
| A delete of more than 1,000 passages on SQLite, while they [leave the index](search.md#the-index) | Searches that cover its tree |
| A full garbage collection, once in 20 million new objects, if the server then holds tens of thousands of items | Everyone |
| An ephemeral fork, a persist, or a large append to or delete of an ephemeral thread | Requests on other ephemeral threads, which share one connection |

## How they are tried

`tests/limits` goes up to the limits and past them, on a server that Linux caps at 1 GiB of data (`RLIMIT_DATA`) and at
40 seconds of processor time for each test (`RLIMIT_CPU`). Time limits that are settings are tried at a lower value.

```sh
.venv/bin/python -m pytest tests/limits
```

The cap is for one request at a time. The [budgets](#memory-for-messages) let several of the largest size run at once,
which can take more. The result of an MCP server on stdio has no size limit.

Not tried there: the ping, the longest `timeout` of a command, the time of `grep`, an MCP server's start and the size
of its events.
"""
