export { checksFor, findCheck } from './choose';
export { discoverChecks } from './discover';
export { failuresIn } from './failures';
export { summarizeOutput } from './summary';
export { isTestFile } from './test-files';
