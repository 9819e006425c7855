/** Prompts in other languages. Code is in English, so their words are looked up, or cut to a shared root. */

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
