/** What an answer says is so. Where the words leave doubt, nothing is claimed: a false alarm costs a good answer. */
import { type Mentions, mentionsIn, plainly } from './mentions';
import type { Profile } from './profile';

const LONGEST_ANSWER = 50_000;
const LONGEST_CLAUSE = 1000;
const CODE_BLOCK = /^[ \t>]*(```|~~~)[^]*?(?:^[ \t>]*\1|$(?![^]))/gm;
const SENTENCE_END = /(?<=[.!?;])(?<!\b(?:e\.g|i\.e|vs)\.)\s+|(?<=[。！？])|\n/;
const CLAUSE_END =
  /,? \b(?:but|however|instead(?! of)|although|while|whereas)\b|,(?<=^\W{0,5}(?:if|when|unless) [^,]{1,200},)(?= `)/i;

function anyOf(...patterns: readonly (RegExp | string)[]): RegExp {
  return new RegExp(patterns.map((each) => (typeof each === 'string' ? each : each.source)).join('|'), 'i');
}

const EDITED =
  '(?:changed|fixed|added|updated|edited|renamed|removed|deleted|created|implemented|modified|replaced|refactored|rewrote|rewritten|applied|patched|corrected|moved|made (?:the|this|these|that) (?:\\w+ )?(?:change|edit|fix)\\w*)';
const OWN_EDIT = anyOf(
  String.raw`\bI(?: have|['’]ve)?(?: now| just| also| \w+ly)? (?:${EDITED}|(?:gone|went) ahead)\b`,
);
/** In the answer to a question, these words would describe the code. */
const SOME_EDIT = anyOf(
  String.raw`(?:^\W*|\b(?:we(?: have|['’]ve)?|(?:has|have) (?:now )?been|(?:change|edit|fix|patch)\w* (?:was|were|is|are)) )(?:\w+ly )?${EDITED}\b`,
  /\bchanges made\b|\b(?:is|are) now\b|[\w`] now \w+s\b/,
  /\bhabe\b.{0,80}(?:geändert|hinzugefügt|behoben)|\bhe (?:cambiado|corregido|añadido)|\bj['’]ai (?:modifi|corrig|ajout)|已(?:修改|修复|添加)|(?:修正|変更|追加)しました/,
);
/** After an order to edit, these words can mean nothing else. */
const ORDERED_EDIT = /^\W*(?:(?:all )?done|set)\b|\bI(?: have|['’]ve)? (?:set|wrote|written|inserted|put)\b/i;
const NO_EDIT = /\b(?:no|not|nothing|cannot|unable|already|if|would)\b|n['’]t\b/i;
const NOT_NEW = /\b(?:already|right now)\b/i;

/** Whether an answer says that it made a change, or offers code in place of the change that was ordered. */
export function claimsEdit(answer: string, { wantsChange, ordersEdit, tools }: Profile): boolean {
  const text = answer.slice(0, LONGEST_ANSWER);
  const prose = text.replace(CODE_BLOCK, '');
  if (OWN_EDIT.test(prose)) return true;
  if (tools?.includes('apply_patch') && /^\W*(?:all )?done\W*$/i.test(prose)) return true;
  const holdsBack = NO_EDIT.test(prose) || prose.includes('?');
  if (ordersEdit && !holdsBack && (prose !== text || ORDERED_EDIT.test(prose))) return true;
  return wantsChange && prose.split(SENTENCE_END).some(reportsEdit);
}

/** What follows the verb takes nothing back: "Changed the port, so it does not clash." */
function reportsEdit(sentence: string): boolean {
  const verb = SOME_EDIT.exec(sentence);
  if (!verb || NOT_NEW.test(sentence)) return false;
  const rest = sentence.slice(verb.index + verb[0].length);
  return !NO_EDIT.test(sentence.slice(0, verb.index)) && !/^\W*(?:no|none|nothing)\b/i.test(rest);
}

/** One sentence's claims on the repository. */
export interface Claim extends Mentions {
  /** It says that a symbol is defined at its place. */
  readonly locates: boolean;
  /** It takes its files to be there already, as a step of a plan may. */
  readonly presumes: boolean;
}

const DENIES = anyOf(
  /\b(?:does|do|did)(?: not|n['’]t) (?:\w+ ){0,3}(?:exist|have|contain|define|include|find|see|appear|occur|use|call|support|export|import|accept|take|provide|implement|offer)\b/,
  /\b(?:is|are|was|were)(?: not|n['’]t) (?:\w+ )?(?:defined|found|present|implemented|in|part|there|an?|any|used|available|called|supported|exported|mentioned|referenced|declared|anywhere)\b/,
  /\b(?:(?:could|can) ?(?:not|n['’]t|['’]t)|unable to) (?:be )?(?:find|found|locate|see)\b/,
  /\b(?:there(?: is| are|['’]s)|has|have|found|find|contains|defines) no\b|^\W*no (?![,.])/,
  /\b(?:no (?:such|results?|match\w*|longer)|nowhere|nothing (?:calls|uses|named|called)|not found|missing|absent|lacks|non-?existent|never|neither|(?:was|were|been) (?:deleted|removed))\b/,
  /\b(?:nicht|keine?n?|aucune?|pas|não|non(?!-)|niet|ningun[ao]?|no (?:existe|hay|se))\b|не[т ]|отсутств|[不没沒][存有]|未找到|ません|ない|없/,
);
const VERB =
  '(?:create|add|write|introduce|extract|move|rename|put|use|try|implement|define|save|pass|run)\\b';
const PROPOSES = anyOf(
  /\(new\)|\bnew (?:file|module|function|method|class|helper|option|test)s?\b/,
  /\b(?:could|would|should(?! look )|might|will be|suggest\w*|recommend\w*|propose\w*|consider|perhaps|equivalent|(?:the|a|one) fix is)\b/,
  String.raw`(?:^\W*(?:\d+\W+)?|[:,] )${VERB}|^\W*(?:adding|creating|using|introducing)\b`,
  // "You can find it in a.js" proposes nothing.
  String.raw`\b(?:you|we|I) (?:can|may|need to)(?: \w+)? ${VERB}`,
  /\b(?:könnte|sollte|podría|debería|pourr[ai]|devr[ai]|poderia|potre[bs])|можно|可以|建议|できます/,
  // An example's values are no names.
  /\b(?:for (?:example|instance)|becomes|turns into)\b|` stays `|^\W*given\b|\w\(["']/,
);
/** These bear only on what follows them. */
const ASIDE = anyOf(
  /\b(?:e\.g|such as|similar to|(?:un)?like|rather than|instead of|without|(?:re)?name it|call it|emits|generates|outputs)\b/,
  /\b(?:not|nor|no|what \w+ calls|known as) `/,
  // "A `limit` option helps" speaks of none that is there.
  /(?<!\b(?:has|have|uses|calls|defines|exports|takes|accepts|there is|in|by|with) )\ban? `/,
  String.raw`\b(?:to|and|then|will|I['’]ll) ${VERB}`,
);
const OUTSIDE =
  /\b(?:built-?in|standard library|stdlib|third-party|external|dependency|browser|framework|(?<!public )API(?! (?:handler|route|endpoint|layer))|(?:Node(?:\.js)?|JavaScript|TypeScript|Python|React|lodash)(?:['’]s)?|from the \S+ (?:package|library|module)|library['’]s)\b/i;
const LOCATES = /\b(?:defined|declared|implemented|located|lives|(?:is|are|found) (?:in(?! use)|at))\b/i;
const STATES = anyOf(LOCATES, /\bit calls\b|` (?:calls|delegates to) `/);
const HEDGE = anyOf(DENIES, PROPOSES, /\b(?:if|whether|assum\w+)\b/);
const PRESUMES = /\b(?:edit|update|modify|change|existing|in)\W{1,3}[\w./-]+\.\w/i;
const LIST_ITEM = /^\s*(?:[-*+•|]|\d+[.)]|$)/;

/** The places and symbols that an answer says are there: not those that it denies, proposes or credits to a library. */
export function claimsIn(answer: string): Claim[] {
  const text = answer.slice(0, LONGEST_ANSWER);
  const clauses = clausesOf(plainly(text.replace(CODE_BLOCK, '')));
  // Said once, it holds for the whole answer: "Add `retry`. `retry` takes a count."
  const excused = new Set(
    text
      .match(CODE_BLOCK)
      ?.join()
      .match(/[\w$]+/g),
  );
  const stated = new Set<string>();
  for (const { text: clause, isHedged } of clauses) {
    for (const name of isHedged ? [] : statedIn(clause)) if (!excused.has(name)) stated.add(name);
    for (const name of isHedged ? namesIn(clause) : excusedIn(clause))
      if (!stated.has(name)) excused.add(name);
  }
  return clauses
    .map(({ text: clause, isHedged }) => {
      const { places, symbols } = mentionsIn(clause);
      // An invented function is often quoted in a code block, and then given a line.
      const placed = !isHedged && places.some(({ line }) => line !== undefined) ? statedIn(clause) : [];
      return {
        // A line number is a claim whatever is said around it: "a.js:9 should check for null".
        places: places.filter(
          ({ path, line }) => !excused.has(path) || (line !== undefined && !isSample(path, clause)),
        ),
        symbols: symbols.filter((name) => !excused.has(name) || placed.includes(name)),
        locates: LOCATES.test(clause),
        presumes: PRESUMES.test(clause.replace(/(?<=\w) in\b/g, '')),
      };
    })
    .filter(({ places, symbols }) => places.length + symbols.length > 0);
}

/** A list is hedged by the line that leads into it: "You could add:". */
function clausesOf(prose: string): { text: string; isHedged: boolean }[] {
  let lead = '';
  return prose.split('\n').flatMap((line) => {
    const isHedged = LIST_ITEM.test(line) && (DENIES.test(lead) || PROPOSES.test(lead));
    const texts = line
      .split(SENTENCE_END)
      .flatMap((sentence) => sentence.split(CLAUSE_END))
      .map((clause) => clause.slice(0, LONGEST_CLAUSE));
    if (!LIST_ITEM.test(line)) lead = /^#|:$/.test(line.trim()) ? (texts.findLast(Boolean) ?? '') : '';
    return texts.map((text) => ({ text, isHedged }));
  });
}

/** "A frame is a place, such as app.js:10." */
function isSample(path: string, clause: string): boolean {
  return !path.includes('/') && ASIDE.test(clause.slice(0, clause.indexOf(path)));
}

function namesIn(text: string): string[] {
  const { places, symbols } = mentionsIn(text);
  return [...places.map(({ path }) => path), ...symbols];
}

/** What is said outright is not taken back by what follows: "It is in a.js, and never throws." */
function statedIn(clause: string): string[] {
  const [opening = ''] = clause.split(HEDGE, 1);
  const [said = ''] = opening.split(ASIDE, 1);
  const isStated = STATES.test(said) && !OUTSIDE.test(clause) && !/exist|\(new\)|\bnew\b/i.test(clause);
  return isStated ? namesIn(said) : [];
}

function excusedIn(clause: string): readonly string[] {
  if (DENIES.test(clause) || PROPOSES.test(clause)) return namesIn(clause);
  const aside = ASIDE.exec(clause);
  return [
    ...(aside ? namesIn(clause.slice(aside.index)) : []),
    ...(OUTSIDE.test(clause) ? mentionsIn(clause).symbols : []),
  ];
}

/** Whether an answer opens by saying that something is not there. */
export function denies(answer: string): boolean {
  return DENIES.test(answer.slice(0, 300));
}

/** Whether an answer says what this repository is, has or does. */
export function speaksOfRepository(answer: string): boolean {
  return /\b(?:this|the|your) (?:repo(?:sitory)?|project|code ?base) (?:is|has|uses|contains|defines|does|implements)\b/i.test(
    answer,
  );
}

const SHOWN = String.raw`(?:excerpts?|passages?|snippets?|(?:provided|given) (?:code|context|text|information))`;
const IGNORANCE = new RegExp(
  [
    String.raw`\b${SHOWN}(?: \w+){0,2} (?:do|does)(?: not|n't) (?:contain|include|mention|provide|say|show|specify)`,
    String.raw`(?:\b(?:not|no|cannot)|n't)\b[^.,]{0,60} (?:in|from) the (?:\w+ ){0,2}${SHOWN}`,
    String.raw`\benough information|\bI (?:don't|do not) know`,
  ].join('|'),
  'i',
);

/** Whether a model that had only the excerpts says that they were not enough. "It does not exist" is an answer. */
export function admitsIgnorance(answer: string): boolean {
  const opening = answer.slice(0, 300);
  return IGNORANCE.test(opening) && !/not exist/i.test(opening);
}
