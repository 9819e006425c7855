import type { LlamaContextSequence } from 'node-llama-cpp';
import type { Prompt } from './template';

/** One for each turn of a full task; a checkpoint is a copy of the model's recurrent state. */
export const MAX_CHECKPOINTS = 14;

/** llama.cpp can neither report nor stop inside a batch, so a batch is about a second's work. */
const BATCH_TOKENS = { cpu: 64, gpu: 512 };

export interface PrefillProgress {
  readonly cached: number;
  readonly processed: number;
}

/**
 * The model's state, kept from one request to the next. A transformer can go back to any token;
 * a hybrid or sliding-window model only to a checkpoint.
 */
export class PromptCache {
  /** The lengths at which the sequence holds a checkpoint, ascending. */
  private checkpoints: number[] = [];

  constructor(readonly sequence: LlamaContextSequence) {}

  /** Reads all of the prompt but its last token, which sampling needs. Stop iterating to cancel. */
  async *prefill({ tokens, stableLength }: Prompt): AsyncGenerator<PrefillProgress> {
    const { sequence } = this;
    const head = tokens.slice(0, -1);
    const shared = sequence.compareContextTokens(head).firstDifferentIndex;
    const { usedInputTokens } = sequence.tokenMeter;
    let processed = await this.rewind(shared);
    // Should a checkpoint fail to load, the library quietly reads those tokens again.
    const cached = processed - (sequence.tokenMeter.usedInputTokens - usedInputTokens);
    // Where two prompts parted, as after the system message, the next is likely to part too.
    const marks = sequence.needsCheckpoints ? [...(cached < shared ? [shared] : []), stableLength] : [];
    const batch = sequence.model.gpuLayers > 0 ? BATCH_TOKENS.gpu : BATCH_TOKENS.cpu;

    yield { cached, processed };
    while (processed < head.length) {
      const end = Math.min(processed + batch, head.length, ...marks.filter((mark) => mark > processed));
      await sequence.evaluateWithoutGeneratingNewTokens(head.slice(processed, end));
      processed = end;
      if (marks.includes(end)) {
        await sequence.takeCheckpoint();
        this.checkpoints = [...this.checkpoints, end].slice(-MAX_CHECKPOINTS);
      }
      yield { cached, processed };
    }
  }

  /**
   * Goes back to `length` tokens or to the checkpoint before, and returns where that is. Sent anywhere
   * else, the library would read the gap again in one step that cannot be cancelled.
   */
  private async rewind(length: number): Promise<number> {
    const { sequence } = this;
    if (length === sequence.nextTokenIndex) return length;
    this.checkpoints = this.checkpoints.filter((checkpoint) => checkpoint <= length);
    const start = sequence.needsCheckpoints ? (this.checkpoints.at(-1) ?? 0) : length;
    await sequence.eraseContextTokenRanges([{ start, end: sequence.nextTokenIndex }]);
    return start;
  }
}
