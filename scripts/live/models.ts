import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { downloadModel } from '../../core/engine/download';
import { fetchModelFile } from '../../core/engine/hub';
import { cachePath } from '../conda';
import { llamaProgram, startOllama } from './servers';

/** 135M is for mechanics; 1.7B is for right answers. */
const QUANTIZATION = { '135M': 'Q8_0', '1.7B': 'Q4_0' } as const;
export type TestModelSize = keyof typeof QUANTIZATION;

const SMALL_FILES = ['config', 'generation_config', 'special_tokens_map', 'tokenizer', 'tokenizer_config'];

/** The path of SmolLM2 as a GGUF file, made from its publisher's weights on first use. */
export async function testModel(size: TestModelSize): Promise<string> {
  const name = `SmolLM2-${size}-Instruct`;
  const target = cachePath('models', `${name}-${QUANTIZATION[size]}.gguf`);
  if (existsSync(target)) return target;

  console.error(`Downloading ${name} and converting it to ${target}`);
  const weights = await downloadWeights(`HuggingFaceTB/${name}`);
  await mkdir(path.dirname(target), { recursive: true });
  const unfinished = `${target}.${process.pid}.part`;
  await convert(weights, unfinished, QUANTIZATION[size]);
  await rename(unfinished, target);
  await rm(weights, { recursive: true, force: true });
  return target;
}

async function downloadWeights(repository: string): Promise<string> {
  const folder = path.dirname(
    await downloadModel({ repository, file: 'model.safetensors' }, cachePath('weights')),
  );
  for (const file of SMALL_FILES.map((name) => `${name}.json`)) {
    const response = await fetchModelFile({ repository, file }, 0);
    await writeFile(path.join(folder, file), await response.text());
  }
  return folder;
}

/** Ollama turns safetensors into an F16 GGUF without needing Python; llama.cpp quantizes that. */
async function convert(weights: string, output: string, quantization: string): Promise<void> {
  const quantize = await llamaProgram('llama-quantize');
  const ollama = await startOllama({ model: weights });
  try {
    const f16 = await ollama.modelFile();
    // Ollama records the wrong pre-tokenizer, which makes every text about 17% more tokens.
    const override = ['--override-kv', 'tokenizer.ggml.pre=str:smollm'];
    await promisify(execFile)(quantize, [...override, f16, output, quantization], { maxBuffer: Infinity });
  } finally {
    await ollama.stop();
  }
}
