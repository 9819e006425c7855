import { writeFile } from 'node:fs/promises';
import path from 'node:path';

const WIDTH = 32;
const CONTROL_TOKENS = ['<|turn|>', '<|im_end|>'];

const TEMPLATE = `
{%- if tools %}<|turn|>tools {{ tools | tojson }}<|im_end|>{% endif %}
{%- for message in messages %}
  {%- if message.role == 'system' and not loop.first %}{{ raise_exception('The system message must be first.') }}{% endif -%}
  <|turn|>{{ message.role }} {{ message.content }}
  {%- for call in message.tool_calls or [] %} {{ call.function.name }}({{ call.function.arguments.path }}){% endfor -%}
  <|im_end|>
{%- endfor -%}
<|turn|>assistant {{ '<think>' if enable_thinking else '' }}`;

/**
 * Writes a real GGUF model with random weights and one token for each byte. It talks nonsense, but llama.cpp
 * runs it as it would any other. `qwen35` is the hybrid architecture of the default models.
 */
export async function tinyModel(folder: string, architecture: 'llama' | 'qwen35', template = TEMPLATE) {
  const tokens = [...byteTokens(), 'ĊĊ', ...CONTROL_TOKENS];
  const sizes = {
    context_length: 65_536,
    embedding_length: WIDTH,
    feed_forward_length: WIDTH,
    block_count: 2,
    'attention.head_count': 1,
    'attention.head_count_kv': 1,
    'attention.layer_norm_rms_epsilon': 1e-5,
    'rope.dimension_count': WIDTH,
    ...(architecture === 'qwen35' && HYBRID_SIZES),
  };
  const metadata = {
    'general.architecture': architecture,
    ...Object.fromEntries(Object.entries(sizes).map(([key, value]) => [`${architecture}.${key}`, value])),
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': 'gpt-2',
    'tokenizer.ggml.tokens': tokens,
    'tokenizer.ggml.token_type': tokens.map((token) => (CONTROL_TOKENS.includes(token) ? 3 : 1)),
    'tokenizer.ggml.merges': ['Ċ Ċ'],
    'tokenizer.ggml.bos_token_id': tokens.length - 2,
    'tokenizer.ggml.eos_token_id': tokens.length - 1,
    ...(template && { 'tokenizer.chat_template': template }),
  };
  const layers = architecture === 'llama' ? [LLAMA_LAYER, LLAMA_LAYER] : [RECURRENT_LAYER, GATED_LAYER];
  const tensors = [
    ...Object.entries({
      token_embd: [WIDTH, tokens.length],
      output: [WIDTH, tokens.length],
      output_norm: [WIDTH],
    }),
    ...layers.flatMap((layer, index) =>
      Object.entries(layer).map(([name, shape]) => [`blk.${index}.${name}`, shape]),
    ),
  ];
  const file = path.join(folder, `tiny-${architecture}.gguf`);
  await writeFile(file, gguf(metadata, tensors));
  return file;
}

const HYBRID_SIZES = {
  'rope.dimension_sections': [6, 5, 5, 0],
  full_attention_interval: 2,
  'ssm.conv_kernel': 4,
  'ssm.inner_size': WIDTH,
  'ssm.state_size': WIDTH,
  'ssm.time_step_rank': 1,
  'ssm.group_count': 1,
};

const ROW = [WIDTH];
const SQUARE = [WIDTH, WIDTH];
const ANY_LAYER = { attn_norm: ROW, ffn_gate: SQUARE, ffn_down: SQUARE, ffn_up: SQUARE };
const ATTENTION = { ...ANY_LAYER, attn_q: SQUARE, attn_k: SQUARE, attn_v: SQUARE, attn_output: SQUARE };
const LLAMA_LAYER = { ...ATTENTION, ffn_norm: ROW };
const GATED_LAYER = {
  ...ATTENTION,
  post_attention_norm: ROW,
  attn_q: [WIDTH, 2 * WIDTH],
  attn_q_norm: ROW,
  attn_k_norm: ROW,
};
const RECURRENT_LAYER = {
  ...ANY_LAYER,
  post_attention_norm: ROW,
  attn_qkv: [WIDTH, 3 * WIDTH],
  attn_gate: SQUARE,
  ssm_conv1d: [4, 3 * WIDTH],
  ssm_dt: [1],
  ssm_a: [1],
  ssm_beta: [WIDTH, 1],
  ssm_alpha: [WIDTH, 1],
  ssm_norm: ROW,
  ssm_out: SQUARE,
};

/** GPT-2's printable stand-ins for the 256 bytes. */
function byteTokens() {
  let spare = 256;
  return Array.from({ length: 256 }, (_, byte) => {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    return String.fromCharCode(printable ? byte : spare++);
  });
}

function gguf(metadata, tensors) {
  const data = tensors.map(([name, shape], index) => padded(weights(name, shape, index + 1)));
  const header = [
    ...[Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(Object.keys(metadata).length)],
    ...Object.entries(metadata).flatMap(([key, value]) => [encode(key), u32(typeOf(value)), encode(value)]),
    ...tensors.flatMap(([name, shape], index) => [
      encode(name.endsWith('ssm_a') ? name : `${name}.${name.endsWith('ssm_dt') ? 'bias' : 'weight'}`),
      ...[u32(shape.length), ...shape.map(u64), u32(0), u64(Buffer.concat(data.slice(0, index)).length)],
    ]),
  ];
  return Buffer.concat([padded(Buffer.concat(header)), ...data]);
}

function weights(name, shape, seed) {
  const values = new Float32Array(shape.reduce((a, b) => a * b));
  let state = seed * 7919;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647 - 0.5;
  // A slow decay makes the recurrent state depend on the whole prompt.
  const value = name.endsWith('norm') ? () => 1 : name.endsWith('ssm_a') ? () => -0.001 : random;
  return Buffer.from(values.map(value).buffer);
}

function typeOf(value) {
  if (Array.isArray(value)) return 9;
  if (typeof value === 'string') return 8;
  return Number.isInteger(value) ? 4 : 6;
}

function encode(value) {
  if (Array.isArray(value)) {
    const type = typeof value[0] === 'string' ? 8 : 5;
    return Buffer.concat([u32(type), u64(value.length), ...value.map(encode)]);
  }
  if (typeof value === 'string') return Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
  return Number.isInteger(value) ? u32(value) : Buffer.from(Float32Array.of(value).buffer);
}

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const padded = (bytes) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 31)]);
