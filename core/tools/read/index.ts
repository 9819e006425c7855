export { findFiles } from './find-files';
export { listDirectory } from './list-directory';
export { readFile } from './read-file';
export { searchText } from './search-text';
