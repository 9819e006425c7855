/** The words that the search knows: stems, synonyms, and the frames of questions. */

/** Words that say how a question is asked, not what it is about. */
const FILLER = wordSet(`
  a about above actually after again all already also always am an and another any anything are as at be
  because been before being below between both but by can cannot could did do does doing don done during each
  either else even ever every exactly for from further get gets getting give given gives go goes going got had
  has have having he hello her here hey hi his how however i if in inside instead into is isn it its itself just
  kind know let lets like ll look looks made make makes many may me mean means might more most much must my need
  needs never no nor not now of off ok okay on once one only onto or other our out over own per please really
  said same say says see shall she should show so some somehow someone something somewhere still such sure tell
  than thank thanks that the their them then there these they thing things this those though through to too try tried tries looking called
  under until up upon us use used uses using ve very via want wants was way we well were what whatever when
  whenever where whether which while who whom whose why will with within without won work works would yes yet you
  your doesn didn aren wasn good morning great nice cool
  according code codebase defined explain describe find function functions happen happens implement implemented
  implementation implements library live lives located logic method methods project repo repository responsible
  decide decides determine determines determined figure figures
`);

/** Words of most questions and most code: they may break a tie, and prove nothing. */
const VAGUE = wordSet(`
  add allow answer ask automatically big box call carry case change check choose class come consider count
  create current default different end fall file first fix follow give handle help hold keep large leave line
  long module name new normal number object often option package part pass pick place point provide put reach
  result return run send set short single source specify stand start stay support switch take time turn two
  type user value wide wrong accept consult trigger recognize declare text twice
  against compute calculate contain prevent protect guard avoid ensure respect
  actual ahead appear apply assume behave behaviour bring cause complain correct deal derive differ easy
  enough entire expect fine forget front happen hit involve lose matter notice obtain occur ought people
  perform possible present produce proper real reason rely right safe seem simple suppose treat understand usual whole win
`);

/** What a person writes, and what code writes for the same thing. Each line is one meaning. */
const SYNONYMS = `
  maximum max limit largest longest biggest highest cap | minimum min smallest lowest shortest
  directory dir folder | configuration config setting | option opt | argument arg parameter param
  environment env | variable var | error err exception throw raise fail | message msg | request req
  response res | remove delete strip drop omit | create make build generate construct | length len size
  number num count | string str | initialize init setup | temporary tmp temp
  check validate verify test | invalid bad illegal malformed wrong | start begin launch | stop halt abort cancel
  close shutdown terminate | wait delay timeout sleep | retry attempt | authentication auth credential login
  password passwd | regex regexp pattern | separator sep delimiter | join concat combine merge
  duplicate dup twice repeat | previous prev last | current cur | destination dest target | source src
  library lib | package pkg | command cmd | database db | document doc | execute exec run spawn
  compare cmp equal | convert transform | print output write | read load | save store write persist
  download fetch | find search lookup locate detect | allow permit support accept | forbid deny reject refuse
  unknown unrecognized | missing absent empty | suggest similar hint | hide hidden mask redact censor
  increment inc bump increase | decrement dec decrease | millisecond ms | second sec | character char
  buffer buf | index idx | function fn func | callback cb | context ctx | attribute attr property prop
  reference ref | dependency dep | synchronous sync | asynchronous async | whitespace space blank
  copy clone | cycle circular loop | ignore skip exclude | windows win32 | macos darwin mac
  symlink symbolic | uppercase upper | lowercase lower | compress deflate gzip zip | default fallback
  sort order | choose pick select | escape quote sanitize | vulnerability security | indentation indent
  wide width | twice already multiple double | several multiple | full limit
  entrypoint main bin | cli bin | oldest min engine | lint linter eslint ruff | negative minus | ajax xhr | extension ext
  guess detect infer sniff | protocol scheme | precedence priority override win | binary executable | interrupt sigint ctrl
  differ mismatch | expire ttl stale | enable activate | disable deactivate | send emit | finish complete done
  algorithm algo | boolean bool | connection conn | address addr | expression expr | declaration decl | position pos
`;

const ENDINGS: readonly (readonly [RegExp, string])[] = [
  [/(?<=..)ie[sd]$/, 'y'],
  [/(?<=ss|x|ch|sh)es$/, ''],
  [/(?<=..[^sui])s$/, ''],
  [/(?<=.{4})(?:ically|ally|ly|ment|ness|ability|able)$/, ''],
  [/(?<=.{4})ication$/, 'y'],
  [/(?<=.{5})(?:ation|ating|ated|ator|ate)$/, ''],
  [/(?<=.{3}[st])ion$/, ''],
  [/(?<=[aeiouy].*)(?<=...)(?:ing|(?<!e)ed)$/, ''],
  [/(?<=.{4})[eo]r$/, ''],
  [/(?<=..)([bdgmnprt])\1$/, '$1'],
  [/(?<=...)e$/, ''],
  [/(?<=.{4})is$/, 'iz'],
];

const IRREGULAR = new Map(
  `sent:send built:build thrown:throw threw:throw caught:catch written:write wrote:write hidden:hide chosen:choose kept:keep
  taken:take held:hold lost:lose frozen:freeze ran:run shown:show children:child indices:index`
    .split(/\s+/)
    .map((pair) => [pair.split(':')[0], pair.split(':')[1]]),
);

let meanings: string[][] | undefined;
let vagueStems: Set<string> | undefined;

/** The words of an identifier or a sentence, in lower case: `parseHTTPDate` has three. */
export function wordsOf(text: string): string[] {
  const singular = text.replace(/(?<=[A-Z]{2})s(?![a-z])/g, '');
  const words = singular.match(/[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\u00df-\u024f]+\d*|\d+|[\u0370-\u1fff]+/g) ?? [];
  return words.map((word) => word.toLowerCase());
}

/** What the forms of a word have in common: `retries`, `retried` and `retry` all give `retry`. */
export function stem(word: string): string {
  return ENDINGS.reduce(
    (rest, [ending, replacement]) => rest.replace(ending, replacement),
    IRREGULAR.get(word) ?? word,
  );
}

export function isIrregular(word: string): boolean {
  return IRREGULAR.has(word);
}

export function isFiller(word: string): boolean {
  return word.length < 2 || FILLER.has(word);
}

export function isVague(wordStem: string): boolean {
  vagueStems ??= new Set([...VAGUE].map(stem));
  return vagueStems.has(wordStem);
}

/** The stems of other words for the same thing. */
export function synonymsOf(wordStem: string): string[] {
  meanings ??= SYNONYMS.split(/[|\n]/).map(wordsOf);
  const initial = wordStem.slice(0, 2);
  const alike = meanings.filter((words) =>
    words.some((word) => word.startsWith(initial) && stem(word) === wordStem),
  );
  return [...new Set(alike.flat().map(stem))].filter((other) => other !== wordStem);
}

function wordSet(text: string): Set<string> {
  return new Set(text.trim().split(/\s+/));
}

// Prompts in other languages. Code is in English, so their words are looked up, or cut to a shared root.

/** Small words of Spanish, Portuguese, French, Italian, German and Dutch that are no English words. */
const FOREIGN_FILLER = new Set(
  `el la los las un una unos del al de en es que cual cuales como donde cuando cuanto cuantos cuantas por para con si se
  su este esta hay hace pasa ocurre usa funcion archivo codigo sobre cada pero tiene puede
  um uma da das dos na nas qual quais onde quando quantos quantas com faz acontece funcao arquivo nao sao foi pelo pela
  le les une du des est sont quel quelle quels quelles ou combien pourquoi dans pour avec sur ce cette ces il elle qui
  quoi au aux et ne pas fait passe pendant fonction fichier lorsque quand
  lo gli di della dei che cosa quale dove quanti nel viene succede funzione
  der dem den ein eine einer einen ist sind wird werden wie wo welche welcher welches welchen wenn wann warum viele
  und oder nicht mit von fur bei auf aus im zu ich passiert macht funktion datei gibt kann
  het een van wat waar hoe welke wordt niet`.split(/\s+/),
);
const OTHER_SCRIPT = /[\u0370-\u1fff\u3040-\ud7ff]/;

/** The commonest words of questions about code: an English word, then how it begins elsewhere. */
const GLOSSARY = `
  default defecto defaut padrao predetermin predefinit standard умолчани 默认 デフォルト 기본
  value valor valeur wert значени 值 値 | error erreur erro fehler ошибк 错误 エラー 오류
  maximum maxim massim hochst максим 最大 | minimum minim миним 最小 | size tamano tamanho taille gross размер 大小 サイズ
  length longitud longueur comprimento lange длин 长度 | timeout espera delai zeituberschreitung таймаут 超时 タイムアウト
  name nombre nome имя 名称 名前 | key clave chave cle schlussel ключ 键 キー | port puerto porta порт 端口 ポート
  message mensaj mensage nachricht meldung сообщени 消息 メッセージ | header cabecer encabezad cabecalh заголов 请求头 ヘッダ
  request solicitud peticion requete requisic anfrage запрос 请求 リクエスト | response respuesta reponse resposta antwort ответ 响应 レスポンス
  connection conexi conexao conexoe connexi verbindung соединени 连接 接続 | user usuari utilisateur utente benutzer пользовател 用户 ユーザ
  password contrasen senha passwort парол 密码 パスワード | directory carpeta dossier pasta ordner verzeichnis папк 目录
  path ruta chemin caminho pfad путь 路径 パス | string cadena chaine zeichenkette строк 字符串 文字列 | date fecha datum дат 日期 日付
  empty vaci vazi vide vuot leer пуст 为空 | invalid ungultig неверн 无效 無効 | retry reintent tentativ wiederhol повтор 重试 リトライ
  send envi envoy sende gesendet отправ 发送 送信 | read lee lire lesen чита 读取 | write escrib ecri escrev schreib запис 写入
  remove elimin borra supprim losch entfern удал 删除 削除 | check comprueb comprob verifi pruf gepruft провер 检查 验证 検証
  parse analiz analys analis разбор парс 解析 | sort orden trie sortier сортир 排序 | redirect redirec weiterleit перенаправ 重定向
  cache кэш кеш 缓存 キャッシュ | limit limit grenze лимит 限制 制限 | version versao верси 版本 バージョン
  configuration einstellung настройк конфигурац 配置 設定 | encoding codificac encodage kodierung кодировк 编码
  return devuelv retourn retorn renvoi zuruck возвращ 返回 | field campo champ feld поле 字段 | level nivel niveau stufe уров 级别`;
const CJK = /[\u3040-\ud7ff]/;
const SHORTEST_PREFIX = 4;
const ROOT_LENGTH = 6;
/** How English spells what its neighbours spell otherwise. */
const RESPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/k(?=[aoutlr])/g, 'c'],
  [/^es(?=[ctp])(?!cap)/, 's'],
  [/^autent/, 'authent'],
  [/^metod/, 'method'],
  [/(?<=^op)[cz]/, 't'],
];

export function isForeign(prompt: string): boolean {
  const prose = prompt.replace(/`[^`]*`|"[^"]*"|(?<!\w)'[^']*'/g, ' ');
  const words = plain(prose).split(/[^a-z_\d./]+/);
  const count = (test: (word: string) => boolean): number => new Set(words.filter(test)).size;
  const english = count((word) =>
    /^(?:the|is|are|what|how|does|which|where|when|to|of|it|and|should)$/.test(word),
  );
  const foreign = count((word) => FOREIGN_FILLER.has(word)) + (/[¿à-ÿ]/.test(prose) ? 1 : 0);
  return OTHER_SCRIPT.test(prose) ? english < 2 : foreign >= 2 && foreign > english;
}

/** The English words that the glossary has for a prompt. */
export function glossed(prompt: string): string[] {
  const words = plain(prompt).split(/[^\p{L}]+/u);
  return entries().flatMap(([english = '', ...forms]) =>
    forms.some((form) =>
      CJK.test(form) ? prompt.includes(form) : words.some((word) => isFormOf(word, form)),
    )
      ? [english]
      : [],
  );
}

/** How the English cognate of a word would begin, unless the word is small or in the glossary. */
export function cognateRoot(written: string): string | undefined {
  const word = plain(written);
  if (word.length < 3 || FOREIGN_FILLER.has(word) || !/^[a-z\d]+$/.test(word)) return undefined;
  if (glossed(word).length > 0) return undefined;
  const respelled = RESPELLINGS.reduce((text, [from, to]) => text.replace(from, to), word);
  return respelled.replace(/(?<=.{4})(?:[aeo]s?|[ai]d[ao]s?|ee?s?|en)$/, '').slice(0, ROOT_LENGTH);
}

function entries(): string[][] {
  return GLOSSARY.trim()
    .split(/[|\n]/)
    .map((entry) => entry.trim().split(' '));
}

function isFormOf(word: string, form: string): boolean {
  return word.startsWith(form) && (form.length >= SHORTEST_PREFIX || word.length <= form.length + 1);
}

/** In lower case, without accents. */
function plain(text: string): string {
  return text.toLowerCase().replaceAll('ß', 'ss').normalize('NFD').replace(/\p{M}/gu, '');
}

const MAX_OUTPUT_LENGTH = 60_000;
const MAX_LINE_LENGTH = 600;
/** Python; a frame in brackets or after `at`, whose path may hold spaces; `tsc`; any other `path:line`. */
const FORMS = [
  /File "([^"]+)", line (\d+)/,
  /^\s*at (?:[^(]*\(|async )?([^()]+\.\w+):(\d+):(\d+)\)?(?: \{)?$/,
  /^([^\s(]+\.\w+)\((\d+),\d+\)/,
  /(?:^|[\s('"[])((?:\w+:)?[^\s()'":[]+\.[a-z]\w*):(\d+)(?::(\d+))?/,
];
/** Python's traces, pytest's reports of a test, and the banners that end those. */
const SECTION = /^(?=Traceback \(most recent call last\)|[_=]{3,} \S)/m;
const OUTERMOST_FIRST = /^(?:Traceback|___)/;
const FOREIGN = /^node:|(?:^|\/)(?:node_modules|site-packages|lib\/python[\d.]+)\//;
/** How runners head a failing test. */
const TITLE = /^\s*(?:not ok \d+ -|[✖✗×●✕]|\d+\)|(?:--- )?FAIL(?:ED)?:?|ERROR:|_{3,}) (.+)/;
const MESSAGE = /^\W*(?:\w*(?:Error|Exception)\b[^:]{0,30}|error(?: TS\d+)?): (.+)|\berror TS\d+: (.+)/;
const MAX_HEADLINES = 4;

export interface Frame {
  /** As the output has it, with forward slashes. */
  readonly path: string;
  readonly line: number;
  readonly column?: number;
}

/** The places that a check's output points at, innermost first, less those in libraries. */
export function framesIn(output: string): Frame[] {
  const traces = output.slice(0, MAX_OUTPUT_LENGTH).split(SECTION);
  return traces.flatMap((trace) => {
    const frames = linesOf(trace).flatMap((text) => {
      const [, written, line, column] = FORMS.map((form) => form.exec(text)).find(Boolean) ?? [];
      const path = written && plainPath(written);
      if (!path || FOREIGN.test(path)) return [];
      return [{ path, line: Number(line), ...(column && { column: Number(column) }) }];
    });
    return OUTERMOST_FIRST.test(trace) ? frames.reverse() : frames;
  });
}

/** Whether a prompt has a stack trace pasted into it. */
export function hasTrace(prompt: string): boolean {
  return linesOf(prompt).some((line) => FORMS.slice(0, 2).some((form) => form.test(line)));
}

/** What the output says in words: the titles of the first failing tests, and their messages. */
export function headlinesIn(output: string): { titles: string[]; messages: string[] } {
  const first = (pattern: RegExp): string[] => {
    const texts = linesOf(output).flatMap((line) => pattern.exec(line)?.slice(1).find(Boolean) ?? []);
    const plain = texts.map((text) => text.replace(/ \([\w.]+(?: ?m?s)?\)$| _+$|:$|^\(.*/, ''));
    return [...new Set(plain)].filter((text) => !/^(?:failing tests)?$/.test(text)).slice(0, MAX_HEADLINES);
  };
  return { titles: first(TITLE), messages: first(MESSAGE) };
}

function linesOf(output: string): string[] {
  return output
    .slice(0, MAX_OUTPUT_LENGTH)
    .split(/\r?\n/)
    .map((line) => line.slice(0, MAX_LINE_LENGTH));
}

function plainPath(written: string): string {
  const path = written.replaceAll('\\', '/');
  if (!path.startsWith('file://')) return path;
  try {
    return decodeURIComponent(path.replace(/^file:\/\/(?:\/(?=\w:))?/, ''));
  } catch {
    return path;
  }
}
