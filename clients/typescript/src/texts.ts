/** How much of one thread's streaming texts has been emitted, so that no part is emitted twice or skipped. */
import type { OpenText } from "./generated/protocol.js";

export interface Delta {
  threadId: string;
  turnId: string | null;
  itemId: string;
  delta: string;
  offset: number;
  summaryIndex?: number;
  contentIndex?: number;
}

export class Texts {
  readonly #threadId: string;
  readonly #emit: (method: string, params: Delta) => void;
  /** By open item: its turn, and the code points emitted of each of its texts. */
  readonly #open = new Map<string, { turnId: string | null; lengths: Map<string, number> }>();
  /** Texts from a resume wait here until their item has been announced, which may be on a later page. */
  #held: OpenText[] = [];

  constructor(threadId: string, emit: (method: string, params: Delta) => void) {
    this.#threadId = threadId;
    this.#emit = emit;
  }

  started(itemId: string, turnId: string | null): void {
    const item = this.#open.get(itemId) ?? { turnId, lengths: new Map() };
    item.turnId = turnId;
    this.#open.set(itemId, item);
    this.#release();
  }

  completed(itemId: string): void {
    this.#open.delete(itemId);
    this.#held = this.#held.filter((text) => text.itemId !== itemId);
  }

  extended(method: string, delta: Delta): void {
    this.started(delta.itemId, delta.turnId);
    this.#emitUnseen(method, delta);
  }

  caughtUp(texts: OpenText[]): void {
    this.#held = texts;
    this.#release();
  }

  /** Notes texts that the caller has already got from a result. */
  alreadySeen(texts: OpenText[]): void {
    for (const { itemId, method, index, text } of texts) {
      this.started(itemId, null);
      this.#open.get(itemId)?.lengths.set(keyOf(method, index), [...text].length);
    }
  }

  #release(): void {
    const held = this.#held;
    this.#held = held.filter((text) => !this.#open.get(text.itemId)?.turnId);
    for (const { itemId, method, index, text } of held) {
      const turnId = this.#open.get(itemId)?.turnId;
      if (!turnId) continue;
      const place = index === null ? {} : /summary/i.test(method) ? { summaryIndex: index } : { contentIndex: index };
      this.#emitUnseen(method, { threadId: this.#threadId, turnId, itemId, delta: text, offset: 0, ...place });
    }
  }

  #emitUnseen(method: string, delta: Delta): void {
    const lengths = this.#open.get(delta.itemId)?.lengths;
    const key = keyOf(method, delta.summaryIndex ?? delta.contentIndex ?? null);
    const offset = Math.max(lengths?.get(key) ?? 0, delta.offset);
    const unseen = [...delta.delta].slice(offset - delta.offset);
    if (unseen.length === 0) return;
    lengths?.set(key, offset + unseen.length);
    this.#emit(method, { ...delta, delta: unseen.join(""), offset });
  }
}

function keyOf(method: string, index: number | null): string {
  return `${method} ${index}`;
}
