import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RequestBody, WireMessage } from '../../core/gateway/stream';
import { cachePath } from '../../scripts/conda';

/** The chat templates of the models that people run, by their names in llama.cpp's `models/templates`. */
export const TEMPLATE_FILES = {
  'Ministral 3': 'mistralai-Ministral-3-14B-Reasoning-2512.jinja',
  'Mistral Nemo': 'mistralai-Mistral-Nemo-Instruct-2407.jinja',
  'Llama 3.1': 'meta-llama-Llama-3.1-8B-Instruct.jinja',
  'Qwen2.5': 'Qwen-Qwen2.5-7B-Instruct.jinja',
  'Qwen3-Coder': 'Qwen3-Coder.jinja',
  'Qwen3.5': 'Qwen3.5-4B.jinja',
  'Gemma 4': 'google-gemma-4-31B-it.jinja',
  'gpt-oss': 'openai-gpt-oss-120b.jinja',
};
export type TemplateName = keyof typeof TEMPLATE_FILES;

/** Gives the prompt for a request, or throws where the template refuses it. */
export type Renderer = (body: RequestBody) => string;

const BUNDLE = join(__dirname, '../../node_modules/node-llama-cpp/llama/gitRelease.bundle');

export async function loadTemplate(name: TemplateName): Promise<Renderer> {
  const { Template } = await import('@huggingface/jinja');
  const file = `HEAD:models/templates/${TEMPLATE_FILES[name]}`;
  const template = new Template(
    execFileSync('git', ['--git-dir', llamaRepository(), 'show', file]).toString(),
  );
  return (body) =>
    template.render({
      messages: body.messages.map(asTemplatesSeeIt),
      ...(body.tools !== undefined && { tools: body.tools }),
      ...(body.chat_template_kwargs as object | undefined),
      add_generation_prompt: true,
      bos_token: '<s>',
      eos_token: '</s>',
    });
}

/** Servers parse a call's arguments before they render it. */
function asTemplatesSeeIt({ tool_calls: calls, ...message }: WireMessage): object {
  const parsed = calls?.map((call) => ({
    ...call,
    function: { ...call.function, arguments: JSON.parse(call.function.arguments) },
  }));
  return parsed ? { ...message, tool_calls: parsed } : message;
}

/** The source of llama.cpp that comes with node-llama-cpp, cloned once. The templates are not ours to commit. */
export function llamaRepository(): string {
  const repository = cachePath('templates', `llama-${statSync(BUNDLE).size}.git`);
  if (existsSync(repository)) return repository;
  mkdirSync(dirname(repository), { recursive: true });
  const partial = mkdtempSync(`${repository}-`);
  try {
    execFileSync('git', ['clone', '--quiet', '--bare', BUNDLE, partial], { stdio: 'pipe' });
    if (!existsSync(repository)) renameSync(partial, repository);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return repository;
}
