/** The tags and special tokens that models put around calls, thoughts and turns. */

const CALL_TAG = String.raw`(?:[\w-]{1,20}:)?(?:｜DSML｜)?(?:tool[_-]?(?:calls?|use|code|request)|function[_-]?calls?)`;

function anyOf(flags: string, ...patterns: (RegExp | string)[]): RegExp {
  return new RegExp(patterns.map((each) => (typeof each === 'string' ? each : each.source)).join('|'), flags);
}

/** Says that a call follows. */
export const CALL_OPENER = anyOf(
  'iy',
  `<${CALL_TAG}>`,
  /<[|｜](?:tool[_▁]calls?(?:_section)?(?:[_▁](?:begin|start))?|python_(?:tag|start)|START_ACTION|action_start|plugin|function_call|tools_prefix)[|｜]?>/,
  /<start_function_call>|\[TOOL_(?:CALLS?|REQUEST)\]|functools(?=\[)/,
);

export const CALL_CLOSER = anyOf(
  'iy',
  `</${CALL_TAG}>`,
  /<[|｜](?:tool[_▁]calls?(?:_section)?[_▁]end|\/tool_calls?|python_end|END_ACTION|action_end|tools_suffix|call|eom_id)[|｜]>/,
  /<tool_call\|>|<end_function_call>|\[(?:\/TOOL_CALLS?|END_TOOL_REQUEST)\]/,
);

/** Where reading can go on after a call that could not be read. */
export const RESUME = anyOf('gi', `(?=${CALL_CLOSER.source})`, /(?=\n```[ \t]*(?:\n|$)|\n<\/think>)/);

/** A tool's result, which a model that runs on past its call makes up. */
export const INVENTED_RESULT = anyOf(
  'iy',
  /<\|?(?:tool|function)_(?:response|results?|outputs?)\|?>|<｜tool▁outputs?▁begin｜>/,
  /\[TOOL_RESULTS?\]|<\|observation\|>|<start_function_response>|```tool_outputs?|Observation:/,
);

export const THOUGHT_OPENER = anyOf(
  'iy',
  /<((?:seed:)?think|thinking|thought|reasoning)>|\[THINK\]|◁think▷|<\|START_THINKING\|>/,
  /<\|channel>thought|<\|channel\|>analysis<\|message\|>/,
);

export const THOUGHT_CLOSER = anyOf(
  'iy',
  /<\/(?:(?:seed:)?think|thinking|thought|reasoning)>|\[\/THINK\]|◁\/think▷|<\|END_THINKING\|>|<channel\|>/,
);

/** Harmony ends its analysis like any other message. */
export const THOUGHT_END = anyOf('gi', THOUGHT_CLOSER, /<\|end\|>|(?=<\|start\|>|<\|channel\|>)/);

/** ConversationTurn markers and other special tokens, which mean nothing to a reader. */
export const NOISE = anyOf(
  'y',
  /<\|(?:start|im_start)\|>(?:assistant)?|<\|channel\|>(?:final|commentary)(?=<\|message)/,
  /<\|start_header_id\|>\w{1,20}<\|end_header_id\|>|<[|｜][\w▁]{1,40}[|｜]>/,
  /<end_of_turn>|<start_of_turn>(?:model)?|<turn\|>|<eos>|<\/s>(?=\s{0,9}$)/,
  // A small model opens a call with the tag that it saw last.
  /<tool_response>(?=\s{0,9}(?:<tool_call>|\{"name"))/,
);
