export { causesIn } from './causes';
export { cautionsOf, checksFor, findCheck, offeredFor } from './choose';
export { coverageOf, offersOf } from './coverage';
export { discoverChecks } from './discover';
export { failuresIn } from './failures';
export { summarizeOutput } from './summary';
export { isTestFile } from '../../base/file-kinds';
export { verdictOf } from './verdict';
export { watchWrites } from './writes';
