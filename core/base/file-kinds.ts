const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|__snapshots__|__mocks__|e2e|testdata)\//i;
const TEST_NAME = /^(?:test[_-].*|conftest|tests?)\.\w+$|[._-](?:tests?|spec|cy)(?:-d)?\.\w+$|\.snap$/i;
const TEST_CLASS = /[a-z\d](?:Tests?|Spec)\.(?:java|kt|scala|groovy|cs|swift|php)$/;

/** By the naming customs of the common languages; fixtures and snapshots count too. */
export function isTestFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return TEST_FOLDER.test(path) || TEST_NAME.test(name) || TEST_CLASS.test(name);
}

const SOURCE = '[cm]?[jt]sx?|py|go|rs|java|rb|php|cs|cpp|md|ya?ml|toml';

const FILE = new RegExp(
  String.raw`\.(?:${SOURCE}|json[cl]?|[ch]|cc|hpp|kt|swift|scala|lua|dart|exs?|sh|sql|s?css|html?|vue|svelte|xml|ini|cfg|conf|txt|rst|mdx)$`,
  'i',
);

/** Whether a name ends as source, configuration or a document commonly does. */
export function hasKnownEnding(name: string): boolean {
  return FILE.test(name);
}
